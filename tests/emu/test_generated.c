// Generated kernels must give the model's memory, registers and counts, however they are run. One
// seed in four also gives a portable kernel, whose memory no other choice of a target may change.
//
// WAVE_TEST_KERNELS=SEED:COUNT chooses other kernels, or more. One that fails is shrunk and
// printed with its seed, and SEED:1 runs it again.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/fuzz/fairness.h"
#include "conformance/fuzz/generate.h"
#include "conformance/fuzz/shrink.h"
#include "tests/emu/model.h"
#include "tests/emu/recipes.h"
#include "tests/suite.h"

enum { DEFAULT_COUNT = 300, BATCH = 25, HANG_SECONDS = 120, PORTABLE_EVERY = 4 };

// Its status is STATUS_OK for agreement, STATUS_USAGE if the model has no outcome to compare
// with, and STATUS_BAD_INPUT for a difference. It is shared with the process that finds out.
static Error *verdict;
static uint64_t first_seed = 1, kernel_count = DEFAULT_COUNT;

static bool run_agrees(const Scene *scene, Setup setup, Outcome *expected) {
    Outcome actual = run_once(scene, setup);
    bool agree = outcomes_agree(expected, &actual, setup, verdict);
    // The model does not word a fault, but every run must word it like the first.
    if (agree)
        expected->error = actual.error;
    outcome_free(&actual);
    return agree;
}

static bool setups_agree(const Scene *scene, Outcome *expected) {
    static const Setup setups[] = {{.threads = 1},
                                   {.threads = 2, .counted = true},
                                   {.threads = 1, .observed = true, .counted = true}};
    Vectors vectors[3];
    for (unsigned v = available_vectors(vectors); v-- > 0;) {
        for (size_t i = 0; i < COUNT_OF(setups); i++) {
            Setup setup = setups[i];
            setup.vectors = vectors[v];
            if (!run_agrees(scene, setup, expected))
                return false;
        }
    }
    return true;
}

static bool limit_is_exact(Scene scene, uint64_t longest, Outcome *expected) {
    Outcome stopped = {.error.status = STATUS_LIMIT};
    scene.max_instructions = longest;
    if (!run_agrees(&scene, (Setup){.threads = 1}, expected))
        return false;
    scene.max_instructions--;
    return longest <= 1 || run_agrees(&scene, (Setup){.threads = 1}, &stopped);
}

// Threads start only when a run lasts, so this makes it last.
static bool threads_agree(Scene scene, unsigned delay_argument, Outcome *expected) {
    prolong(&scene, delay_argument);
    return run_agrees(&scene, (Setup){.threads = 3}, expected);
}

static void compare_with_model(const Generated *generated) {
    uint64_t longest;
    Outcome expected = model_run(&generated->scene, &longest);
    Scene scene = generated->scene;
    scene.max_instructions = DEFAULT_MAX_INSTRUCTIONS;
    Status status = expected.error.status;
    if (status == STATUS_USAGE)
        *verdict = expected.error;
    else if (status != STATUS_OK && !generated->careless)
        error_set(verdict, STATUS_USAGE, "the model finds a fault");
    else if (setups_agree(&scene, &expected) &&
             (status != STATUS_OK || limit_is_exact(scene, longest, &expected)) &&
             (!generated->delay_argument ||
              threads_agree(scene, generated->delay_argument, &expected)))
        verdict->status = STATUS_OK;
    outcome_free(&expected);
}

// In a process of its own, so that a crash or a hang is one more difference to shrink.
static Status judge(const Generated *generated) {
    error_set(verdict, STATUS_BAD_INPUT, "it crashed or hung");
    pid_t child = fork();
    if (child == 0) {
        alarm(HANG_SECONDS);
        compare_with_model(generated);
        exit(EXIT_SUCCESS);
    }
    int status;
    if (child < 0 || waitpid(child, &status, 0) != child || status != 0)
        error_set(verdict, STATUS_BAD_INPUT, "it crashed or hung");
    return verdict->status;
}

