// A reference machine, written to be plainly right: a whole workgroup steps through the code
// together, one thread at a time. For up to 256 threads that is also the emulator's schedule.
#ifndef TESTS_EMU_MODEL_H
#define TESTS_EMU_MODEL_H

#include "tests/emu/harness.h"

// Runs a scene that states its workgroup, wave width, local memory and instruction limit. The
// status is STATUS_BAD_INPUT for a fault, with no message; and STATUS_USAGE when the scene has no
// one right outcome to compare with: it does not assemble, races, or passes its limit.
// `longest` gets the instruction count of the workgroup that ran the most.
//
// The bits of fsin and its kin are not the model's to say, so it has the emulator apply each of
// those alone, in a kernel that does nothing else.
Outcome model_run(const Scene *scene, uint64_t *longest);

// Choices that the specification leaves to a target, each made otherwise than by the emulator.
enum {
    OTHER_ORDER = 1, // workgroups and lanes go backward, and odd waves run ahead to each barrier
    OTHER_NANS = 2,  // each NaN that arithmetic gives has other bits
    OTHER_LOCAL = 4, // local memory starts as noise
    OTHER_CHOICES = OTHER_ORDER | OTHER_NANS | OTHER_LOCAL,
};

// model_run with some of those, for a scene that does not fault. Only its memory is comparable.
Outcome model_run_otherwise(const Scene *scene, unsigned choices);

#endif
