// Generated kernels must give the model's memory, registers and counts, however they are run.
//
// WAVE_TEST_KERNELS=SEED:COUNT chooses other kernels, or more. One that fails is shrunk and
// printed with its seed, and SEED:1 runs it again.
#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/emu/generate.h"
#include "tests/emu/model.h"
#include "tests/suite.h"

enum { DEFAULT_COUNT = 300, BATCH = 25, HANG_SECONDS = 120, DELAY_STEPS = 200000 };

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
    scene.arguments[delay_argument] = DELAY_STEPS / (scene.grid[0] * scene.grid[1] * scene.grid[2]);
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

static const char *skip_lines(const char *text, unsigned count) {
    for (; count > 0 && *text; count--)
        text = strchr(text, '\n') + 1;
    return text;
}

// Drops the lines from `start` to `end`, and from `also` to the end of that line, if the kernel
// still fails without them.
static bool try_without(Generated *generated, const char *start, const char *end,
                        const char *also) {
    const char *old = generated->scene.text;
    Text text = {0};
    append(&text, "%.*s%.*s%s", (int)(start - old), old, (int)(also - end), end,
           skip_lines(also, 1));
    generated->scene.text = text.items;
    bool fails = judge(generated) == STATUS_BAD_INPUT;
    generated->scene.text = fails ? text.items : old;
    free(fails ? (char *)old : text.items);
    return fails;
}

// The next line that is indented no deeper than this one, and so closes its block.
static const char *closing_line(const char *line) {
    const char *next = skip_lines(line, 1);
    while (strspn(next, " ") > strspn(line, " "))
        next = skip_lines(next, 1);
    return next;
}

static bool shrink_once(Generated *generated, unsigned span) {
    bool shrunk = false;
    for (unsigned number = 2;;) { // the directives stay
        const char *line = skip_lines(generated->scene.text, number),
                   *next = skip_lines(line, span);
        if (!*line)
            return shrunk;
        const char *close = closing_line(line);
        bool opens =
            span == 1 && *line == ' ' && strncmp(close + strspn(close, " "), "end", 3) == 0;
        if (try_without(generated, line, next, strchr(line, '\0')) ||
            (opens && (try_without(generated, line, close, close) ||
                       try_without(generated, line, next, close))))
            shrunk = true;
        else
            number += (span + 1) / 2;
    }
}

static void shrink(Generated *generated) {
    // Half an idle loop would no longer be idle, so the loop stays only if it is needed.
    unsigned delay_argument = generated->delay_argument;
    generated->delay_argument = 0;
    if (judge(generated) != STATUS_BAD_INPUT) {
        generated->delay_argument = delay_argument;
        return;
    }
    for (unsigned span = 32; span > 1; span /= 2)
        shrink_once(generated, span);
    while (shrink_once(generated, 1))
        continue;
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

START_TEST(generated_kernels_agree_with_the_model) {
    for (uint64_t i = (uint64_t)_i * BATCH; i < ((uint64_t)_i + 1) * BATCH && i < kernel_count;
         i++) {
        Generated generated = generate(first_seed + i);
        Status status = judge(&generated);
        if (status == STATUS_BAD_INPUT) {
            shrink(&generated);
            judge(&generated);
        }
        bool passed = status == STATUS_OK || (status == STATUS_USAGE && generated.careless &&
                                              strstr(verdict->message, "race"));
        if (!passed)
            report(first_seed + i, &generated.scene);
        generated_free(&generated);
        ck_assert_msg(passed, "seed %" PRIu64 ": %s", first_seed + i, verdict->message);
    }
}
END_TEST

// The comparison is worth only as much as the model's refusals.
START_TEST(model_refuses_what_has_no_one_outcome) {
    static const char *const kernels[] = {
        PROLOGUE "local_store_u32 r24, r20",
        PROLOGUE "imul r1, r20, r26 | local_store_u32 r1, r20 | local_load_u8 r1, r25",
        PROLOGUE "barrier | imul r1, r20, r26 | device_store_u32 r1, r21",
        PROLOGUE "atomic_add r24, r25, .device | device_load_u32 r1, r24", "loop | endloop"};
    Scene scene = {kernels[_i],           {2}, {8}, .wave_width = 4, .local_bytes = 64,
                   .max_instructions = 99};
    uint64_t longest;
    Outcome outcome = model_run(&scene, &longest);
    ck_assert_int_eq(outcome.error.status, STATUS_USAGE);
    ck_assert_ptr_nonnull(strstr(outcome.error.message, _i < 4 ? "race" : "too long"));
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
    return run_suite("generated", cases);
}
