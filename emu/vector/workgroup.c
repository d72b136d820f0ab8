// Runs workgroups: their teams in order, each until it stops, and again after every barrier.
#include "emu/barrier.h"
#include "emu/vector/handler.h"
#include "emu/views.h"

INLINE void start_team(const Worker *worker, Team *team) {
    const Plan *plan = worker->plan;
    for (size_t i = 0; i < plan->resets.count; i++)
        set_shaped(team_register(team, plan->resets.items[i].offset), plan->resets.items[i].value,
                   SHAPE_UNIFORM);
    UNROLLED for (unsigned axis = 0; axis < 3; axis++) {
        unsigned slot = plan->slots[FIRST_SPECIAL + SR_workgroup_id_x + axis];
        if (slot != NO_SLOT)
            set_shaped(team_register(team, register_offset(slot)), worker->workgroup_id[axis],
                       SHAPE_UNIFORM);
    }
    UNROLLED for (unsigned number = 0; number < PREDICATE_COUNT; number++) {
        team->predicates[number] = (Mask){0};
    }
    team->alive = team->needed = team->present;
    set_active(team, team->present);
    team->parked = team->parked_bottom;
    team->frames = team->frames_bottom;
    team->last_halt.depth = 0;
    team->resume = worker->steps;
    team->state = TEAM_READY;
}

// Gives each ready team a turn. Returns the state of the workgroup as a whole.
INLINE TeamState run_round(Worker *worker, int64_t *budget) {
    TeamState state = TEAM_FINISHED;
    for (unsigned i = 0; i < worker->plan->team_count; i++) {
        Team *team = worker->teams[i];
        if (team->state == TEAM_READY) {
            team->budget = *budget;
            for (Step *step = team->resume; step;)
                step = step->run(step, team);
            *budget = team->budget;
        }
        if (team->state == TEAM_FAILED)
            return TEAM_FAILED;
        state = team->state < state ? team->state : state;
    }
    return state;
}

INLINE bool run_workgroup(Worker *worker) {
    const Plan *plan = worker->plan;
    if (worker->local_dirty) {
        memset(worker->local, 0, worker->local_dirty);
        worker->local_dirty = 0;
    }
    worker->ledger.teams_past_atomics = 0;
    for (unsigned i = 0; i < plan->team_count; i++)
        start_team(worker, worker->teams[i]);
    uint64_t limit = plan->launch->max_instructions;
    worker->granted = limit && limit < POLL_INTERVAL ? limit : POLL_INTERVAL;
    int64_t budget = (int64_t)worker->granted;

    for (TeamState state; (state = run_round(worker, &budget)) != TEAM_FINISHED;)
        if (state == TEAM_FAILED || (state == TEAM_AT_BARRIER && !release_barrier(worker)))
            return false;
    worker->instructions += worker->granted - (uint64_t)budget;
    for (unsigned i = 0; plan->launch->observer && i < plan->team_count; i++)
        if (!show_finished(worker->teams[i]))
            return false;
    return true;
}

static bool run_workgroups(Worker *worker, uint64_t first, uint64_t count) {
    const uint32_t *grid = worker->plan->launch->grid;
    uint32_t *id = worker->workgroup_id;
    id[0] = (uint32_t)first % grid[0];
    id[1] = (uint32_t)first / grid[0] % grid[1];
    id[2] = (uint32_t)first / grid[0] / grid[1];
    bool ok = true;
    for (uint64_t index = first; ok && index < first + count; index++) {
        worker->workgroup = index;
        ok = !is_cancelled(worker) && run_workgroup(worker);
        for (unsigned axis = 0; axis < 3 && ++id[axis] == grid[axis]; axis++)
            id[axis] = 0;
    }
    vec_finish();
    return ok;
}

void OWN_NAME(build_engine)(Engine *engine) {
    add_arithmetic(engine);
    add_atomics(engine);
    add_collectives(engine);
    add_control(engine);
    add_loads(engine);
    add_pairs(engine);
    add_stores(engine);
    add_select(engine);
    engine->run_workgroups = run_workgroups;
    engine->vector_lanes = VECTOR_LANES;
}