static bool find_failure(void *context, const Scene *candidates, size_t count, size_t *first,
                         Error *error) {
    (void)error;
    Generated generated = *(const Generated *)context;
    for (*first = 0; *first < count; ++*first) {
        generated.scene = candidates[*first];
        if (judge(&generated) == STATUS_BAD_INPUT)
            break;
    }
    return true;
}

static void shrink_failure(Generated *generated) {
    // Half an idle loop would no longer be idle, so the loop stays only if it is needed.
    Generated prompt = *generated;
    prompt.delay_argument = 0;
    if (judge(&prompt) != STATUS_BAD_INPUT)
        return;
    generated->delay_argument = 0;
    Error error;
    Judge model = {.find_failure = find_failure, .context = &prompt, .batch_size = 1};
    ck_assert_msg(shrink(&generated->scene, &model, &error), "%s", error.message);
}

static void report(uint64_t seed, const Scene *scene) {
    Text text = {0};
    append(&text, "; seed %" PRIu64 ": %s\n; --grid %u,%u,%u --workgroup %u,%u,%u --wave-width %u",
           seed, verdict->message, scene->grid[0], scene->grid[1], scene->grid[2],
           scene->workgroup[0], scene->workgroup[1], scene->workgroup[2], scene->wave_width);
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        if (scene->arguments[i])
            append(&text, " --set-reg %u:%#x", i, scene->arguments[i]);
    append(&text, "\n; regions of seeded words:");
    for (const Region *region = scene->regions; region->size; region++)
        append(&text, " %#" PRIx64 "+%" PRIu64, region->address, region->size);
    (void)fprintf(stderr, "%s\n.kernel probe\n%s.end\n", text.items, scene->text);
    free(text.items);
}

static void expect_agreement(uint64_t seed, Generated *generated) {
    Status status = judge(generated);
    if (status == STATUS_BAD_INPUT) {
        shrink_failure(generated);
        judge(generated);
    }
    bool passed = status == STATUS_OK || (status == STATUS_USAGE && generated->careless &&
                                          strstr(verdict->message, "race"));
    if (!passed)
        report(seed, &generated->scene);
    ck_assert_msg(passed, "seed %" PRIu64 ": %s", seed, verdict->message);
}

static bool choices_change_nothing(const Scene *scene, unsigned choices) {
    Setup setup = {.threads = 1};
    Outcome usual = run_once(scene, setup), other = model_run_otherwise(scene, choices);
    bool same = outcomes_agree(&usual, &other, setup, verdict);
    outcome_free(&usual);
    outcome_free(&other);
    return same;
}

static void expect_portable(uint64_t seed, const Scene *scene) {
    bool passed =
        choices_change_nothing(scene, OTHER_CHOICES) && check_fairness(scene, true, verdict);
    if (!passed)
        report(seed, scene);
    ck_assert_msg(passed, "seed %" PRIu64 " is not portable: %s", seed, verdict->message);
}

START_TEST(generated_kernels_agree_with_the_model) {
    for (uint64_t i = (uint64_t)_i * BATCH; i < ((uint64_t)_i + 1) * BATCH && i < kernel_count;
         i++) {
        uint64_t seed = first_seed + i;
        Generated generated = must_generate(FOR_TESTS, seed);
        expect_agreement(seed, &generated);
        scene_free(&generated.scene);
        if (seed % PORTABLE_EVERY != 0)
            continue;
        generated = must_generate(seed / PORTABLE_EVERY % 3 ? FOR_FULL : FOR_LEAST, seed);
        expect_portable(seed, &generated.scene);
        scene_free(&generated.scene);
    }
}
END_TEST

