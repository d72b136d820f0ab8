// Branches, barriers, and the steps that are no instruction.
//
// Lanes that leave the active mask wait in a parked mask or a frame until the construct that they
// left closes. When none is left active, the team jumps to the innermost closer.
#include "emu/barrier.h"
#include "emu/fault.h"
#include "emu/vector/handler.h"
#include "emu/views.h"

// Pays for the instructions since the last charge, and `extra` more.
#define CHARGE(extra)                                                                              \
    do {                                                                                           \
        int64_t needed = (int64_t)step->branch.cost * team->waves + (extra);                       \
        if (unlikely(team->budget < needed))                                                       \
            return renew_budget(step, team, needed);                                               \
        team->budget -= needed;                                                                    \
    } while (0)

INLINE Step *go_on_with(Step *step, Team *team, Mask active) {
    set_active(team, active);
    if (!team->span.active_blocks)
        return step + step->branch.closer;
    NEXT;
}

INLINE Mask lanes_taking(const Step *step, const Team *team) {
    return team->active & read_predicate(team, step->predicate) & read_predicate(team, step->guard);
}

static void count_divergence(const Step *step, Team *team, Mask taken) {
    if (!(step->flags & STEP_HIDDEN))
        team->worker->divergent_branches +=
            count_waves(team, taken) + count_waves(team, team->active ^ taken) - team->waves;
}

INLINE bool has_own_else(const Step *step) {
    return (step->flags & (STEP_HAS_ELSE | STEP_HIDDEN)) == STEP_HAS_ELSE;
}

INLINE Step *run_if(Step *step, Team *team, bool watched) {
    Mask taken = team->active & read_predicate(team, step->predicate), rest = team->active ^ taken;
    if (!any_lane(taken)) {
        // Past the else or the endif, with the same lanes.
        CHARGE(has_own_else(step) ? team->waves : 0);
        if (watched && has_own_else(step) &&
            !show_instruction(team, step->branch.else_origin, &team->active))
            return stop_team(team, TEAM_FAILED);
        return step + step->branch.target;
    }
    CHARGE(0);
    if (any_lane(rest)) {
        team->parked[step->branch.parked] = rest;
        if (watched)
            count_divergence(step, team, taken);
        set_active(team, taken);
    }
    NEXT;
}

HANDLER(op_else) {
    Mask *parked = &team->parked[step->branch.parked];
    Mask others = *parked;
    if (!any_lane(others) && team->span.active_blocks) {
        // Past the endif, with the same lanes.
        CHARGE(step->flags & STEP_HIDDEN ? 0 : team->waves);
        return step + step->branch.target;
    }
    CHARGE(step->flags & STEP_HIDDEN ? 0 : count_waves(team, team->active | others));
    *parked = team->active;
    return go_on_with(step, team, others);
}

HANDLER(op_endif) {
    CHARGE(0);
    Mask parked = team->parked[step->branch.parked];
    if (!any_lane(parked) && team->span.active_blocks)
        NEXT;
    team->parked[step->branch.parked] = (Mask){0};
    return go_on_with(step, team, team->active | parked);
}

INLINE Frame *open_frame(Step *step, Team *team) {
    Frame *frame = &team->frames[step->branch.frame];
    frame->left = frame->continued = (Mask){0};
    frame->site = step;
    frame->iteration = 0;
    return frame;
}

HANDLER(op_loop) {
    CHARGE(0);
    open_frame(step, team);
    NEXT;
}

INLINE Step *run_leave(Step *step, Team *team, Op op, bool watched) {
    CHARGE(0);
    Mask taken = lanes_taking(step, team);
    if (!any_lane(taken))
        NEXT;
    if (watched)
        count_divergence(step, team, taken);
    Frame *frame = &team->frames[step->branch.frame];
    *(op == OP_break ? &frame->left : &frame->continued) |= taken;
    return go_on_with(step, team, team->active ^ taken);
}

NOINLINE HANDLER(op_endloop) {
    Frame *frame = &team->frames[step->branch.frame];
    if (unlikely(any_lane(frame->continued))) {
        Mask again = team->active | frame->continued;
        CHARGE(count_waves(team, again));
        frame->continued = (Mask){0};
        set_active(team, again);
    } else {
        CHARGE(team->waves);
        if (!team->span.active_blocks)
            return go_on_with(step, team, frame->left);
    }
    frame->iteration++;
    if (likely(!(step->flags & STEP_YIELDS)))
        return step + step->branch.target;
    team->resume = step + step->branch.target;
    return NULL;
}

