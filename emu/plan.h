// A plan: a launch's kernel, decoded once into steps, and how its threads are cut into teams.
#ifndef EMU_PLAN_H
#define EMU_PLAN_H

#include "decode/lower/liveness.h"
#include "emu/engine.h"

// What it takes for device atomics on several threads to act as if workgroups ran in order.
typedef enum {
    ATOMICS_NONE,
    ATOMICS_COMMUTE,  // all are one integer operation and return nothing: any order will do
    ATOMICS_DEFERRED, // none returns anything: they can be applied later, in order
    ATOMICS_RETURN,   // a workgroup must wait for those before it
} AtomicsKind;

typedef struct {
    uint32_t offset, value;
} FirstValue;

typedef struct {
    uint32_t workgroup[3], threads; // of a workgroup
    uint32_t wave_width, waves;
    uint32_t local_bytes;
    uint64_t workgroups;
} Geometry;

enum { NO_SLOT = UINT16_MAX };

typedef struct {
    const Launch *launch;
    Geometry geometry;
    Engine engine;
    Program program;
    ARRAY(Step) steps;

    uint32_t team_lanes, team_count;
    uint32_t row_bytes;
    uint16_t *slots; // each virtual register's index among a team's Registers, or NO_SLOT
    uint32_t slot_count;
    ARRAY(FirstValue) resets; // the registers to set before each workgroup
    bool clears_predicates;
    uint32_t workgroup_id_offset; // of three registers
    uint32_t parked_count, frame_count;

    bool uses_local;
    bool waves_wait;        // on each other, perhaps, so that they must take turns
    bool compares_barriers; // several teams meet at them
    AtomicsKind atomics;
    Op commuting_op;
} Plan;

// plan_free is needed whether or not this succeeds.
bool make_plan(const Launch *launch, const Geometry *geometry, const Engine *engine, Plan *plan,
               Error *error);
void plan_free(Plan *plan);

// The second half of make_plan.
bool emit_steps(Plan *plan, Error *error);

// Where a team's blocks and rows start.
size_t team_blocks_offset(const Plan *plan);
size_t team_rows_offset(const Plan *plan);

static inline bool is_device_atomic(Op op) {
    return isa_ops[op].form == FORM_DEVICE_ATOMIC || isa_ops[op].form == FORM_DEVICE_CAS;
}

static inline bool returns_value(const Lowered *lowered) {
    return lowered->result_count && !(lowered->flags & LOWERED_UNUSED);
}

#endif
