// Turning a scene into a case that expects what the emulator gives.
#ifndef CONFORMANCE_FUZZ_RECORD_H
#define CONFORMANCE_FUZZ_RECORD_H

#include "conformance/case.h"
#include "conformance/fuzz/scene.h"

// The scene has one region, of whole words at address 0. The reference is the emulator with
// baseline vectors on one thread. The caller frees the case, also after a failure.
bool record_scene(const Scene *scene, uint64_t seed, bool portable, Case *test, Error *error);

#endif
