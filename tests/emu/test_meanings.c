// Small kernels whose results were worked out by hand: mistakes that similar tools have made,
// control flow at its limits, and the rules for counting.
#include "tests/emu/harness.h"
#include "tests/suite.h"

enum { LANES = 32 };

// One wave runs the text with the inputs in r1 to r4, then stores r9.
static const struct {
    const char *text;
    uint32_t inputs[4];
    uint32_t result;
    uint32_t other_lanes, other_result; // a mask of the lanes that differ
} cases[] = {
    {"icmp_ne p1, r3, r24 | select r9, !p1, r1, r2", {7, 9, 0}, .result = 7},
    {"bmul r9, r1, r3 | bma r9, r2, r4, r9", {0x3F80, 0x4000, 0x4040, 0x4080}, .result = 0x4130},
    {"imod r9, r1, r2", {-7U, 3}, .result = -1U},
    {"shl r9, r1, r2", {5, 32}, .result = 5},
    {"idiv r9, r1, r2", {0x80000000, -1U}, .result = 0x80000000},
    {"cvt_i32_f32 r9, r1 | iadd r9, r9, r25", {0x7FC00000}, .result = 1},
    {"fmul r9, r1, r2", {0x80800000, 0x3E800000}, .result = 0x80200000},
    {"fdiv r9, r1, r2", {0xBF800000, 0}, .result = 0xFF800000},
    {"mov_imm r9, 1.5", .result = 0x3FC00000},
    // Three swaps.
    {"loop | mov r5, r1 | mov r1, r2 | mov r2, r5 | isub r3, r3, r25 | icmp_eq p0, r3, r24 |"
     "break p0 | endloop | imad r9, r1, r4, r2",
     {1, 2, 3, 10},
     .result = 21},
    // Lanes rejoin before a collective, and those that halted take no part.
    {"icmp_eq p0, r20, r2 | if p0 | mov r5, r1 | endif | wave_shuffle r9, r5, r2",
     {77},
     .result = 77},
    {"icmp_ge p0, r20, r1 | @p0 halt | wave_ballot r9, !p0", {16}, 0xFFFF, 0xFFFF0000, 0},
    {"wave_reduce_add r9, r1", {1}, .result = 32},
    // A guarded load is not made early, or for other lanes.
    {"icmp_eq p0, r20, r2 | select r5, p0, r24, r3 | @p0 local_store_u32 r5, r1 |"
     "@p0 local_load_u32 r9, r5",
     {5, 0, 0x7FFFFFFF},
     0,
     1,
     5},
    {"device_store_u32 r23, r1 | atomic_cas r5, r23, r1, r2, .device | device_load_u32 r9, r23",
     {5, 99},
     .result = 99},
    {"icmp_ne p0, r2, r24 | @p0 device_store_u32 r23, r1 | device_load_u32 r9, r23",
     {5},
     .result = 0},
    // Those that leave stay out through the endif.
    {"icmp_lt p0, r20, r1 | loop | if p0 | break | endif | mov r9, r2 | break | endloop",
     {4, 8},
     8,
     0xF,
     0},
    {"icmp_lt p0, r20, r1 | loop | icmp_eq p1, r2, r24 | break p1 | isub r2, r2, r25 |"
     "if p0 | continue | endif | iadd r9, r9, r25 | endloop",
     {4, 3},
     3,
     0xF,
     0},
    {"icmp_lt p0, r20, r1 | if p0 | halt | endif | mov r9, r2", {4, 8}, 8, 0xF, 0},
    {"icmp_lt p0, r20, r1 | if p0 | return | endif | mov r9, r2", {4, 8}, 8, 0xF, 0},
    {"icmp_lt p0, r20, r1 | call f | iadd r9, r9, r25 | device_store_u32 r23, r9 | halt |"
     "f: | if p0 | return | endif | mov r9, r2 | return",
     {4, 8},
     9,
     0xF,
     1},
    // The end of the code halts, even within a call.
    {"icmp_lt p0, r20, r1 | @p0 call f | device_store_u32 r23, r2 | halt | f: | mov r9, r1",
     {4, 8},
     8,
     0xF,
     4},
    // Arithmetic gives one NaN; moves and sign changes keep a NaN's bits.
    {"fadd r9, r1, r2 | fneg r9, r9", {0xFFC00001, 0}, .result = 0xFFFFFFFF},
    {"fabs r9, r1 | mov r9, r9", {0xFF800001}, .result = 0x7F800001},
    {"fmul r5, r1, r2 | fadd r9, r5, r3", {0x3F800001, 0x3F800001, 0xBF800002}, .result = 0},
    {"wave_reduce_fadd r9, r1", {0x80000000}, .result = 0x80000000},
    // 2^24 in lane 0 and ones elsewhere: the butterfly loses only lane 1's.
    {"icmp_eq p0, r20, r24 | select r5, p0, r1, r2 | wave_reduce_fadd r9, r5",
     {0x4B800000, 0x3F800000},
     .result = 0x4B80000F},
    {"wave_shuffle_up r9, r1, r2", {6, 3}, 6, 0x7, 0},
    {"wave_shuffle_down r9, r1, r2", {6, -1U}, .result = 0},
    {"icmp_ge p0, r20, r1 | iadd r5, r20, r25 | @p0 wave_broadcast r9, r20, r5", {4}, 5, 0xF, 0},
    // A fence orders the lanes that execute it together.
    {"iadd r5, r1, r24 | local_store_u32 r23, r5 | fence_acq_rel .wave | xor r5, r23, r26 |"
     "local_load_u32 r9, r5",
     {6},
     .result = 6},
    // Fragments of each kind are numbered apart. Every element is 2, so each product is 16.
    {"local_store_u128 r24, r1 | barrier | mma_load_a r255, r24, r24 | mma_load_b r255, r24, r24 |"
     "mma_compute r255, r255, r255 | mma_compute r255, r255, r255 | mma_compute r255, r0, r255 |"
     "barrier | mov_imm r5, 16 | imul r6, r23, r5 | mma_store_c r6, r5, r255 | local_load_u32 r9, "
     "r6",
     {0x40000000, 0x40000000, 0x40000000, 0x40000000},
     .result = 0x42000000},
};

