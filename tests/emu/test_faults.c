// Faults, limits and refused launches. Every way to run a kernel must word its failure the same.
#include <inttypes.h>
#include <regex.h>
#include <string.h>

#include "emu/observer.h"
#include "tests/emu/harness.h"
#include "tests/suite.h"

static void expect_match(const Error *error, const char *format, uint64_t number) {
    Text pattern = {0};
    append(&pattern, format, number);
    regex_t compiled;
    ck_assert_int_eq(regcomp(&compiled, pattern.items, REG_EXTENDED | REG_ICASE | REG_NOSUB), 0);
    ck_assert_msg(regexec(&compiled, error->message, 0, NULL, 0) == 0, "no /%s/ in: %s",
                  pattern.items, error->message);
    regfree(&compiled);
    free(pattern.items);
}

#define HEX "0x0*%" PRIx64 "([^0-9a-f]|$)"
#define DECIMAL "%" PRIu64 "([^0-9]|$)"

// The instruction at fault is the last with this mnemonic.
static Error expect_fault(const Scene *scene, const char *mnemonic) {
    Outcome outcome = run_everywhere(scene, STATUS_BAD_INPUT);
    Error error = outcome.error;
    Module module;
    ck_assert(scene_assemble(scene, &module, &outcome.error));
    const Kernel *kernel = &module.kernels.items[0];
    const Instruction *last = &kernel->code.items[kernel->code.count - 1];
    while (strcmp(isa_ops[last->op].mnemonic, mnemonic) != 0)
        last--;
    expect_match(&error, "probe([^.]|$)", 0);
    expect_match(&error, "pc[ =]" HEX, last->pc);
    expect_match(&error, "probe.wave:" DECIMAL, last->line);
    module_free(&module);
    outcome_free(&outcome);
    return error;
}

// The address is in r2, and r3 if it is a pair; values are from r4.
static void append_access(Text *text, Op op, bool wide) {
    append(text, "%s ", isa_ops[op].mnemonic);
    for (unsigned i = 0; i < MAX_OPERANDS && isa_ops[op].operands[i].kind != OPERAND_NONE; i++) {
        OperandKind kind = isa_ops[op].operands[i].kind;
        bool is_address = kind == OPERAND_LOCAL_ADDRESS || kind == OPERAND_DEVICE_ADDRESS;
        append(text, "%s%s", i ? ", " : "",
               is_address              ? (wide ? "r2:r3" : "r2")
               : kind == OPERAND_SCOPE ? ".device"
                                       : "r4");
    }
}

static Operand address_operand(Op op) {
    const Operand *operands = isa_ops[op].operands;
    bool first =
        operands[0].kind == OPERAND_LOCAL_ADDRESS || operands[0].kind == OPERAND_DEVICE_ADDRESS;
    return operands[!first];
}

// Thread 37 of workgroup (2, 1, 0) has the bad address, as have some that come later. A loaded
// value is never used, and faults all the same.
START_TEST(bad_address_is_reported_with_its_place) {
    enum { SIZE = 16384 };
    Op op = (Op)_i;
    Operand place = address_operand(op);
    uint64_t size = isa_types[place.type].bytes;
    uint64_t addresses[] = {SIZE, 0x100000000 - size, 0x80000000, 256 + size / 2, 0x500000010};
    for (size_t i = 0; i < COUNT_OF(addresses); i++) {
        bool wide = addresses[i] >> 32;
        if ((i == 3 && size == 1) || (wide && place.kind == OPERAND_LOCAL_ADDRESS))
            continue;
        Text text = {0};
        append(&text,
               PROLOGUE "mov_sr r1, sr_workgroup_id_y | mov_imm r2, 192 | imad r1, r1, r2, r22 |"
                        "mov_imm r2, 357 | ucmp_ge p0, r1, r2 | mov_imm r2, 16 | imul r2, r2, r1 |"
                        "and r2, r2, r11 | @p0 mov r2, r8 | @p0 mov r3, r9 |");
        append_access(&text, op, wide);
        Scene scene = {
            text.items,
            {3, 2},
            {64},
            .arguments = {[8] = (uint32_t)addresses[i], addresses[i] >> 32, [11] = SIZE - 1},
            .regions = {{.size = SIZE}}};
        Error error = expect_fault(&scene, isa_ops[op].mnemonic);
        expect_match(&error, "\\(2, ?1, ?0\\)", 0);
        expect_match(&error, "lane " DECIMAL, 5);
        expect_match(&error, "wave " DECIMAL, 1);
        expect_match(&error, HEX, addresses[i]);
        if (i == 3)
            expect_match(&error, "align", 0);
        free(text.items);
    }
}
END_TEST