HANDLER(plain_endloop) {
    if (unlikely(!team->span.active_blocks))
        return op_endloop(step, team);
    CHARGE(team->waves);
    team->frames[step->branch.frame].iteration++;
    return step + step->branch.target;
}

HANDLER(op_call) {
    CHARGE(0);
    team->frames = open_frame(step, team) + 1;
    team->parked += step->branch.parked;
    return step + step->branch.target;
}

HANDLER(op_halt) {
    CHARGE(0);
    Mask taken = lanes_taking(step, team);
    if (!any_lane(taken))
        NEXT;
    if (team->worker->plan->compares_barriers)
        record_position(team, step, lowest_lane(taken), &team->last_halt);
    team->alive ^= taken;
    if (!any_lane(team->alive))
        return stop_team(team, TEAM_FINISHED);
    if (!team->worker->plan->launch->observer)
        team->needed = team->alive;
    return go_on_with(step, team, team->active ^ taken);
}

HANDLER(plain_halt) {
    CHARGE(0);
    return stop_team(team, TEAM_FINISHED);
}

HANDLER(op_return) {
    if (team->frames == team->frames_bottom)
        return op_halt(step, team);
    CHARGE(0);
    Mask taken = lanes_taking(step, team);
    team->frames[-1].left |= taken;
    return go_on_with(step, team, team->active ^ taken);
}

// Outside a call the last lane to leave has halted, which ends the team, so this is in one.
HANDLER(leave_function) {
    const Frame *frame = team->frames - 1;
    step = frame->site;
    team->frames -= step->branch.frame + 1;
    team->parked -= step->branch.parked;
    set_active(team, frame->left);
    return step + (team->span.active_blocks ? 1 : step->branch.closer);
}

NOINLINE HANDLER(wait_at_barrier) {
    record_position(team, step, lowest_lane(team->active), &team->barrier);
    team->resume = step + 1;
    return stop_team(team, TEAM_AT_BARRIER);
}

HANDLER(op_barrier) {
    if (unlikely(any_lane(team->active ^ team->alive)))
        return fault_partial_barrier(step, team, lowest_lane(team->active ^ team->alive));
    if (team->worker->plan->compares_barriers)
        return wait_at_barrier(step, team);
    NEXT;
}

HANDLER(bounce) {
    (void)team;
    return step + 1;
}

HANDLER(charge) {
    CHARGE(0);
    NEXT;
}

HANDLER(pass_turn) {
    Worker *worker = team->worker;
    if (++worker->ledger.teams_past_atomics == worker->plan->team_count &&
        !ledger_pass_turn(worker))
        return stop_team(team, TEAM_FAILED);
    NEXT;
}

HANDLER(observe) {
    Mask reached = team->active;
    if (step->op == OP_else)
        reached |= team->parked[step->branch.parked];
    else if (step->op == OP_endloop)
        reached |= team->frames[step->branch.frame].continued;
    return show_instruction(team, step->origin, &reached) ? step + 1 : stop_team(team, TEAM_FAILED);
}

HANDLER(tally) {
    step->tally.waves += team->waves;
    step->tally.lanes += count_lanes(team->active);
    NEXT;
}

// clang-format off
HANDLER(op_if)            { return run_if(step, team, false); }
HANDLER(watched_if)       { return run_if(step, team, true); }
HANDLER(op_break)         { return run_leave(step, team, OP_break, false); }
HANDLER(watched_break)    { return run_leave(step, team, OP_break, true); }
HANDLER(op_continue)      { return run_leave(step, team, OP_continue, false); }
HANDLER(watched_continue) { return run_leave(step, team, OP_continue, true); }
// clang-format on

void add_control(Engine *engine) {
    engine->run[OP_if] = op_if;
    engine->run[OP_else] = op_else;
    engine->run[OP_endif] = op_endif;
    engine->run[OP_loop] = op_loop;
    engine->run[OP_break] = op_break;
    engine->run[OP_continue] = op_continue;
    engine->run[OP_endloop] = op_endloop;
    engine->run[OP_call] = op_call;
    engine->run[OP_return] = op_return;
    engine->run[OP_halt] = op_halt;
    engine->run[OP_barrier] = op_barrier;
    engine->watched[OP_if] = watched_if;
    engine->watched[OP_break] = watched_break;
    engine->watched[OP_continue] = watched_continue;
    engine->plain_endloop = plain_endloop;
    engine->plain_halt = plain_halt;
    engine->bounce = bounce;
    engine->charge = charge;
    engine->leave_function = leave_function;
    engine->pass_turn = pass_turn;
    engine->observe = observe;
    engine->tally = tally;
}
