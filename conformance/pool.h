// Runs cases in worker processes, so that a target that hangs or crashes fails only one of them.
#ifndef CONFORMANCE_POOL_H
#define CONFORMANCE_POOL_H

#include "conformance/suite.h"
#include "conformance/trial.h"

// Of a case at all of its widths. It passes if it fails at none and passes at one.
typedef struct {
    Verdict verdict;
    uint32_t passed_widths;
    // Clean text on the failure or the last skip, at this width or at none (0). So a pass has a
    // message if some width was skipped, and NULL otherwise.
    char *message;
    uint32_t width;
    double seconds;
} CaseResult;

typedef struct {
    const DeviceKind *target;
    DeviceOptions options;
    uint32_t width; // 0: each that the target has
    unsigned jobs;
    const Entry *entries;
    size_t count;
    double time_limit; // seconds a case
    // Called for each case in order, as soon as it and those before it are done.
    void (*on_result)(void *context, size_t index);
    void *context;

    CaseResult *results; // one for each entry
} Run;

// Forks, so the process must have no other thread. Fails if the target does not open. A signal that
// would end the process is held back until the workers and their files are gone.
bool pool_run(Run *run, Error *error);

// Frees the results, also after a failure.
void run_free(Run *run);

#endif
