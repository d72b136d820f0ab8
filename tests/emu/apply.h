// Has the emulator apply one arithmetic instruction to rows of operands, a thread a row.
#ifndef TESTS_EMU_APPLY_H
#define TESTS_EMU_APPLY_H

#include "emu/emu.h"
#include "tests/emu/model_lane.h"

enum { APPLY_WORKGROUP = 64 };

// How an operand reaches its register.
typedef enum {
    PLACE_LANE,      // each thread loads its own
    PLACE_WORKGROUP, // all load that of the workgroup's first row
    PLACE_IMMEDIATE, // that of the first row is in the code
    PLACE_ARGUMENT,  // that of the first row is an argument
    PLACE_COUNT
} Place;

typedef struct {
    Op op;
    Place places[MAX_SOURCES];
    const Sources *rows;
    uint32_t count; // a multiple of APPLY_WORKGROUP
} Application;

// The operands that a thread gets.
Sources applied_sources(const Application *application, uint32_t thread);
void apply(const Application *application, Vectors vectors, uint64_t *results);

#endif
