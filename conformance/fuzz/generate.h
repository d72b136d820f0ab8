// Seeded kernels that end and have one right outcome, each with a launch and its memory.
#ifndef CONFORMANCE_FUZZ_GENERATE_H
#define CONFORMANCE_FUZZ_GENERATE_H

#include "conformance/fuzz/scene.h"
#include "runtime/device.h"

enum { GENERATED_FRAGMENTS = 4 }; // of each kind

typedef struct {
    // Kernels keep to what it offers. Unless it is the emulator, they also depend on nothing that
    // the specification leaves open.
    DeviceInfo target;
    // For the emulator: memory is scattered over regions, and some kernels are careless. Otherwise
    // there is one region, of whole words at address 0.
    bool unruly;
} Recipe;

typedef struct {
    Scene scene; // the caller frees it
    // Some accesses and barriers were left unsafe, so it may fault, or race after all.
    bool careless;
    // If not 0, this argument is the length of an idle loop. It changes only the counts.
    unsigned delay_argument;
} Generated;

// A recipe and a seed give the same bytes on every host.
bool generate(const Recipe *recipe, uint64_t seed, Generated *result, Error *error);

// Makes a run of a kernel with an idle loop last until the emulator starts its other threads.
void prolong(Scene *scene, unsigned delay_argument);

#endif