START_TEST(kernel_gives_its_known_result) {
    uint32_t memory[5][LANES] = {0}, expected[LANES];
    for (unsigned lane = 0; lane < LANES; lane++) {
        bool differs = cases[_i].other_lanes >> lane & 1;
        expected[lane] = differs ? cases[_i].other_result : cases[_i].result;
        for (unsigned i = 0; i < 4; i++)
            memory[i + 1][lane] = cases[_i].inputs[i];
    }
    enum { ARGUMENTS, IMMEDIATES, LOADS };
    for (int source = ARGUMENTS; source <= LOADS; source++) {
        Scene scene = {.regions = {{.size = sizeof memory, .bytes = (uint8_t *)memory}}};
        Text text = {0};
        append(&text, PROLOGUE);
        for (unsigned i = 1; i <= 4; i++) {
            if (source == ARGUMENTS)
                scene.arguments[i] = cases[_i].inputs[i - 1];
            else if (source == IMMEDIATES)
                append(&text, "mov_imm r%u, %u |", i, cases[_i].inputs[i - 1]);
            else
                append(&text, "mov_imm r8, %u | iadd r8, r8, r23 | device_load_u32 r%u, r8 |",
                       4 * LANES * i, i);
        }
        append(&text, "%s | device_store_u32 r23, r9", cases[_i].text);
        scene.text = text.items;
        expect_words(&scene, expected, LANES);
        free(text.items);
    }
}
END_TEST

// Thread n gets n levels deep, if there are that many, and each level that it leaves adds 1.
static void expect_depths(const char *text, uint32_t deepest) {
    enum { THREADS = 300 };
    uint32_t expected[THREADS];
    for (uint32_t i = 0; i < THREADS; i++)
        expected[i] = i < deepest ? i : deepest;
    expect_words(&(Scene){text, .workgroup = {THREADS}}, expected, THREADS);
}

START_TEST(blocks_nest_256_deep) {
    Text text = {0};
    append(&text, PROLOGUE);
    for (int depth = 0; depth < MAX_NESTING; depth++) {
        append(&text, "mov_imm r1, %d | icmp_gt p0, r20, r1 |", depth);
        append(&text, "%s", _i == 1 || (_i == 2 && depth % 2) ? "loop | break !p0 |" : "if p0 |");
    }
    for (int depth = MAX_NESTING - 1; depth >= 0; depth--)
        append(&text, "iadd r9, r9, r25 | %s |",
               _i == 1 || (_i == 2 && depth % 2) ? "break | endloop" : "else | nop | endif");
    append(&text, "device_store_u32 r23, r9");
    expect_depths(text.items, MAX_NESTING);
    free(text.items);
}
END_TEST