// Addresses rise, fall or stand still across the threads, and touch both ends of their memory.
START_TEST(memory_ends_exactly_at_its_bounds) {
    enum { THREADS = 100, BASE = 4096 };
    static const int32_t steps[] = {1, 0, 3, -1};
    Op op = (Op)_i;
    Operand place = address_operand(op);
    bool is_local = place.kind == OPERAND_LOCAL_ADDRESS;
    uint32_t size = isa_types[place.type].bytes, base = is_local ? 0 : BASE;
    Text text = {0};
    append(&text, PROLOGUE "imad r2, r20, r1, r0 |");
    append_access(&text, op, false);
    for (size_t i = 0; i < COUNT_OF(steps); i++) {
        uint32_t span = (uint32_t)abs(steps[i]) * size * (THREADS - 1);
        uint32_t first = base + (steps[i] < 0 ? span : 0);
        Scene scene = {text.items, .workgroup = {THREADS}, .local_bytes = span + size,
                       .arguments = {first, (uint32_t)steps[i] * size},
                       .regions = {{"buffer", BASE, span + size, NULL}}};
        expect_status(&scene, STATUS_OK);
        scene.arguments[0] = first - size;
        Error error = expect_fault(&scene, isa_ops[op].mnemonic);
        expect_match(&error, HEX, (uint32_t)(base - size));
        if (span + size == 1)
            continue;
        scene.arguments[0] = first;
        scene.regions[0].size = --scene.local_bytes;
        error = expect_fault(&scene, isa_ops[op].mnemonic);
        expect_match(&error, HEX, base + span);
        if (!is_local)
            expect_match(&error, "buffer", 0);
    }
    free(text.items);
}
END_TEST

START_TEST(an_access_lies_within_one_region) {
    Scene scene = {PROLOGUE "device_store_u32 r23, r20 | device_load_u32 r1, r23",
                   .regions = {{"low", 0, 48, NULL}, {"high", 48, 80, NULL}}};
    Outcome outcome = run_everywhere(&scene, STATUS_OK);
    ck_assert_uint_eq(words(&outcome)[11], 11);
    ck_assert_uint_eq(((const uint32_t *)outcome.regions[1].bytes)[19], 31);
    outcome_free(&outcome);
    scene.regions[0].size = 44;
    Error error = expect_fault(&scene, "device_store_u32");
    expect_match(&error, "lane " DECIMAL, 11);
}
END_TEST

// The first and last lanes are in range; those between wrap around through 2^32.
START_TEST(addresses_that_wrap_are_each_checked) {
    Scene scene = {PROLOGUE "mov_imm r1, 0x40000000 | imul r2, r20, r1 | device_load_u32 r3, r2",
                   .workgroup = {17}};
    Error error = expect_fault(&scene, "device_load_u32");
    expect_match(&error, HEX, 0x40000000);
}
END_TEST

START_TEST(declared_local_memory_outranks_the_launch) {
    Scene scene = {".local_memory 64 | local_load_u32 r1, r0", .local_bytes = 4096,
                   .arguments = {60}};
    expect_status(&scene, STATUS_OK);
    scene.arguments[0] = 64;
    expect_fault(&scene, "local_load_u32");
    scene = (Scene){"local_load_u32 r1, r0", .local_bytes = MAX_LOCAL_BYTES,
                    .arguments = {MAX_LOCAL_BYTES - 4}};
    expect_status(&scene, STATUS_OK);
}
END_TEST

// Every workgroup from the 150th faults, the later ones sooner.
START_TEST(first_workgroups_fault_is_the_one_reported) {
    Scene scene = {PROLOGUE "mov_imm r1, 150 | icmp_gt p0, r21, r1 | @p0 local_load_u32 r2, r25 |"
                            "icmp_eq p0, r21, r1 | @p0 mov_imm r19, 50000 |" DAWDLE
                            "@p0 device_load_u32 r2, r25",
                   .grid = {400}, .arguments = {[DAWDLE_ARGUMENT] = DAWDLE_STEPS / 150}};
    Error error = expect_fault(&scene, "device_load_u32");
    expect_match(&error, "\\(150, ?0, ?0\\)", 0);
}
END_TEST

