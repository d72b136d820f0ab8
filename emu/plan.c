// Decides how a launch runs: its teams, its registers and the treatment of its atomics.
#include "emu/plan.h"

#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "emu/team.h"

// A loop can wait for another wave only by using an atomic's result or passing a fence.
static bool waves_may_wait(const Program *program) {
    unsigned loops = 0;
    bool loop_calls = false, function_polls = false;
    for (size_t i = 0; i < program->code.count; i++) {
        const Lowered *lowered = &program->code.items[i];
        const OpInfo *info = &isa_ops[lowered->op];
        bool polls =
            (info->op_class == CLASS_ATOMIC && returns_value(lowered)) || info->form == FORM_FENCE;
        if (polls && loops)
            return true;
        function_polls |= polls && i >= program->first_entry;
        loop_calls |= lowered->op == OP_call && loops;
        loops += (lowered->op == OP_loop) - (lowered->op == OP_endloop);
    }
    return loop_calls && function_polls;
}

static void form_teams(Plan *plan) {
    const Geometry *geometry = &plan->geometry;
    plan->waves_wait = geometry->waves > 1 && waves_may_wait(&plan->program);
    uint32_t most = plan->waves_wait ? geometry->wave_width : TEAM_LANES;
    plan->team_lanes = geometry->threads < most ? geometry->threads : most;
    plan->team_count = (geometry->threads + most - 1) / most;
    // Collectives work on whole waves.
    uint32_t unit = geometry->wave_width > BLOCK_LANES ? geometry->wave_width : BLOCK_LANES;
    plan->row_bytes = roundup(plan->team_lanes, unit) * 4;
    for (size_t i = 0; i < plan->program.code.count; i++) {
        Op op = plan->program.code.items[i].op;
        plan->compares_barriers |= plan->team_count > 1 && op == OP_barrier;
        plan->uses_local |= touches_local(op);
    }
}

static void classify_atomics(Plan *plan) {
    for (size_t i = 0; i < plan->program.code.count; i++) {
        const Lowered *lowered = &plan->program.code.items[i];
        if (!is_device_atomic(lowered->op))
            continue;
        Op op = lowered->op == OP_atomic_sub ? OP_atomic_add : lowered->op;
        AtomicsKind kind = ATOMICS_COMMUTE;
        if (returns_value(lowered) || op == OP_atomic_cas)
            kind = ATOMICS_RETURN;
        else if (op == OP_atomic_exchange || op == OP_atomic_fadd ||
                 (plan->atomics != ATOMICS_NONE && op != plan->commuting_op))
            kind = ATOMICS_DEFERRED;
        plan->atomics = kind > plan->atomics ? kind : plan->atomics;
        plan->commuting_op = op;
    }
}

// Slots go in order of number, so that the registers of a pair stay neighbours.
static bool assign_slots(Plan *plan, const RegisterSet *needs_first_value) {
    enum { READ = 1, WRITTEN = 2 };
    const Program *program = &plan->program;
    uint16_t *slots = plan->slots = calloc(program->register_count, sizeof *slots);
    if (!slots)
        return false;
    for (size_t i = 0; i < program->code.count; i++) {
        const Lowered *lowered = &program->code.items[i];
        if (is_dead(lowered))
            continue;
        for (unsigned k = 0; k < lowered->source_count; k++)
            slots[lowered->sources[k]] |= READ;
        for (unsigned k = 0; k < lowered->result_count; k++)
            slots[lowered->result + k] |= WRITTEN;
    }
    for (unsigned axis = 0; axis < 3; axis++)
        slots[FIRST_SPECIAL + SR_workgroup_id_x + axis] = READ;
    for (unsigned number = 0; number < program->register_count; number++) {
        unsigned use = number >= FIRST_PREDICATE && number < FIRST_SPECIAL ? 0 : slots[number];
        slots[number] = use ? plan->slot_count++ : NO_SLOT;
        if ((use & WRITTEN) && (set_has(needs_first_value, number) || number >= FIRST_FRAGMENT)) {
            FirstValue reset = {register_offset(slots[number]),
                                number < MAX_REGISTERS ? plan->launch->arguments[number] : 0};
            if (!ARRAY_PUSH(&plan->resets, reset))
                return false;
        }
    }
    plan->workgroup_id_offset = register_offset(slots[FIRST_SPECIAL + SR_workgroup_id_x]);
    for (unsigned number = 0; number < PREDICATE_COUNT; number++)
        plan->clears_predicates |= set_has(needs_first_value, FIRST_PREDICATE + number);
    return true;
}

bool make_plan(const Launch *launch, const Geometry *geometry, const Engine *engine, Plan *plan,
               Error *error) {
    *plan = (Plan){.launch = launch, .geometry = *geometry, .engine = *engine};
    Program *program = &plan->program;
    RegisterSet watched = {0}, at_start = {0};
    if (!lower_kernel(launch->kernel, !launch->stats && !launch->observer, program, error) ||
        !propagate_copies(program, error) || !analyse_liveness(program, &watched, &at_start, error))
        return false;
    // The teams are the schedule, so they are formed before an observer is taken into account.
    form_teams(plan);
    if (launch->observer) {
        for (unsigned number = 0; number < MAX_REGISTERS; number++)
            set_add(&watched, number);
        for (unsigned number = 0; number < PREDICATE_COUNT; number++)
            set_add(&watched, FIRST_PREDICATE + number);
        if (!analyse_liveness(program, &watched, &at_start, error))
            return false;
        set_join(&at_start, &watched);
    }
    classify_atomics(plan);
    return assign_slots(plan, &at_start) ? emit_steps(plan, error) : FAIL_NO_MEMORY(error);
}

void plan_free(Plan *plan) {
    program_free(&plan->program);
    free(plan->steps.items);
    free(plan->slots);
    free(plan->resets.items);
}

size_t team_blocks_offset(const Plan *plan) {
    return roundup((size_t)register_offset(plan->slot_count), BLOCK_BYTES);
}

size_t team_rows_offset(const Plan *plan) {
    return team_blocks_offset(plan) + (size_t)plan->slot_count * BLOCK_BYTES;
}
