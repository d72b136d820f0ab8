// What the engine runs: steps, each a handler with its operands worked out beforehand.
#ifndef EMU_STEP_H
#define EMU_STEP_H

#include "decode/lower/program.h"

typedef struct Step Step;
typedef struct Team Team;

// Runs a step, and usually those after it by tail calls. Returns the step to go on with, or NULL
// when the team has stopped.
typedef Step *Handler(Step *step, Team *team);

// Gives one of the handlers that an instruction has for operands of different shapes, or NULL.
typedef Handler *Picker(unsigned variant);

enum {
    STEP_KEEPS_OLD = 1 << 0, // inactive lanes must keep their value of the result
    STEP_CANONICAL = 1 << 1, // a NaN result must be the canonical one
    STEP_STEERS = 1 << 2,    // the result is worth keeping as a pattern
    STEP_BORROWS = 1 << 3,   // a load whose memory stays as it is while the result is in use
    STEP_HIDDEN = 1 << 4,    // a branch that the kernel did not write
    STEP_HAS_ELSE = 1 << 5,
    STEP_YIELDS = 1 << 6, // an endloop at which the next wave gets its turn
    STEP_COMMUTES = 1 << 7,
    // A comparison whose next step is a branch that does nothing if all lanes give this answer.
    STEP_PASSES_IF_TRUE = 1 << 8,
    STEP_PASSES_IF_FALSE = 1 << 9,
    STEP_FEEDS_NEXT = 1 << 10, // the next step alone reads the result, and the two may run as one
    STEP_STREAMS = 1 << 11,    // a store whose bytes would leave the caches before they are read
};

// An index into a team's predicates, and what to xor that with.
typedef struct {
    uint8_t index;
    int8_t flip;
} PredicateRead;

// Offsets are bytes from the start of the team, and jumps are steps from this one.
struct Step {
    Handler *run;
    union {
        Picker *pick;
        Handler *rows; // of a collective: the rest of `run`
        struct {
            uint32_t address, stride; // of a device access's last run, to guess the next
        } history;
    };
    union {
        struct {
            union {
                uint32_t sources[MAX_SOURCES]; // offsets of Registers
                struct {
                    uint32_t first_sources[4];
                    struct Memo *last_memo; // of a step that has room for it
                };
            };
            uint32_t result; // the same, or an index into the predicates
            uint32_t row;    // offset of the result's row
        };
        struct {
            uint32_t cost;  // instructions since the last step that charged for them
            int32_t closer; // where to go when no lane is left
            int32_t target;
            uint32_t parked; // the index of an if among those that enclose it, in its function
            uint32_t frame;  // the same for a loop, a call, and the loop of a break
            uint32_t else_origin;
        } branch;
        struct {
            uint64_t waves, lanes;
        } tally;
    };
    uint32_t origin; // index into the kernel's code
    // mov_imm: the constant. Memory: the region last used. Others: patterns still to be tried.
    uint32_t memo;
    PredicateRead predicate, guard;
    uint16_t flags;
    uint8_t op, source_count : 4, result_count : 4;
};

_Static_assert(sizeof(Step) == 64, "a step fills one cache line");

#endif