// Each call is made from within as many blocks as a function may have, or within one.
START_TEST(calls_nest_64_deep) {
    int blocks = _i ? MAX_NESTING : 1;
    Text text = {0};
    append(&text, PROLOGUE "call f1 | device_store_u32 r23, r9 | halt |");
    for (int depth = 1; depth <= MAX_CALL_DEPTH; depth++) {
        append(&text, "f%d: | mov_imm r1, %d | icmp_ge p0, r20, r1 |", depth, depth);
        for (int i = 0; i < blocks; i++)
            append(&text, "if p0 |");
        if (depth < MAX_CALL_DEPTH)
            append(&text, "call f%d |", depth + 1);
        append(&text, "iadd r9, r9, r25 |");
        for (int i = 0; i < blocks; i++)
            append(&text, "endif |");
        append(&text, "return |");
    }
    expect_depths(text.items, MAX_CALL_DEPTH);
    free(text.items);
}
END_TEST

// Expanded in place, these calls would be 2^40 instructions. One path through them runs.
START_TEST(calls_that_fan_out_cost_only_what_runs) {
    Text text = {0};
    append(&text, PROLOGUE "icmp_eq p0, r21, r24 | call f0 | device_store_u32 r23, r9 | halt |");
    for (int i = 0; i < 40; i++)
        append(&text, "f%d: | iadd r9, r9, r25 | @p0 call f%d | @!p0 call f%d | return |", i, i + 1,
               i + 1);
    append(&text, "f40: | return");
    EXPECT_WORDS(&((Scene){text.items, .workgroup = {2}}), 40, 40, 0);
    free(text.items);
}
END_TEST

// More constants, and more patterns of thread numbers, than any cache of them holds.
START_TEST(long_straight_code_runs_and_counts) {
    enum { STEPS = 6000, SIZE = 70, THREADS = 3 * SIZE };
    uint32_t expected[THREADS] = {0};
    Text text = {0};
    append(&text, PROLOGUE);
    for (uint32_t step = 1; step <= STEPS; step++) {
        append(&text, "mov_imm r1, %u | imul r2, r22, r1 | xor r2, r2, r20 | iadd r9, r9, r2 |",
               step);
        for (uint32_t i = 0; i < THREADS; i++)
            expected[i] += i * step ^ i % SIZE;
    }
    append(&text, "device_store_u32 r23, r9");
    Scene scene = {text.items, {3}, {SIZE}, .max_instructions = UINT64_C(3) * (9 + 4 * STEPS)};
    expect_words(&scene, expected, THREADS);
    scene.max_instructions--;
    expect_status(&scene, STATUS_LIMIT);
    free(text.items);
}
END_TEST

// The register's old value is a pattern that has been spelled out, and the lanes go one by one.
START_TEST(load_from_two_regions_replaces_its_register) {
    Scene scene = {PROLOGUE
                   "iadd r2, r20, r26 | device_store_u32 r23, r2 | device_store_u32 r23, r25 |"
                   "device_load_u32 r2, r23 | iadd r2, r2, r25 | device_store_u32 r23, r2",
                   .workgroup = {8}, .regions = {{.size = 16}, {.address = 16, .size = 16}}};
    EXPECT_WORDS(&scene, 2, 2, 2, 2);
}
END_TEST

START_TEST(each_workgroup_starts_afresh) {
    Scene scene = {PROLOGUE "mov_imm r1, 16380 | local_load_u32 r2, r1 | iadd r9, r9, r2 |"
                            "@p3 mov_imm r9, 50 | iadd r9, r9, r0 | device_store_u32 r23, r9 |"
                            "local_store_u32 r1, r9 | icmp_eq p3, r0, r0 | mov_imm r0, 70",
                   .grid = {3}, .workgroup = {1}, .arguments = {6}};
    EXPECT_WORDS(&scene, 6, 6, 6, 0);
}
END_TEST

START_TEST(every_register_takes_an_argument) {
    Text text = {0};
    Scene scene = {.workgroup = {1}};
    for (unsigned i = 1; i < MAX_REGISTERS; i++) {
        scene.arguments[i] = i;
        append(&text, "iadd r0, r0, r%u |", i);
    }
    append(&text, "mov_imm r1, 0 | device_store_u32 r1, r0");
    scene.text = text.items;
    EXPECT_WORDS(&scene, 255 * 256 / 2);
    free(text.items);
}
END_TEST

