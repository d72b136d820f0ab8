#include "emu/vector/access.h"

#include "emu/fault.h"
#include "spec/atomics.h"

Spread active_spread(const Team *team, Row values) {
    Vec least = vec_splat(UINT32_MAX), most = {0}, bits = {0};
    FOR_EACH_BIT (block, team->blocks & ~team->ragged) {
        FOR_EACH_VECTOR (lane) {
            Vec value = vec_load(row_block(values, block) + lane);
            least = vec_min_unsigned(least, value);
            most = vec_max_unsigned(most, value);
            bits |= value;
        }
    }
    FOR_EACH_BIT (block, team->ragged) {
        uint32_t active = team->active[block];
        const uint32_t *lanes = row_block(values, block);
        Vec stand_in = vec_splat(lanes[__builtin_ctz(active)]);
        FOR_EACH_VECTOR (lane) {
            Vec value = vec_select_bits(active, lane, vec_load(lanes + lane), stand_in);
            least = vec_min_unsigned(least, value);
            most = vec_max_unsigned(most, value);
            bits |= value;
        }
    }
    UNROLLED for (unsigned distance = VECTOR_LANES / 2; distance; distance /= 2) {
        least = vec_min_unsigned(least, vec_butterfly(least, distance));
        most = vec_max_unsigned(most, vec_butterfly(most, distance));
        bits |= vec_butterfly(bits, distance);
    }
    return (Spread){least[0], most[0], bits[0]};
}

uintptr_t find_extent(Step *step, const Worker *worker, uint64_t address, uint64_t size) {
    step->memo = nearest_region(worker, address);
    return place_in(&worker->regions[step->memo], address, size);
}

static uint32_t source_lane(const Step *step, Team *team, unsigned index, unsigned lane) {
    return index < step->source_count ? register_lane(team, source(step, team, index), lane) : 0;
}

// Does one lane's access, given the values that it stores. Leaves what it loads in their place.
static bool transfer(const Step *step, Team *team, Extent bytes, uint32_t words[4]) {
    const OpInfo *info = &isa_ops[step->op];
    bool is_local = info->unit == UNIT_LOCAL;
    void *memory = (void *)bytes.low;
    if (is_local)
        note_local_write(team, bytes.high);
    if (info->op_class == CLASS_ATOMIC) {
        Op op = is_local ? step->op - OP_local_atomic_add + OP_atomic_add : step->op;
        if (!is_local)
            return ledger_apply(team->worker, op, memory, words, needs_turn(step));
        uint32_t old = *(uint32_t *)memory;
        *(uint32_t *)memory = atomic_result(op, old, words[0], words[1]);
        words[0] = old;
        return true;
    }
    if (!is_local && !admit(team, bytes))
        return false;
    if (is_load(step->op))
        memcpy(words, memory, bytes.high - bytes.low);
    else
        memcpy(memory, words, bytes.high - bytes.low);
    return true;
}

Step *access_lane_by_lane(Step *step, Team *team) {
    const OpInfo *info = &isa_ops[step->op];
    unsigned size = isa_types[info->operands[0].type].bytes;
    const Region local = {.size = team->worker->local_bytes, .bytes = (uint8_t *)team->local};
    for (unsigned i = 0; i < step->result_count; i++)
        move_to_row(team, step->result + i * sizeof(Register));

    for (unsigned lane = 0; lane < TEAM_LANES; lane++) {
        if (!(team->active[lane / BLOCK_LANES] >> lane % BLOCK_LANES & 1))
            continue;
        uint64_t address = (uint64_t)source_lane(step, team, SOURCE_HIGH_WORD, lane) << 32 |
                           source_lane(step, team, SOURCE_ADDRESS, lane);
        uintptr_t host = info->unit == UNIT_LOCAL ? place_in(&local, address, size)
                                                  : find_extent(step, team->worker, address, size);
        if (!host || address % size)
            return fault_access(step, team, lane, address);
        uint32_t words[4];
        for (unsigned i = 0; i < 4; i++)
            words[i] = source_lane(step, team, SOURCE_VALUE + i, lane);
        if (!transfer(step, team, (Extent){host, host + size}, words))
            return stop_team(team, TEAM_FAILED);
        for (unsigned i = 0; i < step->result_count; i++)
            ((uint32_t *)result_row(step, team, i))[lane] = words[i];
    }
    return step + 1;
}
