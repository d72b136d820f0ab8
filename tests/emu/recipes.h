// The targets that the tests generate kernels for.
#ifndef TESTS_EMU_RECIPES_H
#define TESTS_EMU_RECIPES_H

#include <check.h>

#include "conformance/fuzz/generate.h"

typedef enum {
    FOR_TESTS,    // the emulator, with regions and faults
    FOR_EMULATOR, // as wave-conform fuzz has it
    FOR_FULL,     // another target, with all that the emulator offers
    FOR_LEAST,    // the least that the specification allows, at version 1
    RECIPE_COUNT
} RecipeName;

static inline Recipe recipe_for(RecipeName name) {
    static const DeviceInfo least = {.widths = 8,
                                     .queries = {[QUERY_MAX_REGISTERS] = 64,
                                                 [QUERY_LOCAL_MEMORY_SIZE] = 16384,
                                                 [QUERY_MAX_WORKGROUP_SIZE] = 256,
                                                 [QUERY_DEVICE_MEMORY_SIZE] = 65536,
                                                 [QUERY_MAX_CALL_DEPTH] = 8,
                                                 [QUERY_MIN_DIVERGENCE_DEPTH] = 32},
                                     .wbin_version = 1};
    Recipe recipe = {name == FOR_LEAST ? least : emulator_info(), name == FOR_TESTS};
    recipe.target.is_emulator &= name != FOR_FULL;
    return recipe;
}

static inline Generated must_generate(RecipeName name, uint64_t seed) {
    Recipe recipe = recipe_for(name);
    Generated generated;
    Error error;
    if (!generate(&recipe, seed, &generated, &error))
        ck_abort_msg("%s", error.message);
    return generated;
}

#endif
