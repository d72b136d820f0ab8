// The pool, on a device that compiles in batches as a vendor's does. A kernel's name says how the
// device treats it.
#include <signal.h>
#include <string.h>
#include <unistd.h>

#include "conformance/pool.h"
#include "tests/suite.h"

enum { CASE_COUNT = 12, ODD_ONE = 5 };

static bool is(const DeviceProgram *program, const char *name) {
    return strcmp(program->kernel->name, name) == 0;
}

static bool open_batching(Device *device, Error *error) {
    (void)error;
    device->info = emulator_info();
    device->info.widths = 8 | 32;
    device->info.batch_size = 8;
    return true;
}

static void prepare(Device *device, DeviceProgram *const *programs, size_t count) {
    (void)device;
    for (size_t i = 0; i < count; i++) {
        if (is(programs[i], "crashes_compiler"))
            raise(SIGKILL);
        size_t *batch_size = programs[i]->compiled = malloc(sizeof count);
        *batch_size = count;
    }
}

static Ending run_batching(Device *device, const DeviceProgram *program, const DeviceLaunch *launch,
                           Error *error) {
    (void)device, (void)launch;
    if (is(program, "crashes") && program->wave_width == 32)
        raise(SIGKILL);
    while (is(program, "hangs"))
        pause();
    error_set(error, STATUS_UNAVAILABLE, "a batch of %zu", *(size_t *)program->compiled);
    bool refuses = is(program, "refused") || (is(program, "narrow") && program->wave_width == 32);
    return refuses ? ENDING_UNSUPPORTED : ENDING_FINISHED;
}

static void release(Device *device, DeviceProgram *program) {
    (void)device;
    free(program->compiled);
}

static const DeviceKind batching = {.name = "batching",
                                    .open = open_batching,
                                    .prepare = prepare,
                                    .run = run_batching,
                                    .release = release};

static void count_in_order(void *context, size_t index) {
    ck_assert_uint_eq(index, (*(size_t *)context)++);
}

static const struct {
    const char *kernel, *message;
    Verdict verdict;
    uint32_t width;
} oddities[] = {
    {"crashes_compiler", "killed by signal 9", VERDICT_FAIL, 0},
    {"crashes", "killed by signal 9", VERDICT_FAIL, 32},
    {"hangs", "time limit", VERDICT_FAIL, 8},
    {"refused", "a batch of 8", VERDICT_SKIP, 32},
    {"narrow", "a batch of 8", VERDICT_PASS, 32},
};

START_TEST(one_case_of_a_batch_harms_no_other) {
    char odd[64], plain[] = ".kernel plain\nhalt\n.end\n";
    snprintf(odd, sizeof odd, ".kernel %s\nhalt\n.end\n", oddities[_i].kernel);
    Case cases[CASE_COUNT];
    Entry entries[CASE_COUNT];
    for (size_t i = 0; i < CASE_COUNT; i++) {
        cases[i] = case_default();
        cases[i].assembly = i == ODD_ONE ? odd : plain;
        entries[i] = (Entry){.test = &cases[i]};
    }
    size_t reported = 0;
    Run run = {.target = &batching,
               .entries = entries,
               .count = CASE_COUNT,
               .jobs = 2,
               .time_limit = strcmp(oddities[_i].kernel, "hangs") == 0 ? 2 : 300,
               .on_result = count_in_order,
               .context = &reported};
    Error error;
    ck_assert_msg(pool_run(&run, &error), "%s", error.message);
    ck_assert_uint_eq(reported, CASE_COUNT);
    for (size_t i = 0; i < CASE_COUNT; i++)
        ck_assert(i == ODD_ONE || run.results[i].passed_widths == (8 | 32));
    const CaseResult *result = &run.results[ODD_ONE];
    ck_assert_int_eq(result->verdict, oddities[_i].verdict);
    ck_assert_uint_eq(result->width, oddities[_i].width);
    ck_assert_msg(strstr(result->message, oddities[_i].message), "%s", result->message);
    run_free(&run);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("batches");
    tcase_add_loop_test(cases, one_case_of_a_batch_harms_no_other, 0, COUNT_OF(oddities));
    return run_suite("pool", cases);
}
