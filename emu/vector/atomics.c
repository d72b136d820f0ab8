// Atomics, lane by lane in order. emu/ledger.h says how those on device memory stay in order.
#include "spec/atomics.h"

#include "emu/vector/access.h"

typedef struct {
    Access access;
    Row values, seconds;
    char *results; // NULL if nothing is returned
} Atomics;

INLINE uint32_t *word_at(const Atomics *atomics, size_t block, size_t lane) {
    return (uint32_t *)(atomics->access.origin + row_block(atomics->access.offsets, block)[lane]);
}

INLINE bool is_one_word(const Atomics *atomics) {
    return atomics->access.bytes.high - atomics->access.bytes.low == sizeof(uint32_t);
}

// One block's operands. `value` is the first of `values`.
typedef struct {
    const uint32_t *values, *seconds;
    uint32_t value;
    uint32_t *results;
} Operands;

typedef enum { RETURNS, VARYING_VALUE, UNIFORM_VALUE } Usage;

INLINE uint32_t apply_lane(Operands operands, Op op, Usage usage, size_t lane, uint32_t old) {
    uint32_t word =
        atomic_result(op, old, usage == UNIFORM_VALUE ? operands.value : operands.values[lane],
                      op == OP_atomic_cas ? operands.seconds[lane] : 0);
    if (usage == RETURNS)
        operands.results[lane] = old;
    return word;
}

INLINE void apply_at(uintptr_t address, Operands operands, Op op, Usage usage, size_t lane) {
    *(uint32_t *)address = apply_lane(operands, op, usage, lane, *(uint32_t *)address);
}

INLINE void apply_directly(const Team *team, Atomics atomics, Op op, Usage usage) {
    bool one_word = is_one_word(&atomics);
    uintptr_t origin = atomics.access.origin;
    FOR_EACH_BIT (block, team->span.active_blocks) {
        const uint32_t *offsets = row_block(atomics.access.offsets, block);
        Operands operands = {row_block(atomics.values, block), row_block(atomics.seconds, block),
                             row_block(atomics.values, block)[0],
                             usage == RETURNS ? block_of(atomics.results, block) : NULL};
        uint32_t active = team->active[block];
        if (one_word) {
            uint32_t *shared = word_at(&atomics, block, __builtin_ctz(active)), word = *shared;
            if (usage != RETURNS && op != OP_atomic_cas && active == UINT32_MAX)
                word = atomic_fold(op, word, operands.values, BLOCK_LANES);
            else
                FOR_EACH_BIT (lane, active)
                    word = apply_lane(operands, op, usage, lane, word);
            *shared = word;
        } else if (active == UINT32_MAX) {
            FOR_EACH_OFFSET(lane, offset, offsets,
                            apply_at(origin + offset, operands, op, usage, lane));
        } else {
            FOR_EACH_BIT (lane, active)
                apply_at(origin + offsets[lane], operands, op, usage, lane);
        }
    }
}

NOINLINE static void defer(const Team *team, const Atomics *atomics, Op op, Route route) {
    Ledger *ledger = &team->worker->ledger;
    FOR_EACH_BIT (block, team->span.active_blocks) {
        const uint32_t *values = row_block(atomics->values, block);
        if (route == ROUTE_ENTRIES && is_one_word(atomics) && team->active[block] == UINT32_MAX) {
            ledger_append(ledger, op, word_at(atomics, block, 0), values, BLOCK_LANES);
            continue;
        }
        FOR_EACH_BIT (lane, team->active[block]) {
            if (route == ROUTE_SHARED)
                apply_shared(op, word_at(atomics, block, lane), values[lane]);
            else
                ledger_append(ledger, op, word_at(atomics, block, lane), values + lane, 1);
        }
    }
}

// All that does not depend on the operation. False if the step is over; *next is then its result.
NOINLINE static bool prepare_atomics(Step *step, Team *team, bool is_local, Op op, Atomics *atomics,
                                     Step **next) {
    ready_results(step, team);
    atomics->values = spelled_source(step, team, SOURCE_VALUE);
    atomics->seconds = spelled_source(step, team, step->source_count - 1);
    if (unlikely(!locate(step, team, is_local, sizeof(uint32_t), &atomics->access))) {
        *next = access_lane_by_lane(step, team);
        return false;
    }
    atomics->results = step->result_count ? result_row(step, team, 0) : NULL;
    if (atomics->results)
        set_varying(result(step, team, 0), atomics->results);
    if (is_local) {
        note_local_write(team, atomics->access.bytes.high);
        return true;
    }
    uintptr_t shift;
    Route route = ledger_route(team->worker, atomics->access.bytes, needs_turn(step), &shift);
    atomics->access.origin += shift;
    if (route != ROUTE_ENTRIES)
        prefetch_scattered(team, &atomics->access);
    if (route == ROUTE_SHARED || route == ROUTE_ENTRIES)
        defer(team, atomics, op, route);
    *next = route == ROUTE_CANCELLED ? stop_team(team, TEAM_FAILED) : step + 1;
    return route == ROUTE_DIRECT;
}

INLINE Step *run_atomic(Step *step, Team *team, Op op) {
    Atomics atomics;
    Step *next;
    if (!prepare_atomics(step, team, step->op != op, op, &atomics, &next))
        return next;
    if (atomics.results)
        apply_directly(team, atomics, op, RETURNS);
    else if (atomics.values.block_mask == SHAPE_UNIFORM)
        apply_directly(team, atomics, op, UNIFORM_VALUE);
    else
        apply_directly(team, atomics, op, VARYING_VALUE);
    return step + 1;
}

#define DEFINE(name, ...)                                                                          \
    HANDLER(op_atomic_##name) {                                                                    \
        return run_atomic(step, team, OP_atomic_##name);                                           \
    }
ISA_ATOMICS(DEFINE)

void add_atomics(Engine *engine) {
#define ADD(name, ...)                                                                             \
    engine->run[OP_atomic_##name] = engine->run[OP_local_atomic_##name] = op_atomic_##name;
    ISA_ATOMICS(ADD)
}