// Workgroups after the one that faults would run for ever, or are waiting to follow its atomics.
START_TEST(fault_stops_later_workgroups) {
    static const char *const later[] = {"loop | endloop", "atomic_add r1, r24, r25, .device",
                                        "atomic_fadd r23, r25, .device | device_load_u32 r1, r23",
                                        "atomic_fadd r23, r25, .device | device_store_u32 r23, r1"};
    Text text = {0};
    append(&text,
           PROLOGUE "icmp_gt p0, r21, r0 | if p0 | %s | endif | icmp_eq p0, r21, r0 |"
                    "@p0 mov_imm r19, 50000 |" DAWDLE "@p0 local_load_u32 r2, r25",
           later[_i]);
    Scene scene = {text.items, {400}, .arguments = {150, [DAWDLE_ARGUMENT] = DAWDLE_STEPS / 150}};
    Error error = expect_fault(&scene, "local_load_u32");
    expect_match(&error, "\\(150, ?0, ?0\\)", 0);
    free(text.items);
}
END_TEST

// p0 holds for the threads on one side of a boundary.
static const struct {
    const char *text;
    bool faults;
} barriers[] = {
    {"@p0 halt | barrier", false},
    {"if p0 | halt | endif | barrier | barrier", false},
    {"if p0 | return | else | barrier | endif", false},
    {"barrier | @p0 halt | barrier", false},
    {"@p2 barrier | if p2 | barrier | endif", false},
    {"if p0 | nop | else | nop | endif | barrier", false},
    {"call f | barrier | halt | f: | @p0 halt | return", false},
    {"call f | call f | halt | f: | barrier | return", false},
    {"loop | barrier | @p0 halt | break p1 | icmp_eq p1, r0, r0 | endloop", false},
    {"loop | @p1 barrier | break p1 | icmp_eq p1, r0, r0 | @p0 halt | endloop", false},
    {"loop | break p0 | break p1 | icmp_eq p1, r0, r0 | endloop | barrier", false},

    {"@p0 barrier", true},
    {"if p0 | barrier | endif", true},
    {"if p0 | barrier | endif | halt", true},
    {"if p0 | barrier | else | halt | endif", true},
    {"if p0 | nop | else | barrier | endif | @p0 halt", true},
    {"barrier | @p0 barrier | @!p0 halt", true},
    {"if p0 | barrier | else | barrier | endif", true},
    {"@p0 barrier | @!p0 barrier", true},
    {"@p0 call f | @!p0 call f | halt | f: | barrier | return", true},
    {"@p0 call f | @!p0 call g | halt | g: | call f | return | f: | barrier | return", true},
    {"call f | halt | f: | @p0 return | barrier | return", true},
    {"loop | break p0 | barrier | break | endloop | halt", true},
    // The same barrier, in different iterations of its loop or of the loop around that.
    {"loop | @p0 barrier | break p1 | icmp_eq p1, r0, r0 | select r1, p0, r24, r25 |"
     "icmp_eq p0, r1, r25 | endloop",
     true},
    {"loop | loop | @p0 barrier | break | endloop | break p1 | icmp_eq p1, r0, r0 |"
     "select r1, p0, r24, r25 | icmp_eq p0, r1, r25 | endloop",
     true},
    // Some halt in the second iteration, after skipping the barrier in the first.
    {"loop | if p1 | @p0 halt | break | endif | @!p0 barrier | icmp_eq p1, r0, r0 | endloop", true},
};

START_TEST(every_thread_reaches_the_same_barrier_or_halts_first) {
    // Within a wave, between waves, and between and within groups of 256.
    static const uint32_t splits[][2] = {{32, 5}, {64, 32}, {512, 256}, {1024, 768}, {300, 299}};
    for (unsigned variant = 0; variant < 4; variant++) {
        // A loop that waits on an atomic has the waves take turns.
        static const char *const waits =
            "loop | atomic_or r1, r24, r24, .device | icmp_eq p0, r1, r24 | break p0 | endloop |";
        Text text = {0};
        append(&text, PROLOGUE "%s %s p0, r20, r0 | %s", variant / 2 ? waits : "",
               variant % 2 ? "ucmp_ge" : "ucmp_lt", barriers[_i].text);
        for (size_t i = 0; i < COUNT_OF(splits); i++) {
            Scene scene = {text.items, {2}, {splits[i][0]}, .arguments = {splits[i][1]}};
            Outcome outcome =
                run_everywhere(&scene, barriers[_i].faults ? STATUS_BAD_INPUT : STATUS_OK);
            if (barriers[_i].faults)
                expect_match(&outcome.error, "barrier", 0);
            outcome_free(&outcome);
        }
        free(text.items);
    }
}
END_TEST

