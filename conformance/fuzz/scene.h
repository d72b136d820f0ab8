// A kernel's text with a launch and its inputs: what the generator makes and the shrinker edits.
#ifndef CONFORMANCE_FUZZ_SCENE_H
#define CONFORMANCE_FUZZ_SCENE_H

#include "conformance/fuzz/text.h"
#include "emu/emu.h"

enum { MAX_REGIONS = 48 };

typedef struct {
    // What stands between `.kernel probe` and `.end`. A bar ends a line, as a newline does.
    const char *text;
    uint32_t grid[3];      // a 0 stands for 1
    uint32_t workgroup[3]; // likewise, unless all are 0
    uint32_t wave_width, local_bytes;
    uint32_t arguments[MAX_REGISTERS];
    uint64_t max_instructions;
    // They end at the first without a size, and hold zeros where they have no bytes.
    Region regions[MAX_REGIONS];
} Scene;

// The whole module, or NULL if memory runs out. The caller frees it.
char *scene_source(const Scene *scene);
bool scene_assemble(const Scene *scene, Module *module, Error *error);
// A launch on the scene's own regions, so a run changes them.
Launch scene_launch(const Scene *scene, const Module *module);

// The copy owns its text, and has bytes in every region. So has a generated scene.
bool scene_copy(const Scene *scene, Scene *copy, Error *error);
void scene_free(Scene *scene);

#endif
