// One case at one wave width on one device: laying it out as a launch, running it, and comparing.
//
//     Trial trial = {.test = &test, .width = 32};
//     trials_prepare(&device, &trial, 1);
//     trial_run(&device, &trial);
//     Verdict verdict = trial_judge(&device, &trial, &why);
//     trial_free(&device, &trial);
//
// To compare two devices, run a trial on the first, call trial_record, and judge one on the second.
#ifndef CONFORMANCE_TRIAL_H
#define CONFORMANCE_TRIAL_H

#include "conformance/case.h"

typedef enum { VERDICT_PASS, VERDICT_FAIL, VERDICT_SKIP, VERDICT_COUNT } Verdict;

// Set the first two and zero the rest. It must not move once it is prepared.
typedef struct {
    const Case *test;
    uint32_t width;

    Ending ending;
    Error error;   // for any ending but ENDING_FINISHED
    bool is_ready; // prepared, and not yet run
    Module module;
    DeviceProgram program;
    DeviceLaunch launch; // after the run, its buffers and flat space hold the results
} Trial;

// Makes the modules and has the device compile them as one batch. A trial that cannot run gets its
// ending here, and trial_run then leaves it alone.
void trials_prepare(Device *device, Trial *trials, size_t count);

void trial_run(Device *device, Trial *trial);

// Compares the outcome with what the case expects. `why` explains a failure or a skip.
Verdict trial_judge(const Device *device, const Trial *trial, Error *why);

// Makes `test`, the trial's own case, hold at this width alone and expect this outcome. Fails if
// the trial was unsupported or broken.
bool trial_record(const Trial *trial, Case *test, Error *error);

void trial_free(Device *device, Trial *trial);

#endif
