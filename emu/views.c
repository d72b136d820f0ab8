#include "emu/views.h"

#include <string.h>

#include "emu/observer.h"
#include "emu/worker.h"

static Wave view_wave(const Team *team, unsigned lane, const Mask *active) {
    Wave wave = {.index = (team->first_thread + lane) / team->wave_width,
                 .lanes = __builtin_popcountll(wave_bits(&team->present, lane, team->wave_width)),
                 .active = wave_bits(active, lane, team->wave_width),
                 .team = team};
    memcpy(wave.workgroup, team->worker->workgroup_id, sizeof wave.workgroup);
    return wave;
}

bool show_instruction(const Team *team, uint32_t origin, const Mask *lanes) {
    const Plan *plan = team->worker->plan;
    const Observer *observer = plan->launch->observer;
    if (!observer || !observer->instruction)
        return true;
    const Instruction *instruction = &plan->launch->kernel->code.items[origin];
    for (unsigned lane = 0; lane < plan->team_lanes; lane += team->wave_width) {
        Wave wave = view_wave(team, lane, lanes);
        if (wave.active &&
            !observer->instruction(observer->context, &wave, instruction, &team->worker->error))
            return false;
    }
    return true;
}

bool show_finished(const Team *team) {
    const Plan *plan = team->worker->plan;
    const Observer *observer = plan->launch->observer;
    if (!observer->wave_finished)
        return true;
    for (unsigned lane = 0; lane < plan->team_lanes; lane += team->wave_width) {
        Wave wave = view_wave(team, lane, &team->present);
        if (wave.lanes && !observer->wave_finished(observer->context, &wave, &team->worker->error))
            return false;
    }
    return true;
}

static unsigned first_team_lane(const Wave *wave) {
    return wave->index * wave->team->wave_width - wave->team->first_thread;
}

uint32_t wave_register(const Wave *wave, unsigned number, unsigned lane) {
    const Team *team = wave->team;
    const Plan *plan = team->worker->plan;
    if (plan->slots[number] == NO_SLOT)
        return plan->launch->arguments[number];
    const char *value = (const char *)team + register_offset(plan->slots[number]);
    return register_lane(team, (const Register *)value, first_team_lane(wave) + lane);
}

uint64_t wave_predicate(const Wave *wave, unsigned number) {
    Mask holds = wave->team->predicates[number] & wave->team->present;
    return wave_bits(&holds, first_team_lane(wave), wave->team->wave_width);
}
