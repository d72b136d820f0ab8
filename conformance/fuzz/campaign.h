// Comparing a target with the emulator on the kernels of a range of seeds.
#ifndef CONFORMANCE_FUZZ_CAMPAIGN_H
#define CONFORMANCE_FUZZ_CAMPAIGN_H

#include "conformance/report.h"

// Later failures are only reported: they most often have the same cause.
enum { SHRUNK_FAILURES = 3 };

// A kernel that failed or was skipped.
typedef struct {
    uint64_t seed;
    Verdict verdict;
    const char *message;
    const DeviceOptions *options; // of the run in which it did
    const Case *shrunk;           // or NULL
} Finding;

typedef struct {
    // Its target, options, width, jobs and time limit. For the emulator with neither threads nor
    // vectors chosen, every kernel runs with each kind of vectors, on one thread and on several.
    Run run;
    uint64_t first_seed, count;
    void (*on_progress)(void *context, uint64_t done, bool is_shrinking);
    bool (*on_finding)(void *context, const Finding *finding, Error *error); // in order of seed
    void *context;

    Totals totals;
} Campaign;

// Forks, so the process must have no other thread.
bool campaign_run(Campaign *campaign, Error *error);

#endif
