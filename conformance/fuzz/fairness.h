// Whether a scene has one right outcome, so that a target which gives another is at fault.
#ifndef CONFORMANCE_FUZZ_FAIRNESS_H
#define CONFORMANCE_FUZZ_FAIRNESS_H

#include "conformance/fuzz/scene.h"

// Watches a run of a scene that states its wave width and local memory.
// Fails, saying why, if the scene does not assemble, faults, passes
// its limit or races. If `portable`, it also fails if the outcome may rest on the order of atomics,
// a NaN's bits or local memory's first contents. It errs toward failing: fences order nothing here.
bool check_fairness(const Scene *scene, bool portable, Error *error);

#endif
