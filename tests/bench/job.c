#include "tests/bench/job.h"

#include <err.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void *allocate(size_t size) {
    void *bytes;
    if (posix_memalign(&bytes, (size_t)getpagesize(), size))
        errx(STATUS_USAGE, "out of memory");
    madvise(bytes, size, MADV_HUGEPAGE); // a refusal holds for every implementation alike
    return bytes;
}

void *job_input(Job *job, size_t count, size_t item_size) {
    job->sizes[job->count] = count * item_size;
    return job->arguments[job->count++].buffer = allocate(count * item_size);
}

void job_output(Job *job, size_t count, size_t item_size) {
    job->output = job->count;
    job_input(job, count, item_size);
}

void job_number(Job *job, Argument number) {
    job->arguments[job->count++] = number;
}

uint32_t job_random(Job *job, uint32_t bound) {
    job->random = job->random * UINT64_C(6364136223846793005) + UINT64_C(1442695040888963407);
    return (uint32_t)((job->random >> 32) * bound >> 32);
}

void job_clear_output(const Job *job) {
    memset(job->arguments[job->output].buffer, 0, job->sizes[job->output]);
}

void job_expect_output(Job *job) {
    size_t size = job->sizes[job->output];
    job->expected = memcpy(allocate(size), job->arguments[job->output].buffer, size);
}

static double element(const void *bytes, Type type, size_t index) {
    if (type == TYPE_F32)
        return ((const float *)bytes)[index];
    if (type == TYPE_U32)
        return ((const uint32_t *)bytes)[index];
    // An f16's fields, moved to an f32's places, lack only the difference of the exponents' biases.
    uint32_t half = ((const uint16_t *)bytes)[index];
    return (Argument){.u32 = (half & 0x8000) << 16 | (half & 0x7fff) << 13}.f32 * 0x1p112;
}

bool job_check_output(const Job *job, Type type, double tolerance, Error *error) {
    const void *output = job->arguments[job->output].buffer;
    if (memcmp(output, job->expected, job->sizes[job->output]) == 0)
        return true;

    size_t count = job->sizes[job->output] / isa_types[type].bytes;
    double largest = 0;
    for (size_t i = 0; i < count; i++) {
        double magnitude = fabs(element(job->expected, type, i));
        largest = magnitude > largest ? magnitude : largest;
    }
    for (size_t i = 0; i < count; i++) {
        double got = element(output, type, i), expected = element(job->expected, type, i);
        if (!(fabs(got - expected) <= tolerance * largest))
            return FAIL(error, STATUS_BAD_INPUT, "element %zu is %.10g, and plain C gives %.10g", i,
                        got, expected);
    }
    return tolerance > 0 || FAIL(error, STATUS_BAD_INPUT, "a zero has the wrong sign");
}

void job_free(Job *job) {
    for (unsigned i = 0; i < job->count; i++)
        if (job->sizes[i])
            free(job->arguments[i].buffer);
    free(job->expected);
}
