// One kernel's work at one size: the arguments and buffers that every implementation is given.
#ifndef TESTS_BENCH_JOB_H
#define TESTS_BENCH_JOB_H

#include "decode/module.h"

typedef union {
    void *buffer;
    uint32_t u32;
    float f32;
} Argument;

enum { MAX_ARGUMENTS = 6 };

typedef struct {
    Argument arguments[MAX_ARGUMENTS];
    size_t sizes[MAX_ARGUMENTS]; // of buffers, in bytes; 0 for a number
    unsigned count;
    unsigned output;  // the argument that is written; it is zero before each run
    uint32_t grid[2]; // in workgroups
    double items;     // what the time should be proportional to
    uint64_t random;
    void *expected;
} Job;

// These append an argument.
void *job_input(Job *job, size_t count, size_t item_size);
void job_output(Job *job, size_t count, size_t item_size);
void job_number(Job *job, Argument number);

// The same sequence in every job, uniform below the bound.
uint32_t job_random(Job *job, uint32_t bound);

void job_clear_output(const Job *job);
// Keeps the present output as the one to compare with.
void job_expect_output(Job *job);
// The tolerance is for floats, as a share of the largest expected magnitude; 0 asks for equal bits.
bool job_check_output(const Job *job, Type type, double tolerance, Error *error);

void job_free(Job *job);

#endif
