// The one schedule: atomics give the serial result on any number of threads, and threads that wait
// for each other get there.
#include <string.h>

#include "tests/emu/harness.h"
#include "tests/emu/model_lane.h"
#include "tests/suite.h"

// Words 0 to 15 are shared. A thread's own word follows, at the address in r27.
enum { WORKGROUPS = 120, SHARED_WORDS = 16, LOCKSTEP_THREADS = 256, LARGE_BINS = 1 << 20 };
#define START                                                                                      \
    PROLOGUE "mov_imm r27, 64 | iadd r27, r27, r23 | mov_imm r28, 0x9E3779B9 | imul r28, r28, "    \
             "r22 |"

// Threads `first` to `end` of the grid, which run each instruction together.
typedef struct {
    uint32_t *shared, *own;
    uint32_t first, end, workgroup, grid_threads;
} Group;

#define FOR_EACH_LANE(i) for (uint32_t i = group.first; (i) < group.end; (i)++)

static uint32_t hash(uint32_t thread) { // r28
    return thread * 0x9E3779B9;
}

static void add_float(uint32_t *word, float value) {
    float sum;
    memcpy(&sum, word, sizeof sum);
    sum += value;
    memcpy(word, &sum, sizeof sum);
}

static void keep_most(uint32_t *word, uint32_t value) {
    *word = value > *word ? value : *word;
}

#define TICKETS "atomic_add r1, r24, r25, .device | device_store_u32 r27, r1"
static void tickets(Group group) {
    FOR_EACH_LANE (i)
        group.own[i] = group.shared[0]++;
}

#define TWO_TICKETS                                                                                \
    "atomic_add r24, r26, .device | icmp_lt p0, r28, r24 | if p0 |" TICKETS "| endif"
static void two_tickets(Group group) {
    FOR_EACH_LANE (i)
        group.shared[0] += 4;
    FOR_EACH_LANE (i)
        if (hash(i) >> 31)
            group.own[i] = group.shared[0]++;
}

#define FLOAT_SUM "cvt_f32_i32 r1, r28 | atomic_fadd r24, r1, .device"
static void float_sum(Group group) {
    FOR_EACH_LANE (i)
        add_float(&group.shared[0], (float)(int32_t)hash(i));
}

#define FLOAT_BINS                                                                                 \
    "cvt_f32_i32 r1, r28 | mov_imm r2, 28 | shr r2, r28, r2 | imul r2, r2, r26 |"                  \
    "atomic_fadd r3, r2, r1, .device | device_store_u32 r27, r3"
static void float_bins(Group group) {
    FOR_EACH_LANE (i) {
        group.own[i] = group.shared[hash(i) >> 28];
        add_float(&group.shared[hash(i) >> 28], (float)(int32_t)hash(i));
    }
}

#define EXCHANGE                                                                                   \
    "atomic_exchange r26, r22, .device | atomic_exchange r1, r24, r28, .device |"                  \
    "device_store_u32 r27, r1"
static void exchange(Group group) {
    FOR_EACH_LANE (i) {
        group.shared[1] = i;
        group.own[i] = group.shared[0];
        group.shared[0] = hash(i);
    }
}

#define LAST_WRITER "atomic_exchange r24, r28, .device"
static void last_writer(Group group) {
    FOR_EACH_LANE (i)
        group.shared[0] = hash(i);
}

#define CAS_CHAIN                                                                                  \
    "iadd r1, r22, r25 | atomic_cas r1, r24, r22, r1, .device | device_store_u32 r27, r1"
static void cas_chain(Group group) {
    FOR_EACH_LANE (i)
        group.shared[0] = (group.own[i] = i) + 1;
}

#define MIXED                                                                                      \
    "atomic_add r24, r28, .device | atomic_max r24, r28, .device | atomic_xor r24, r22, .device"
static void mixed(Group group) {
    FOR_EACH_LANE (i)
        group.shared[0] += hash(i);
    FOR_EACH_LANE (i)
        keep_most(&group.shared[0], hash(i));
    FOR_EACH_LANE (i)
        group.shared[0] ^= i;
}