// Two waves of four lanes, where p0 holds in thread 0 alone. The counts leave out the three
// instructions that set it.
static const struct {
    const char *text;
    uint64_t instructions, divergent_branches;
} counts[] = {
    {"", 0, 0},
    {"@p0 nop | @p3 nop", 4, 0},
    {"fsin r2, r0", 2, 0},
    {"if p0 | nop | endif", 2 + 1 + 2, 1},
    {"if p0 | nop | else | nop | endif", 2 + 1 + 2 + 2 + 2, 1},
    {"if !p3 | halt | else | nop | endif | nop", 2 + 2, 0},
    {"loop | break | endloop", 2 + 2, 0},
    {"loop | break !p0 | icmp_ne p0, r0, r0 | endloop", 2 + 3 + 1 + 1, 1},
    {"loop | @p0 break p1 | break | endloop", 2 + 2 + 2, 0},
    {"loop | break p1 | icmp_eq p1, r0, r0 | continue p0 | nop | endloop", 2 + 4 + 2 + 2 + 2 + 2,
     1},
    {"@p0 call f | halt | f: | return", 2 + 2 + 1, 0},
    {"call f | nop | f: | nop | return", 2 + 4 + 2 + 4, 0},
    {"@p0 halt | nop", 4, 0},
};

START_TEST(instructions_count_once_for_each_wave_that_reaches_them) {
    Text text = {0};
    append(&text, "mov_sr r0, sr_thread_id_x | mov_imm r1, 0 | icmp_eq p0, r0, r1 | %s",
           counts[_i].text);
    Outcome outcome =
        run_everywhere(&(Scene){text.items, .workgroup = {8}, .wave_width = 4}, STATUS_OK);
    ck_assert_uint_eq(outcome.stats.instructions, 6 + counts[_i].instructions);
    ck_assert_uint_eq(outcome.observed_instructions, outcome.stats.instructions);
    ck_assert_uint_eq(outcome.stats.divergent_branches, counts[_i].divergent_branches);
    outcome_free(&outcome);
    free(text.items);
}
END_TEST

START_TEST(accesses_count_by_lane_and_barriers_by_wave) {
    Scene scene = {PROLOGUE "icmp_lt p0, r20, r26 | @p0 device_load_u8 r1, r23 |"
                            "device_store_u16 r23, r1 | local_atomic_add r24, r25 | barrier |"
                            "@p3 barrier | @p0 mma_load_a r0, r24, r24 | wave_any p1, p0 |"
                            "@!p0 halt | barrier | local_store_u64 r24, r24",
                   .grid = {2}, .workgroup = {40}};
    Stats expected = {.instructions = 4 * 17 + 2 * 2,
                      .by_class = {[CLASS_INTEGER] = 4 * 3,
                                   [CLASS_MEMORY] = 4 * 3 + 2,
                                   [CLASS_CONTROL] = 4 * 9 + 2,
                                   [CLASS_WAVE] = 4,
                                   [CLASS_ATOMIC] = 4},
                      .device = {.loads = 8, .load_bytes = 8, .stores = 80, .store_bytes = 160},
                      .local = {.loads = 128, .load_bytes = 512, .stores = 8, .store_bytes = 64},
                      .barriers = 4 + 2,
                      .workgroups = 2,
                      .waves = 4};
    Outcome actual = run_everywhere(&scene, STATUS_OK);
    Error difference;
    ck_assert_msg(outcomes_agree(&(Outcome){.counted = true, .stats = expected}, &actual,
                                 (Setup){.counted = true}, &difference),
                  "%s", difference.message);
    outcome_free(&actual);
}
END_TEST

int main(void) {
    TCase *tests = tcase_create("meanings");
    tcase_add_loop_test(tests, kernel_gives_its_known_result, 0, COUNT_OF(cases));
    tcase_add_loop_test(tests, blocks_nest_256_deep, 0, 3);
    tcase_add_loop_test(tests, calls_nest_64_deep, 0, 2);
    tcase_add_test(tests, calls_that_fan_out_cost_only_what_runs);
    tcase_add_test(tests, long_straight_code_runs_and_counts);
    tcase_add_test(tests, load_from_two_regions_replaces_its_register);
    tcase_add_test(tests, each_workgroup_starts_afresh);
    tcase_add_test(tests, every_register_takes_an_argument);
    tcase_add_loop_test(tests, instructions_count_once_for_each_wave_that_reaches_them, 0,
                        COUNT_OF(counts));
    tcase_add_test(tests, accesses_count_by_lane_and_barriers_by_wave);
    return run_suite("meanings", tests);
}
