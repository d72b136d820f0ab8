#include "tests/bench/measure.h"

#include <err.h>
#include <limits.h>
#include <math.h>
#include <stdio.h>

#include "emu/emu.h"
#include "tests/bench/clock.h"

#define OCLGRIND_SCALE (1.0 / 64)

const char *const column_names[COLUMN_COUNT] = {"c",      "emu",  "one",   "baseline", "avx2",
                                                "avx512", "pocl", "intel", "oclgrind"};

static const Vectors column_vectors[COLUMN_COUNT] = {
    [COLUMN_BASELINE] = VECTORS_BASELINE,
    [COLUMN_AVX2] = VECTORS_AVX2,
    [COLUMN_AVX512] = VECTORS_AVX512,
};

typedef struct {
    const Plan *plan;
    const Workload *workload;
    const Module *module;
    Job job;
} Trial;

bool plan_open_column(Plan *plan, Column column, Error *error) {
    if (column >= COLUMN_POCL) {
        plan->peers[column] = peer_open((PeerKind)(column - COLUMN_POCL), plan->threads, error);
        return plan->peers[column] != NULL;
    }
    return emu_has_vectors(column_vectors[column]) ||
           FAIL(error, STATUS_UNAVAILABLE, "this CPU lacks it");
}

static bool emulate(const Trial *trial, Column column, Error *error) {
    const Job *job = &trial->job;
    const Kernel *kernel = trial->module->kernels.items;
    Region regions[MAX_ARGUMENTS];
    Launch launch = {
        .module = trial->module,
        .kernel = kernel,
        .grid = {job->grid[0], job->grid[1], 1},
        .regions = regions,
        .max_instructions = DEFAULT_MAX_INSTRUCTIONS,
        .threads = column == COLUMN_ONE_THREAD ? 1 : trial->plan->threads,
        .vectors = column_vectors[column],
    };
    const uint64_t gap = 4096;
    uint64_t address = gap;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        if (!job->sizes[i]) {
            launch.arguments[i] = job->arguments[i].u32;
            continue;
        }
        launch.arguments[i] = (uint32_t)address;
        regions[launch.region_count++] = (Region){kernel->parameters.items[i].name, address,
                                                  job->sizes[i], job->arguments[i].buffer};
        address += (job->sizes[i] / gap + 2) * gap;
    }
    return emu_run(&launch, error);
}

static double time_once(const Trial *trial, Column column) {
    const Job *job = &trial->job;
    Type type = trial->module->kernels.items->parameters.items[job->output].type;
    Error error;
    bool ran = true;
    job_clear_output(job);
    double start = now_ms();
    if (column == COLUMN_C)
        trial->workload->plain(job->arguments);
    else if (trial->plan->peers[column])
        peer_run(trial->plan->peers[column]);
    else
        ran = emulate(trial, column, &error);
    double time = now_ms() - start;
    if (ran && job_check_output(job, type, trial->workload->tolerance, &error))
        return time;
    warnx("%s, %s: %s", trial->workload->name, column_names[column], error.message);
    return NAN;
}

// Times Oclgrind at its reduced size, or all the others. Gives the number of items at that size.
static double time_columns(Trial trial, bool reduced, double *times) {
    const Plan *plan = trial.plan;
    Column first = reduced ? COLUMN_OCLGRIND : COLUMN_C;
    Column last = reduced ? COLUMN_OCLGRIND : COLUMN_INTEL;
    trial.workload->prepare(&trial.job, reduced ? plan->scale * OCLGRIND_SCALE : plan->scale);
    job_clear_output(&trial.job);
    trial.workload->plain(trial.job.arguments);
    job_expect_output(&trial.job);

    for (Column column = first; column <= last; column++) {
        Peer *peer = plan->peers[column];
        if (peer)
            peer_load(peer, trial.workload->name, &trial.job,
                      trial.module->kernels.items->workgroup);
        if (peer && !reduced)
            peer_run(peer); // it finishes compiling a kernel at the first launch
    }
    unsigned repetitions = reduced ? 1 : plan->repetitions;
    for (unsigned repetition = 0; repetition < repetitions; repetition++)
        for (Column column = first; column <= last; column++)
            if (plan->columns[column] && !isnan(times[column])) {
                double time = time_once(&trial, column);
                times[column] = time > times[column] ? times[column] : time; // NaN wins
            }
    for (Column column = first; column <= last; column++)
        if (plan->peers[column])
            peer_unload(plan->peers[column]);
    job_free(&trial.job);
    return trial.job.items;
}

bool measure(const Plan *plan, const Workload *workload, double times[COLUMN_COUNT]) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/%s.wave", workload->folder, workload->name);
    Module module;
    Error error;
    if (!module_load(path, &module, &error))
        errx(error.status, "%s", error.message);

    for (Column column = 0; column < COLUMN_COUNT; column++)
        times[column] = INFINITY;
    Trial trial = {.plan = plan, .workload = workload, .module = &module};
    double items = time_columns(trial, false, times);
    if (plan->columns[COLUMN_OCLGRIND]) {
        double fewer = time_columns(trial, true, times);
        times[COLUMN_OCLGRIND] *= items / fewer;
    }
    module_free(&module);

    for (Column column = 0; column < COLUMN_COUNT; column++)
        if (isnan(times[column]))
            return false;
    return true;
}