#define MIXED_BY_WORKGROUP                                                                         \
    "and r1, r21, r25 | icmp_eq p0, r1, r24 | @p0 atomic_add r24, r28, .device |"                  \
    "@!p0 atomic_xor r24, r28, .device"
static void mixed_by_workgroup(Group group) {
    FOR_EACH_LANE (i)
        group.shared[0] =
            group.workgroup % 2 ? group.shared[0] ^ hash(i) : group.shared[0] + hash(i);
}

#define THEN_LOAD                                                                                  \
    "atomic_add r27, r28, .device | device_load_u32 r1, r27 | atomic_xor r24, r1, .device"
static void then_load(Group group) {
    FOR_EACH_LANE (i)
        group.shared[0] ^= group.own[i] = hash(i);
}

#define THEN_STORE                                                                                 \
    "atomic_add r27, r28, .device | device_store_u16 r27, r22 | atomic_add r27, r25, .device"
static void then_store(Group group) {
    FOR_EACH_LANE (i)
        group.own[i] = ((hash(i) & 0xFFFF0000) | (i & 0xFFFF)) + 1;
}

#define ONLY_ADDS                                                                                  \
    "device_store_u32 r27, r22 | atomic_add r27, r28, .device | device_load_u32 r1, r27 |"         \
    "atomic_add r24, r1, .device | atomic_add r27, r1, .device"
static void only_adds(Group group) {
    FOR_EACH_LANE (i) {
        group.shared[0] += i + hash(i);
        group.own[i] = 2 * (i + hash(i));
    }
}

#define MANY_SUMS                                                                                  \
    "cvt_f32_i32 r1, r28 | mov_imm r2, 50 | loop | atomic_fadd r24, r1, .device |"                 \
    "isub r2, r2, r25 | icmp_eq p0, r2, r24 | break p0 | endloop"
static void many_sums(Group group) {
    for (unsigned round = 0; round < 50; round++)
        float_sum(group);
}

// Whoever takes the last ticket has seen every addition, and may read the sum as plain memory.
#define LAST_READS_THE_SUM                                                                         \
    "atomic_add r26, r28, .device | fence_acq_rel .device | atomic_add r1, r24, r25, .device |"    \
    "fence_acq_rel .device | icmp_eq p0, r1, r0 | @p0 device_load_u32 r2, r26 |"                   \
    "device_store_u32 r27, r2"
static void last_reads_the_sum(Group group) {
    FOR_EACH_LANE (i)
        group.shared[1] += hash(i);
    group.shared[0] = group.end;
    if (group.end == group.grid_threads)
        group.own[group.end - 1] = group.shared[1];
}

#define SMALL_HISTOGRAM                                                                            \
    "mov_imm r2, 28 | shr r2, r28, r2 | imul r2, r2, r26 | atomic_add r2, r25, .device"
static void small_histogram(Group group) {
    FOR_EACH_LANE (i)
        group.shared[hash(i) >> 28]++;
}

#define LARGE_HISTOGRAM                                                                            \
    "imul r2, r28, r28 | mov_imm r1, 12 | shr r2, r2, r1 | imul r2, r2, r26 |"                     \
    "atomic_add r2, r22, .device"
static void large_histogram(Group group) {
    FOR_EACH_LANE (i)
        group.shared[hash(i) * hash(i) >> 12] += i;
}

static const struct {
    const char *text;
    void (*serial)(Group group);
} kernels[] = {
    {TICKETS, tickets},
    {TWO_TICKETS, two_tickets},
    {FLOAT_SUM, float_sum},
    {FLOAT_BINS, float_bins},
    {EXCHANGE, exchange},
    {LAST_WRITER, last_writer},
    {CAS_CHAIN, cas_chain},
    {MIXED, mixed},
    {MIXED_BY_WORKGROUP, mixed_by_workgroup},
    {THEN_LOAD, then_load},
    {THEN_STORE, then_store},
    {ONLY_ADDS, only_adds},
    {MANY_SUMS, many_sums},
    {LAST_READS_THE_SUM, last_reads_the_sum},
    {SMALL_HISTOGRAM, small_histogram},
    {LARGE_HISTOGRAM, large_histogram},
};

