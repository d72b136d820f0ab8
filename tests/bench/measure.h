// Times one workload on each chosen implementation, and checks every result.
#ifndef TESTS_BENCH_MEASURE_H
#define TESTS_BENCH_MEASURE_H

#include "tests/bench/opencl.h"
#include "tests/bench/workloads.h"

typedef enum {
    COLUMN_C,
    COLUMN_EMU,
    COLUMN_ONE_THREAD,
    COLUMN_BASELINE,
    COLUMN_AVX2,
    COLUMN_AVX512,
    COLUMN_POCL, // the peers, in the order of PeerKind
    COLUMN_INTEL,
    COLUMN_OCLGRIND,
    COLUMN_COUNT
} Column;

extern const char *const column_names[COLUMN_COUNT];

typedef struct {
    bool columns[COLUMN_COUNT];
    Peer *peers[COLUMN_COUNT];
    unsigned threads, repetitions;
    double scale;
} Plan;

// Gets a column ready, or says why this machine cannot run it.
bool plan_open_column(Plan *plan, Column column, Error *error);

// Fills the best time of each of the plan's columns, in milliseconds. One that fails or gives a
// wrong result is reported on stderr and gets NaN, and the answer is then false.
bool measure(const Plan *plan, const Workload *workload, double times[COLUMN_COUNT]);

#endif