START_TEST(barrier_fault_is_reported_with_its_place) {
    Scene scene = {PROLOGUE "icmp_ne p0, r22, r0 | if p0 | barrier | endif",
                   {3},
                   {64},
                   .arguments = {128 + 37}};
    Error error = expect_fault(&scene, "barrier");
    expect_match(&error, "\\(2, ?0, ?0\\)", 0);
    expect_match(&error, "lane " DECIMAL, 5);
}
END_TEST

// Each wave of workgroup n runs 8 + 1 + 4 * n + 2 instructions, and then the ending's.
START_TEST(limit_allows_exactly_its_number_of_instructions) {
    static const struct {
        const char *text;
        unsigned count;
    } endings[] = {
        {"", 0}, {"halt", 1}, {"barrier | fsin r1, r2 | mma_compute r0, r0, r0 | nop", 4}};
    static const uint32_t sizes[] = {1, 33, 256, 1000};
    for (size_t i = 0; i < COUNT_OF(endings); i++) {
        Text text = {0};
        append(&text,
               PROLOGUE "loop | icmp_eq p0, r1, r21 | break p0 | iadd r1, r1, r25 | endloop | %s",
               endings[i].text);
        uint64_t waves = (sizes[_i] + 31) / 32, longest = waves * (11 + 4 * 9 + endings[i].count);
        Scene scene = {text.items, {10}, {sizes[_i]}, .max_instructions = longest};
        expect_status(&scene, STATUS_OK);
        scene.max_instructions--;
        Outcome outcome = run_everywhere(&scene, STATUS_LIMIT);
        expect_match(&outcome.error, "\\(9, ?0, ?0\\)", 0);
        expect_match(&outcome.error, DECIMAL, scene.max_instructions);
        outcome_free(&outcome);
        free(text.items);
    }
}
END_TEST

START_TEST(limit_ends_endless_kernels) {
    static const char *const kernels[] = {
        "loop | endloop", "loop | continue | endloop", "loop | barrier | endloop",
        "loop | call f | endloop | f: | return",
        "loop | atomic_or r1, r0, r0, .device | icmp_ne p0, r1, r0 | break p0 | endloop"};
    expect_status(&(Scene){kernels[_i], {5}, {300}, .max_instructions = 20000}, STATUS_LIMIT);
}
END_TEST

// The load is the third instruction, and the limit would stop the fourth.
START_TEST(fault_within_the_limit_is_reported) {
    Scene scene = {"nop | mov_imm r1, 1 | device_load_u32 r2, r1 | nop | nop",
                   .max_instructions = 3};
    expect_status(&scene, STATUS_BAD_INPUT);
}
END_TEST

static const struct {
    const char *text;
    Launch launch;
} refusals[] = {
    {"halt", {.grid = {0, 1, 1}}},
    {"halt", {.grid = {1, 1, 0}}},
    {"halt", {.grid = {UINT32_MAX, UINT32_MAX, UINT32_MAX}}},
    {"halt", {.grid = {1, 1, 1}, .workgroup = {1025, 1, 1}}},
    {"halt", {.grid = {1, 1, 1}, .workgroup = {32, 8, 5}}},
    {"halt", {.grid = {1, 1, 1}, .workgroup = {32, 0, 1}}},
    {"halt", {.grid = {1, 1, 1}, .workgroup = {0, 1, 1}}},
    {"halt", {.grid = {1, 1, 1}, .workgroup = {0x80000001, 0x80000001, 1}}},
    {"halt", {.grid = {1, 1, 1}, .workgroup = {0x400000, 0x400000, 0x100000}}},
    {"halt", {.grid = {1, 1, 1}, .wave_width = 2}},
    {"halt", {.grid = {1, 1, 1}, .wave_width = 24}},
    {"halt", {.grid = {1, 1, 1}, .wave_width = 128}},
    {"local_load_u8 r0, r0", {.grid = {1, 1, 1}, .local_bytes = MAX_LOCAL_BYTES + 1}},
    {".workgroup_size 64 | halt", {.grid = {1, 1, 1}, .workgroup = {32, 2, 1}}},
};

START_TEST(launch_beyond_a_limit_is_refused) {
    Module module;
    Error checked, run;
    ck_assert(scene_assemble(&(Scene){.text = refusals[_i].text}, &module, &run));
    Launch launch = refusals[_i].launch;
    launch.module = &module;
    launch.kernel = &module.kernels.items[0];
    ck_assert(!emu_check(&launch, &checked));
    ck_assert(!emu_run(&launch, &run));
    ck_assert_int_eq(run.status, STATUS_USAGE);
    ck_assert_str_eq(run.message, checked.message);
    module_free(&module);
}
END_TEST