START_TEST(atomics_give_the_serial_result) {
    uint32_t size = _i % 2 ? 600 : 70, threads = size * WORKGROUPS;
    void (*serial)(Group group) = kernels[_i / 2].serial;
    size_t count = serial == large_histogram ? LARGE_BINS : SHARED_WORDS + threads;
    uint32_t *expected = allocate(count, sizeof *expected);
    for (uint32_t first = 0, end; first < threads; first = end) {
        uint32_t left = size - first % size;
        end = first + (left < LOCKSTEP_THREADS ? left : LOCKSTEP_THREADS);
        serial((Group){expected, expected + SHARED_WORDS, first, end, first / size, threads});
    }
    Text text = {0};
    append(&text, START DAWDLE "%s", kernels[_i / 2].text);
    Scene scene = {text.items,
                   {WORKGROUPS},
                   {size},
                   .arguments = {threads - 1, [DAWDLE_ARGUMENT] = DAWDLE_STEPS / WORKGROUPS},
                   .regions = {{.size = count * sizeof *expected}}};
    expect_words(&scene, expected, count);
    free(text.items);
    free(expected);
}
END_TEST

// The bins lie in two regions, and several megabytes apart within the larger.
START_TEST(commuting_atomics_reach_bins_anywhere) {
    enum { SIZE = 64, BINS = 8, SPACING = 1 << 20 };
    static const struct {
        const char *mnemonic;
        Op operation;
    } atomics[] = {{"add", OP_iadd}, {"sub", OP_isub},  {"min", OP_umin},
                   {"max", OP_umax}, {"imin", OP_imin}, {"imax", OP_imax},
                   {"and", OP_and},  {"or", OP_or},     {"xor", OP_xor}};
    size_t size = (BINS - 2) * (size_t)SPACING + 4;
    uint8_t *memory = allocate(size, 1);
    uint32_t expected[BINS];
    for (size_t bin = 0; bin < BINS; bin++) {
        expected[bin] = 0x5A5A5A5A;
        if (bin < BINS - 1)
            memcpy(memory + bin * SPACING, expected, 4);
    }
    // Workgroup n uses bin n % 8, but its last thread the next one.
    for (uint32_t i = 0; i < SIZE * WORKGROUPS; i++) {
        uint32_t *bin = &expected[(i + 1) / SIZE % BINS];
        *bin = model_binary(atomics[_i].operation, *bin, hash(i));
    }
    Text text = {0};
    append(&text,
           START DAWDLE "iadd r1, r22, r25 | udiv r1, r1, r2 | umod r1, r1, r3 | imul r1, r1, r4 |"
                        "atomic_%s r1, r28, .device",
           atomics[_i].mnemonic);
    Scene scene = {
        text.items,
        {WORKGROUPS},
        {SIZE},
        .arguments = {[2] = SIZE, BINS, SPACING, [DAWDLE_ARGUMENT] = DAWDLE_STEPS / WORKGROUPS},
        .regions = {{"most", 0, size, memory}, {"last", (BINS - 1) * (size_t)SPACING, 4, memory}}};
    Outcome outcome = run_everywhere(&scene, STATUS_OK);
    for (size_t bin = 0; bin < BINS - 1; bin++)
        ck_assert_uint_eq(words(&outcome)[bin * SPACING / 4], expected[bin]);
    ck_assert_mem_eq(outcome.regions[1].bytes, &expected[BINS - 1], 4);
    outcome_free(&outcome);
    free(text.items);
    free(memory);
}
END_TEST

