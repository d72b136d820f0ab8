// What a job's flags ask for after the run: dumps, --print and --save.
#ifndef TOOLS_LAUNCH_RESULTS_H
#define TOOLS_LAUNCH_RESULTS_H

#include "support/file.h"
#include "tools/launch/job.h"

typedef struct {
    const Request *request;
    const Buffer *buffer; // for --print and --save
    const uint8_t *bytes;
    Type type;
    size_t count;
    Output output; // for --save
} Result;

typedef ARRAY(Result) Results;

// Before the run: checks the names, and that the files can be written. Free the results even after
// a failure.
bool results_plan(Results *results, Job *job, Error *error);

// Prints to stdout in command-line order, and then the statistics, if any. No file is replaced
// until everything has been written.
bool results_deliver(Results *results, const Stats *stats, Error *error);

void results_free(Results *results);

#endif