START_TEST(workgroup_is_the_kernels_else_the_launchs_else_32) {
#define STORE_SIZE "mov_sr r1, sr_workgroup_size_x | device_store_u32 r0, r1"
    EXPECT_WORDS(&(Scene){.text = ".workgroup_size 48 |" STORE_SIZE}, 48);
    EXPECT_WORDS(&((Scene){".workgroup_size 48 |" STORE_SIZE, .workgroup = {48}}), 48);
    EXPECT_WORDS(&((Scene){STORE_SIZE, .workgroup = {1024}}), 1024);
    EXPECT_WORDS(&(Scene){.text = STORE_SIZE}, 32);
}
END_TEST

START_TEST(vectors_run_exactly_when_the_cpu_has_them) {
    Outcome outcome = run_once(&(Scene){.text = "halt"}, (Setup){.vectors = (Vectors)_i});
    ck_assert_int_eq(outcome.error.status,
                     emu_has_vectors((Vectors)_i) ? STATUS_OK : STATUS_UNAVAILABLE);
    outcome_free(&outcome);
}
END_TEST

static bool give_up(void *context, const Wave *wave, Error *error) {
    (void)wave;
    return --*(int *)context > 0 || FAIL(error, STATUS_UNAVAILABLE, "enough");
}

static bool give_up_at(void *context, const Wave *wave, const Instruction *instruction,
                       Error *error) {
    (void)instruction;
    return give_up(context, wave, error);
}

// There are 12 instructions and 2 waves to see, and it refuses each in turn.
START_TEST(observer_can_end_the_run) {
    Scene scene = {"icmp_eq p0, r0, r0 | if p0 | else | nop | endif | barrier | halt",
                   .workgroup = {33}};
    Module module;
    Outcome outcome = {0};
    ck_assert(scene_assemble(&scene, &module, &outcome.error));
    Launch launch = outcome_launch(&scene, &module, &outcome);
    int patience = _i;
    launch.observer =
        &(Observer){.context = &patience, .instruction = give_up_at, .wave_finished = give_up};
    ck_assert(!emu_run(&launch, &outcome.error));
    ck_assert_int_eq(outcome.error.status, STATUS_UNAVAILABLE);
    ck_assert_str_eq(outcome.error.message, "enough");
    ck_assert_int_eq(patience, 0);
    outcome_free(&outcome);
    module_free(&module);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("faults");
    tcase_add_loop_test(cases, bad_address_is_reported_with_its_place, OP_local_load_u8,
                        OP_atomic_fadd + 1);
    tcase_add_loop_test(cases, bad_address_is_reported_with_its_place, OP_mma_load_a,
                        OP_mma_store_c + 1);
    tcase_add_loop_test(cases, memory_ends_exactly_at_its_bounds, OP_local_load_u8,
                        OP_atomic_fadd + 1);
    tcase_add_test(cases, an_access_lies_within_one_region);
    tcase_add_test(cases, addresses_that_wrap_are_each_checked);
    tcase_add_test(cases, declared_local_memory_outranks_the_launch);
    tcase_add_test(cases, first_workgroups_fault_is_the_one_reported);
    tcase_add_loop_test(cases, fault_stops_later_workgroups, 0, 4);
    tcase_add_loop_test(cases, every_thread_reaches_the_same_barrier_or_halts_first, 0,
                        COUNT_OF(barriers));
    tcase_add_test(cases, barrier_fault_is_reported_with_its_place);
    tcase_add_loop_test(cases, limit_allows_exactly_its_number_of_instructions, 0, 4);
    tcase_add_loop_test(cases, limit_ends_endless_kernels, 0, 5);
    tcase_add_test(cases, fault_within_the_limit_is_reported);
    tcase_add_loop_test(cases, launch_beyond_a_limit_is_refused, 0, COUNT_OF(refusals));
    tcase_add_test(cases, workgroup_is_the_kernels_else_the_launchs_else_32);
    tcase_add_loop_test(cases, vectors_run_exactly_when_the_cpu_has_them, VECTORS_BEST,
                        VECTORS_AVX512 + 1);
    tcase_add_loop_test(cases, observer_can_end_the_run, 1, 15);
    return run_suite("faults", cases);
}