// Waves go in the order opposite to the emulator's: each waits until the word holds its turn.
#define TAKE_TURNS(look, pass, load, store)                                                        \
    START "mov_sr r1, sr_wave_id | mov_sr r2, sr_num_waves | isub r2, r2, r1 | isub r2, r2, r25 |" \
          "mov_sr r3, sr_lane_id | icmp_eq p1, r3, r24 | if p1 |" look "|"                         \
          "fence_acquire .workgroup |" load " r5, r26 | imad r5, r5, r0, r1 |" store " r26, r5 |"  \
          "fence_release .workgroup |" pass "| endif | barrier |" load " r5, r26 |"                \
          "device_store_u32 r27, r5"
#define UNTIL_MY_TURN(read) "loop |" read "| icmp_eq p0, r4, r2 | break p0 | endloop"
#define IN_LOCAL(look)                                                                             \
    TAKE_TURNS(look, "local_atomic_add r24, r25", "local_load_u32", "local_store_u32")

static const char *const turns[] = {
    IN_LOCAL(UNTIL_MY_TURN("local_atomic_or r4, r24, r24")),
    IN_LOCAL(UNTIL_MY_TURN("local_atomic_cas r4, r24, r2, r2")),
    TAKE_TURNS(UNTIL_MY_TURN("atomic_add r4, r24, r24, .workgroup"),
               "atomic_add r24, r25, .workgroup", "device_load_u32", "device_store_u32"),
    // The way from the atomic to the loop's exit leads through a call, a collective, memory, a
    // branch, or the next iteration.
    IN_LOCAL(UNTIL_MY_TURN("call look")) "| halt | look: | local_atomic_or r4, r24, r24 | return",
    IN_LOCAL(UNTIL_MY_TURN("local_atomic_or r6, r24, r24 | wave_reduce_max r4, r6")),
    IN_LOCAL(UNTIL_MY_TURN("local_atomic_or r6, r24, r24 | local_store_u32 r27, r6 |"
                           "local_load_u32 r4, r27")),
    IN_LOCAL("mov_imm r4, -1 |" UNTIL_MY_TURN("local_atomic_or r6, r24, r24 | icmp_eq p2, r6, r2 |"
                                              "if p2 | mov r4, r2 | endif")),
    IN_LOCAL("mov_imm r6, -1 |" UNTIL_MY_TURN("mov r4, r6 | local_atomic_or r6, r24, r24")),
    IN_LOCAL("call spin") "| halt | spin: | loop | local_atomic_or r4, r24, r24 |"
                          "icmp_eq p0, r4, r2 | @p0 return | endloop",
};

START_TEST(waves_may_wait_for_each_other) {
    static const uint32_t launches[][2] = {{64, 32}, {30, 4}, {600, 64}, {1024, 32}};
    for (size_t i = 0; i < COUNT_OF(launches); i++) {
        uint32_t size = launches[i][0], width = launches[i][1], expected = 0;
        for (uint32_t wave = (size + width - 1) / width; wave-- > 0;)
            expected = expected * 31 + wave;
        Scene scene = {turns[_i], .workgroup = {size}, .wave_width = width, .arguments = {31},
                       .max_instructions = 50000000};
        Outcome outcome = run_everywhere(&scene, STATUS_OK);
        ck_assert_uint_eq(words(&outcome)[SHARED_WORDS], expected);
        ck_assert_uint_eq(words(&outcome)[SHARED_WORDS + size - 1], expected);
        outcome_free(&outcome);
    }
}
END_TEST

// Every thread takes the lock, and adds to a plain word while it holds it.
START_TEST(a_lock_admits_one_thread_at_a_time) {
    uint32_t size = _i ? 300 : 40, workgroups = _i ? 4 : 60, threads = size * workgroups;
    Scene scene = {START DAWDLE
                   "loop | atomic_cas r1, r24, r24, r25, .device | icmp_eq p0, r1, r24 | if p0 |"
                   "fence_acquire .device | device_load_u32 r2, r26 | device_store_u32 r27, r2 |"
                   "iadd r2, r2, r22 | device_store_u32 r26, r2 | fence_release .device |"
                   "atomic_exchange r24, r24, .device | endif | break p0 | endloop",
                   {workgroups},
                   {size},
                   .max_instructions = 50000000,
                   .arguments = {[DAWDLE_ARGUMENT] = DAWDLE_STEPS / workgroups}};
    EXPECT_WORDS(&scene, 0, threads * (threads - 1) / 2);
}
END_TEST

