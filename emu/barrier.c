#include "emu/barrier.h"

#include "emu/fault.h"

#define RULE "; every thread that has not halted must reach the same barrier"

void record_position(const Team *team, const Step *step, unsigned lane, Position *position) {
    Place *place = position->places;
    for (const Frame *frame = team->frames_bottom; frame < team->frames + step->branch.frame;
         frame++)
        *place++ = (Place){frame->site->origin, frame->iteration};
    *place++ = (Place){step->origin, 0};
    position->depth = place - position->places;
    position->lane = lane;
}

static int compare_positions(const Position *a, const Position *b) {
    for (uint32_t i = 0; i < a->depth && i < b->depth; i++) {
        Place x = a->places[i], y = b->places[i];
        if (x.origin != y.origin)
            return x.origin < y.origin ? -1 : 1;
        if (x.iteration != y.iteration)
            return x.iteration < y.iteration ? -1 : 1;
    }
    return 0;
}

static uint32_t final_origin(const Position *position) {
    return position->places[position->depth - 1].origin;
}

Step *fault_partial_barrier(const Step *step, Team *team, unsigned lane) {
    return fault(team, step->origin, lane,
                 "this thread does not reach the barrier that others wait at" RULE);
}

bool release_barrier(Worker *worker) {
    const Team *waiting = NULL;
    for (unsigned i = 0; !waiting; i++)
        if (worker->teams[i]->state == TEAM_AT_BARRIER)
            waiting = worker->teams[i];
    const Kernel *kernel = worker->plan->launch->kernel;
    uint32_t origin = final_origin(&waiting->barrier);
    char place[PLACE_TEXT_SIZE];
    for (unsigned i = 0; i < worker->plan->team_count; i++) {
        Team *team = worker->teams[i];
        if (team->last_halt.depth && compare_positions(&team->last_halt, &waiting->barrier) > 0) {
            format_place(kernel, final_origin(&team->last_halt), place);
            fault(team, origin, team->last_halt.lane,
                  "this thread skips the barrier that others wait at, and halts at %s" RULE, place);
            return false;
        }
        if (team->state != TEAM_AT_BARRIER)
            continue;
        team->state = TEAM_READY;
        if (compare_positions(&team->barrier, &waiting->barrier)) {
            format_place(kernel, final_origin(&team->barrier), place);
            if (final_origin(&team->barrier) == origin)
                fault(team, origin, team->barrier.lane,
                      "this thread reaches the barrier in another call or iteration" RULE);
            else
                fault(team, origin, team->barrier.lane,
                      "this thread waits at another barrier, at %s" RULE, place);
            return false;
        }
    }
    return true;
}
