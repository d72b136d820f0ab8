// Runs workgroups: their teams in order, each until it stops, and again after every barrier.
#include "emu/barrier.h"
#include "emu/vector/handler.h"
#include "emu/views.h"

INLINE void start_team(const Worker *worker, const Plan *plan, Team *team) {
    for (size_t i = 0; i < plan->resets.count; i++)
        set_shaped(team_register(team, plan->resets.items[i].offset), plan->resets.items[i].value,
                   SHAPE_UNIFORM);
    Register *ids = team_register(team, plan->workgroup_id_offset);
    UNROLLED for (unsigned axis = 0; axis < 3; axis++) {
        set_shaped(&ids[axis], worker->workgroup_id[axis], SHAPE_UNIFORM);
    }
    if (plan->clears_predicates)
        memset(team->predicates, 0, PREDICATE_COUNT * sizeof(Mask));
    // Most workgroups end as they began.
    if (any_lane((team->active & team->alive) ^ team->present)) {
        team->alive = team->needed = team->present;
        set_active(team, team->present);
    }
    team->parked = team->parked_bottom;
    team->frames = team->frames_bottom;
    team->last_halt.depth = 0;
    team->resume = worker->steps;
    team->state = TEAM_READY;
}

INLINE void run_team(Team *team, int64_t *budget) {
    team->budget = *budget;
    for (Step *step = team->resume; step;)
        step = step->run(step, team);
    *budget = team->budget;
}

// Gives the ready teams turns until none is ready. Returns the state of the workgroup as a whole.
INLINE TeamState run_to_barrier(Worker *worker, int64_t *budget) {
    TeamState state = TEAM_FINISHED;
    Team **teams = worker->teams;
    for (unsigned count = worker->plan->team_count; count; teams = worker->ready) {
        unsigned still_ready = 0;
        for (unsigned i = 0; i < count; i++) {
            Team *team = teams[i];
            if (team->state == TEAM_READY)
                run_team(team, budget);
            if (team->state == TEAM_FAILED)
                return TEAM_FAILED;
            if (team->state == TEAM_READY)
                worker->ready[still_ready++] = team;
            else if (team->state == TEAM_AT_BARRIER)
                state = TEAM_AT_BARRIER;
        }
        count = still_ready;
    }
    return state;
}

NOINLINE static bool run_teams(Worker *worker, int64_t *budget) {
    const Plan *plan = worker->plan;
    for (unsigned i = 0; i < plan->team_count; i++)
        start_team(worker, plan, worker->teams[i]);
    for (TeamState state; (state = run_to_barrier(worker, budget)) != TEAM_FINISHED;)
        if (state == TEAM_FAILED || !release_barrier(worker))
            return false;
    for (unsigned i = 0; plan->launch->observer && i < plan->team_count; i++)
        if (!show_finished(worker->teams[i]))
            return false;
    return true;
}

// A team that is the whole workgroup stops only when it is over.
INLINE bool run_only_team(Worker *worker, const Plan *plan, Team *team, int64_t *budget) {
    start_team(worker, plan, team);
    run_team(team, budget);
    return team->state == TEAM_FINISHED;
}

static bool run_workgroups(Worker *worker, uint64_t first, uint64_t count) {
    const Plan *plan = worker->plan;
    const uint32_t *grid = plan->launch->grid;
    uint32_t *id = worker->workgroup_id;
    id[0] = (uint32_t)first % grid[0];
    id[1] = (uint32_t)first / grid[0] % grid[1];
    id[2] = (uint32_t)first / grid[0] / grid[1];
    uint64_t limit = plan->launch->max_instructions;
    uint64_t first_grant = limit && limit < POLL_INTERVAL ? limit : POLL_INTERVAL;
    bool is_one_team = plan->team_count == 1 && !plan->launch->observer;
    Team *team = worker->teams[0];

    uint64_t index = first, end = first + count;
    for (; index < end; index++) {
        worker->workgroup = index;
        if (worker->local_dirty) {
            memset(worker->local.bytes, 0, worker->local_dirty);
            worker->local_dirty = 0;
        }
        worker->ledger.teams_past_atomics = 0;
        worker->granted = first_grant;
        int64_t budget = (int64_t)first_grant;
        if (is_cancelled(worker) || !(is_one_team ? run_only_team(worker, plan, team, &budget)
                                                  : run_teams(worker, &budget)))
            break;
        worker->instructions += worker->granted - (uint64_t)budget;
        for (unsigned axis = 0; axis < 3 && unlikely(++id[axis] == grid[axis]); axis++)
            id[axis] = 0;
    }
    vec_finish();
    return index == end;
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
