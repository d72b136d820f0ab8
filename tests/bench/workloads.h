// The benchmark's kernels, with their sizes and inputs.
#ifndef TESTS_BENCH_WORKLOADS_H
#define TESTS_BENCH_WORKLOADS_H

#include "tests/bench/plain.h"

typedef struct {
    const char *name;                        // of the .wave file and of the OpenCL kernel
    const char *folder;                      // of the .wave file, from the root of the source
    void (*prepare)(Job *job, double scale); // the work is about proportional to the scale
    Plain *plain;                            // NULL if this compiler cannot express it
    double tolerance;                        // see job_check_output
} Workload;

extern const Workload workloads[];
extern const size_t workload_count;

#endif
