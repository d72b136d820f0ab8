// Cutting a failing scene down, while it goes on failing.
#ifndef CONFORMANCE_FUZZ_SHRINK_H
#define CONFORMANCE_FUZZ_SHRINK_H

#include "conformance/fuzz/scene.h"

typedef struct {
    // Sets *first to the first candidate that is a fair test and fails it, or else to `count`. A
    // candidate may well be unfair: it may not assemble, or fault, race or never end.
    bool (*find_failure)(void *context, const Scene *candidates, size_t count, size_t *first,
                         Error *error);
    void *context;
    size_t batch_size; // how many candidates it likes at once
    unsigned seconds;  // shrinking stops after this long; 0: when nothing more can go
} Judge;

// Takes lines, blocks, guards, threads, workgroups, arguments and memory away. The scene owns its
// text and bytes, has a line feed after each line, and stays a failing one even after an error.
bool shrink(Scene *scene, const Judge *judge, Error *error);

#endif
