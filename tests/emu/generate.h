// Seeded kernels that end and have one right outcome, each with a launch and its memory.
#ifndef TESTS_EMU_GENERATE_H
#define TESTS_EMU_GENERATE_H

#include "tests/emu/harness.h"

typedef struct {
    Scene scene;
    // Some accesses and barriers were left unsafe, so it may fault, or race after all.
    bool careless;
    // If not 0, this argument is the length of an idle loop. It changes only the counts.
    unsigned delay_argument;
} Generated;

Generated generate(uint64_t seed);
void generated_free(Generated *generated);

#endif
