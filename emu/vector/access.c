#include "emu/vector/access.h"

#include "emu/fault.h"
#include "spec/atomics.h"

// The least and greatest of the active lanes, and all of them ored.
typedef struct {
    uint32_t least, most, bits;
} Spread;

INLINE Spread active_spread(const Team *team, Row values) {
    Vec least = vec_splat(UINT32_MAX), most = {0}, bits = {0};
    FOR_EACH_BIT (block, team->full) {
        FOR_EACH_VECTOR (lane) {
            Vec value = vec_load(row_block(values, block) + lane);
            least = vec_min_unsigned(least, value);
            most = vec_max_unsigned(most, value);
            bits |= value;
        }
    }
    FOR_EACH_BIT (block, ragged_blocks(team)) {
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

// The region that holds these bytes, or NULL. The step remembers it.
INLINE const Region *find_region(Step *step, const Worker *worker, bool is_local, uint64_t address,
                                 uint64_t size) {
    if (is_local)
        return holds(&worker->local, address, size) ? &worker->local : NULL;
    if (likely(holds(&worker->regions[step->memo], address, size)))
        return &worker->regions[step->memo];
    step->memo = nearest_region(worker, address);
    return holds(&worker->regions[step->memo], address, size) ? &worker->regions[step->memo] : NULL;
}

// Tries the offsets of `spread` on top of `base`.
INLINE bool try_spread(Step *step, Team *team, bool is_local, unsigned size, uint64_t high_word,
                       uint32_t base, Spread spread, Access *access) {
    uint64_t first = (uint64_t)base + spread.least;
    uint64_t length = (uint64_t)(spread.most - spread.least) + size;
    // The origin is worked out from a branch, so that loads need not wait for the spread.
    uint64_t zero = high_word << 32 | base;
    if (unlikely(first > UINT32_MAX)) {
        first -= UINT64_C(1) << 32;
        zero -= UINT64_C(1) << 32;
        __asm__("");
    }
    if (unlikely(((base | spread.bits) & (size - 1)) || first + length > UINT64_C(1) << 32))
        return false;
    const Region *region =
        find_region(step, team->worker, is_local, high_word << 32 | first, length);
    if (unlikely(!region))
        return false;
    access->origin = (uintptr_t)region->bytes + (zero - region->address);
    access->bytes = (Extent){access->origin + spread.least, access->origin + spread.least + length};
    return true;
}

NOINLINE static bool find_high_word(const Step *step, Team *team, uint32_t *word) {
    Spread spread = active_spread(team, spelled_source(step, team, SOURCE_HIGH_WORD));
    *word = spread.least;
    return spread.least == spread.most;
}

bool locate(Step *step, Team *team, bool is_local, unsigned size, Access *access) {
    const Register *address = source(step, team, SOURCE_ADDRESS);
    const Register *high = source(step, team, SOURCE_HIGH_WORD);
    uint32_t high_word = high->base, base = 0;
    if (unlikely(high->shape != SHAPE_UNIFORM) && !find_high_word(step, team, &high_word))
        return false;

    access->pattern = NULL;
    access->offsets = row_of(address);
    if (address->shape >= 0) {
        const Pattern *pattern = access->pattern = shape_pattern(team, address->shape);
        base = address->base;
        access->offsets = (Row){(const char *)pattern->offsets, SIZE_MAX};
        access->covers_team = true;
        if (try_spread(step, team, is_local, size, high_word, base,
                       (Spread){0, pattern->span, pattern->bits}, access)) {
            if (!is_local)
                prefetch_ahead(step, pattern, access->origin);
            return true;
        }
    }
    access->covers_team = false;
    const Pattern *pattern = access->pattern;
    Spread spread = pattern && pattern->team_stride == size
                        ? (Spread){pattern->offsets[lowest_lane(team->active)],
                                   pattern->offsets[highest_lane(team)], pattern->bits}
                        : active_spread(team, access->offsets);
    return try_spread(step, team, is_local, size, high_word, base, spread, access);
}

static uint32_t source_lane(const Step *step, Team *team, unsigned index, unsigned lane) {
    return index < step->source_count ? register_lane(team, source(step, team, index), lane) : 0;
}

// Does one lane's access, given the values that it stores. Leaves what it loads in their place.
static bool transfer(const Step *step, Team *team, Extent bytes, uint32_t words[4]) {
    const OpInfo *info = &isa_ops[step->op];
    bool is_local = touches_local(step->op);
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
    for (unsigned i = 0; i < step->result_count; i++)
        move_to_row(team, step->result + i * sizeof(Register));

    for (unsigned lane = 0; lane < TEAM_LANES; lane++) {
        if (!(team->active[lane / BLOCK_LANES] >> lane % BLOCK_LANES & 1))
            continue;
        uint64_t address = (uint64_t)source_lane(step, team, SOURCE_HIGH_WORD, lane) << 32 |
                           source_lane(step, team, SOURCE_ADDRESS, lane);
        const Region *region =
            find_region(step, team->worker, touches_local(step->op), address, size);
        if (!region || address % size)
            return fault_access(step, team, lane, address);
        uintptr_t host = (uintptr_t)region->bytes + (address - region->address);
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