// Each kernel is race-free but rests on one open choice, which the model and the check must see.
START_TEST(what_is_not_portable_shows) {
#define KEEP "| device_store_u32 r23, r1"
    static const struct {
        const char *text;
        unsigned choice;
        const char *why;
    } kernels[] = {
        {PROLOGUE "mov_imm r2, 256 | atomic_add r1, r2, r25, .device" KEEP, OTHER_ORDER, "order"},
        {PROLOGUE "mov_imm r2, 256 | atomic_exchange r2, r21, .device", OTHER_ORDER, "order"},
        {PROLOGUE "mov_imm r2, 256 | atomic_add r2, r25, .device | atomic_or r2, r26, .device",
         OTHER_ORDER, "order"},
        {PROLOGUE "local_load_u32 r1, r24" KEEP, OTHER_LOCAL, "nothing wrote"},
        {PROLOGUE "fdiv r1, r24, r24" KEEP, OTHER_NANS, "NaN"},
        {PROLOGUE "fdiv r1, r24, r24 | fneg r1, r1 | shr r1, r1, r25" KEEP, OTHER_NANS, "NaN"},
        {PROLOGUE "ddiv r1, r4, r4" KEEP, OTHER_NANS, "NaN"},
        {PROLOGUE "mov_imm r1, 0x7c000000 | hmul2 r1, r1, r24" KEEP, OTHER_NANS, "NaN"},
        {PROLOGUE "mov_imm r1, 0x7fc00000 | wave_reduce_fadd r1, r1" KEEP, OTHER_NANS, "NaN"},
        {PROLOGUE "mov_imm r1, 0x7fc00000 | atomic_fadd r23, r1, .device", OTHER_NANS, "NaN"}};
    Scene scene = {kernels[_i].text,
                   {2},
                   {8},
                   .wave_width = 4,
                   .local_bytes = 64,
                   .max_instructions = 999,
                   .regions = {{.size = 512}}};
    ck_assert(choices_change_nothing(&scene, OTHER_CHOICES & ~kernels[_i].choice));
    ck_assert(!choices_change_nothing(&scene, kernels[_i].choice));
    Error error;
    ck_assert_msg(check_fairness(&scene, false, &error), "%s", error.message);
    ck_assert(!check_fairness(&scene, true, &error));
    ck_assert_ptr_nonnull(strstr(error.message, kernels[_i].why));
}
END_TEST

// The comparison is worth only as much as the model's refusals.
START_TEST(model_refuses_what_has_no_one_outcome) {
    static const char *const kernels[] = {
        PROLOGUE "local_store_u32 r24, r20",
        PROLOGUE "imul r1, r20, r26 | local_store_u32 r1, r20 | local_load_u8 r1, r25",
        PROLOGUE "barrier | imul r1, r20, r26 | device_store_u32 r1, r21",
        PROLOGUE "atomic_add r24, r25, .device | device_load_u32 r1, r24", "loop | endloop"};
    Scene scene = {kernels[_i],
                   {2},
                   {8},
                   .wave_width = 4,
                   .local_bytes = 64,
                   .max_instructions = 99,
                   .regions = {{.size = 512}}};
    uint64_t longest;
    Outcome outcome = model_run(&scene, &longest);
    ck_assert_int_eq(outcome.error.status, STATUS_USAGE);
    ck_assert_ptr_nonnull(strstr(outcome.error.message, _i < 4 ? "race" : "too long"));
    Error error;
    ck_assert(!check_fairness(&scene, false, &error));
    ck_assert_ptr_nonnull(strstr(error.message, _i < 4 ? "order of threads" : "limit"));
    outcome_free(&outcome);
}
END_TEST

int main(void) {
    char *choice = getenv("WAVE_TEST_KERNELS");
    if (choice) {
        first_seed = strtoull(choice, &choice, 0);
        kernel_count = *choice == ':' ? strtoull(choice + 1, &choice, 0) : 0;
        if (*choice || kernel_count == 0) {
            (void)fputs("WAVE_TEST_KERNELS must be SEED:COUNT\n", stderr);
            return EXIT_FAILURE;
        }
    }
    verdict =
        mmap(NULL, sizeof *verdict, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (verdict == MAP_FAILED)
        return EXIT_FAILURE;
    TCase *cases = tcase_create("generated");
    tcase_add_loop_test(cases, generated_kernels_agree_with_the_model, 0,
                        (int)((kernel_count + BATCH - 1) / BATCH));
    tcase_add_loop_test(cases, model_refuses_what_has_no_one_outcome, 0, 5);
    tcase_add_loop_test(cases, what_is_not_portable_shows, 0, 10);
    return run_suite("generated", cases);
}