// A chained sum: workgroup n waits for flag n - 1, adds to that one's total, and raises flag n.
START_TEST(workgroups_may_wait_for_earlier_ones) {
    Scene scene = {
        START DAWDLE
        "icmp_ne p0, r20, r24 | @p0 halt | mov_imm r1, 8 | imul r2, r21, r1 |"
        "icmp_eq p1, r21, r24 | if !p1 | isub r3, r2, r1 |"
        "loop | atomic_or r4, r3, r24, .device | icmp_ne p0, r4, r24 | break p0 | endloop |"
        "fence_acquire .device | iadd r3, r3, r26 | device_load_u32 r5, r3 | endif |"
        "iadd r5, r5, r21 | iadd r3, r2, r26 | device_store_u32 r3, r5 |"
        "fence_release .device | atomic_add r2, r25, .device",
        {WORKGROUPS},
        {64},
        .max_instructions = 100000,
        .arguments = {[DAWDLE_ARGUMENT] = DAWDLE_STEPS / WORKGROUPS}};
    uint32_t expected[2 * WORKGROUPS];
    for (size_t i = 0; i < WORKGROUPS; i++) {
        expected[2 * i] = 1;
        expected[2 * i + 1] = (uint32_t)(i * (i + 1) / 2);
    }
    expect_words(&scene, expected, COUNT_OF(expected));
}
END_TEST

// Neighbouring bytes belong to different workgroups, so a store that rewrote more would lose some.
START_TEST(narrow_stores_leave_their_neighbours_alone) {
    enum { SIZE = 64 };
    Scene scene = {START
                   "imad r1, r20, r0, r21 | mov_imm r3, 2559 |"
                   "loop | device_load_u8 r2, r1 | iadd r2, r2, r25 | device_store_u8 r1, r2 |"
                   "isub r3, r3, r25 | icmp_eq p0, r3, r24 | break p0 | endloop",
                   {32},
                   {SIZE},
                   .arguments = {32}};
    uint32_t expected[32 * SIZE / 4];
    memset(expected, 2559 % 256, sizeof expected);
    expect_words(&scene, expected, COUNT_OF(expected));
}
END_TEST

START_TEST(progress_counts_every_workgroup) {
    Scene scene = {START DAWDLE,
                   {WORKGROUPS, 2},
                   .arguments = {[DAWDLE_ARGUMENT] = DAWDLE_STEPS / WORKGROUPS}};
    Module module;
    Outcome outcome = {0};
    ck_assert(scene_assemble(&scene, &module, &outcome.error));
    Launch launch = outcome_launch(&scene, &module, &outcome);
    _Atomic uint64_t finished = 0;
    launch.finished_workgroups = &finished;
    launch.threads = (unsigned)_i;
    ck_assert(emu_run(&launch, &outcome.error));
    ck_assert_int_eq((int)finished, 2 * WORKGROUPS);
    outcome_free(&outcome);
    module_free(&module);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("schedule");
    tcase_add_loop_test(cases, atomics_give_the_serial_result, 0, 2 * COUNT_OF(kernels));
    tcase_add_loop_test(cases, commuting_atomics_reach_bins_anywhere, 0, 9);
    tcase_add_loop_test(cases, waves_may_wait_for_each_other, 0, COUNT_OF(turns));
    tcase_add_loop_test(cases, a_lock_admits_one_thread_at_a_time, 0, 2);
    tcase_add_test(cases, workgroups_may_wait_for_earlier_ones);
    tcase_add_test(cases, narrow_stores_leave_their_neighbours_alone);
    tcase_add_loop_test(cases, progress_counts_every_workgroup, 0, 4);
    return run_suite("schedule", cases);
}
