#include "conformance/fuzz/campaign.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "conformance/fuzz/fairness.h"
#include "conformance/fuzz/generate.h"
#include "conformance/fuzz/record.h"
#include "conformance/fuzz/shrink.h"
#include "conformance/worker.h"
#include "support/thread.h"

enum { ROUND = 512, MAX_SETUPS = 6, SEVERAL_THREADS = 3, OPEN_SECONDS = 120, SHRINK_SECONDS = 300 };

// The kernels that are in memory at once.
typedef struct {
    Campaign *campaign;
    Recipe recipe;
    DeviceOptions setups[MAX_SETUPS];
    unsigned setup_count, setups_done;

    uint64_t first_seed;
    size_t count;
    Case cases[ROUND];
    CaseResult *results[MAX_SETUPS];
    atomic_size_t next; // to be made
    atomic_bool failed;
    Error error;
} Round;

// In a process of its own: a vendor's runtime may crash, and does not survive the later forks.
static bool ask_target(const Run *run, DeviceInfo *info, Error *error) {
    struct {
        DeviceInfo info;
        Error error;
    } *answer =
        mmap(NULL, sizeof *answer, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (answer == MAP_FAILED)
        return FAIL_NO_MEMORY(error);
    error_set(&answer->error, STATUS_UNAVAILABLE, "the target crashed or hung as it was opened");
    pid_t child = fork();
    if (child == 0) {
        alarm(OPEN_SECONDS);
        dup2(STDERR_FILENO, STDOUT_FILENO);
        Device device = {.kind = run->target, .options = run->options};
        if (run->target->open(&device, &answer->error)) {
            answer->info = device.info;
            answer->error.status = STATUS_OK;
            device_close(&device);
        }
        _exit(EXIT_SUCCESS);
    }
    if (child < 0)
        error_set(&answer->error, STATUS_USAGE, "cannot start a process: %s", strerror(errno));
    else
        waitpid(child, NULL, 0);
    *info = answer->info;
    *error = answer->error;
    munmap(answer, sizeof *answer);
    return error->status == STATUS_OK;
}

static void choose_setups(Round *round) {
    DeviceOptions given = round->campaign->run.options;
    if (!round->recipe.target.is_emulator || given.threads || given.vectors != VECTORS_BEST) {
        round->setups[round->setup_count++] = given;
        return;
    }
    for (Vectors vectors = VECTORS_BASELINE; vectors <= VECTORS_AVX512; vectors++) {
        if (!emu_has_vectors(vectors))
            continue;
        if (vectors != VECTORS_BASELINE) // or else it is the reference
            round->setups[round->setup_count++] = (DeviceOptions){.threads = 1, .vectors = vectors};
        round->setups[round->setup_count++] =
            (DeviceOptions){.threads = SEVERAL_THREADS, .vectors = vectors};
    }
}

static bool is_portable(const Round *round) {
    return !round->recipe.target.is_emulator;
}

static bool make_case(const Round *round, uint64_t seed, Case *test, Error *error) {
    Generated generated;
    if (!generate(&round->recipe, seed, &generated, error))
        return false;
    if (generated.delay_argument)
        prolong(&generated.scene, generated.delay_argument);
    bool ok = record_scene(&generated.scene, seed, is_portable(round), test, error);
    scene_free(&generated.scene);
    return ok;
}

static void *make_cases(void *argument) {
    Round *round = argument;
    Error error;
    for (size_t i; !round->failed && (i = round->next++) < round->count;)
        if (!make_case(round, round->first_seed + i, &round->cases[i], &error) &&
            !atomic_exchange(&round->failed, true))
            round->error = error;
    return NULL;
}

static bool fill_round(Round *round, Error *error) {
    pthread_t threads[ROUND];
    size_t started = 0, wanted = MIN(round->campaign->run.jobs, round->count);
    round->next = 0;
    while (started + 1 < wanted && start_thread(&threads[started], make_cases, round))
        started++;
    make_cases(round);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    *error = round->error;
    return !round->failed;
}

// The caller frees the run.
static bool run_cases(Run *run, const Case *cases, size_t count, Error *error) {
    Entry entries[ROUND];
    for (size_t i = 0; i < count; i++)
        entries[i] = (Entry){.test = &cases[i]};
    run->entries = entries;
    run->count = count;
    bool ok = pool_run(run, error);
    run->entries = NULL;
    return ok;
}

// A failure that is being shrunk.
typedef struct {
    const Round *round;
    Finding finding;
    Case smallest; // that has failed again; it has no name until one has
    char *message;
} Suspect;

static void ignore_result(void *context, size_t index) {
    (void)context;
    (void)index;
}

static bool find_failure(void *context, const Scene *candidates, size_t count, size_t *first,
                         Error *error) {
    Suspect *suspect = context;
    bool portable = is_portable(suspect->round), ok = true;
    Case *cases = calloc(count, sizeof *cases);
    if (!cases)
        return FAIL_NO_MEMORY(error);
    size_t places[MAX_BATCH], fair = 0;
    for (size_t i = 0; ok && i < count; i++) {
        if (check_fairness(&candidates[i], portable, error)) {
            places[fair] = i;
            ok = record_scene(&candidates[i], suspect->finding.seed, portable, &cases[fair++],
                              error);
        }
    }
    Run run = suspect->round->campaign->run;
    run.options = *suspect->finding.options;
    run.on_result = ignore_result;
    ok = ok && (fair == 0 || run_cases(&run, cases, fair, error));
    *first = count;
    for (size_t i = 0; i < fair; i++) {
        if (ok && *first == count && run.results[i].verdict == VERDICT_FAIL) {
            *first = places[i];
            case_free(&suspect->smallest);
            free(suspect->message);
            suspect->smallest = cases[i];
            suspect->message = run.results[i].message;
            run.results[i].message = NULL;
        } else {
            case_free(&cases[i]);
        }
    }
    run_free(&run);
    free(cases);
    return ok;
}

// A kernel is kept whole if it fails only now and then, or only with its idle loop running.
static bool report_shrunk(const Round *round, Finding finding, const Case *whole, Error *error) {
    Campaign *campaign = round->campaign;
    Suspect suspect = {.round = round, .finding = finding};
    size_t batch = (size_t)campaign->run.jobs * MAX(round->recipe.target.batch_size, 1);
    Judge judge = {find_failure, &suspect, MIN(batch, MAX_BATCH), SHRINK_SECONDS};
    Generated generated;
    if (!generate(&round->recipe, finding.seed, &generated, error))
        return false;
    size_t first;
    bool ok = find_failure(&suspect, &generated.scene, 1, &first, error) &&
              (first != 0 || shrink(&generated.scene, &judge, error));
    finding.shrunk = suspect.smallest.name ? &suspect.smallest : whole;
    finding.message = suspect.message ?: finding.message;
    ok = ok && campaign->on_finding(campaign->context, &finding, error);
    scene_free(&generated.scene);
    case_free(&suspect.smallest);
    free(suspect.message);
    return ok;
}

// A failure in any run outweighs a skip, and that a pass.
static bool settle(const Round *round, size_t index, Error *error) {
    Campaign *campaign = round->campaign;
    Finding finding = {.seed = round->first_seed + index, .verdict = VERDICT_PASS};
    for (unsigned i = 0; i < round->setup_count && finding.verdict != VERDICT_FAIL; i++) {
        const CaseResult *result = &round->results[i][index];
        if (result->verdict != VERDICT_PASS)
            finding = (Finding){finding.seed, result->verdict, result->message ?: "",
                                &round->setups[i], NULL};
    }
    size_t earlier = campaign->totals.of[finding.verdict]++;
    if (finding.verdict == VERDICT_PASS)
        return true;
    if (finding.verdict == VERDICT_SKIP || earlier >= SHRUNK_FAILURES)
        return campaign->on_finding(campaign->context, &finding, error);
    campaign->on_progress(campaign->context,
                          round->first_seed - campaign->first_seed + round->count, true);
    return report_shrunk(round, finding, &round->cases[index], error);
}

static void note_result(void *context, size_t index) {
    const Round *round = context;
    const Campaign *campaign = round->campaign;
    size_t done = (round->setups_done * round->count + index + 1) / round->setup_count;
    campaign->on_progress(campaign->context, round->first_seed - campaign->first_seed + done,
                          false);
}

static bool run_round(Round *round, Error *error) {
    bool ok = fill_round(round, error);
    for (unsigned i = 0; ok && i < round->setup_count; i++) {
        round->setups_done = i;
        Run run = round->campaign->run;
        run.options = round->setups[i];
        run.on_result = note_result;
        run.context = round;
        ok = run_cases(&run, round->cases, round->count, error);
        round->results[i] = run.results;
    }
    for (size_t i = 0; i < round->count; i++) {
        ok = ok && settle(round, i, error);
        case_free(&round->cases[i]);
        round->cases[i] = (Case){0};
    }
    for (unsigned i = 0; i < MAX_SETUPS; i++) {
        run_free(&(Run){.count = round->count, .results = round->results[i]});
        round->results[i] = NULL;
    }
    return ok;
}

bool campaign_run(Campaign *campaign, Error *error) {
    DeviceInfo target;
    uint32_t width = campaign->run.width;
    if (!ask_target(&campaign->run, &target, error))
        return false;
    if (width && !(target.widths &= width))
        return FAIL(error, STATUS_UNAVAILABLE, "the target has no wave width of %u", width);
    Round *round = calloc(1, sizeof *round);
    if (!round)
        return FAIL_NO_MEMORY(error);
    round->campaign = campaign;
    round->recipe.target = target;
    choose_setups(round);
    bool ok = true;
    for (uint64_t done = 0; ok && done < campaign->count; done += round->count) {
        round->first_seed = campaign->first_seed + done;
        round->count = MIN(campaign->count - done, ROUND);
        ok = run_round(round, error);
    }
    free(round);
    return ok;
}
