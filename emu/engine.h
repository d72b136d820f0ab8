// The engine: the handlers of emu/vector, as built for one vector extension.
#ifndef EMU_ENGINE_H
#define EMU_ENGINE_H

#include "emu/emu.h"
#include "emu/step.h"

typedef struct Worker Worker;

typedef struct {
    unsigned wave_width; // set before building: the handlers are chosen for it

    Handler *run[OP_COUNT]; // NULL for what is expanded, and what does nothing
    Handler *rows[OP_COUNT];
    Picker *pick[OP_COUNT];
    Handler *watched[OP_COUNT]; // replaces `run`, if set, for statistics and observers

    Handler *plain_endloop;  // of a loop with no continue, at which waves take no turns
    Handler *plain_halt;     // of all the live lanes, with no barrier that it could come after
    Handler *bounce;         // returns, so that tail calls never nest deep in a debug build
    Handler *charge;         // counts the instructions that fall through to a call target
    Handler *leave_function; // where a function's last lane goes
    Handler *pass_turn;      // follows the last device atomic
    Handler *observe;
    Handler *tally;

    bool (*has_pair)(Op first, Op second);

    // Runs `count` workgroups from index `first`, until one fails.
    bool (*run_workgroups)(Worker *worker, uint64_t first, uint64_t count);
    unsigned vector_lanes;
} Engine;

void build_engine_baseline(Engine *engine);
void build_engine_avx2(Engine *engine);
void build_engine_avx512(Engine *engine);

#endif
