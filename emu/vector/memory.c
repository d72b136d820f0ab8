// Loads and stores. Where a vector's lanes are consecutive or the same, they move together.
#include "emu/vector/access.h"
#include "emu/vector/elements.h"

enum { ANY_STRIDE = -1 };

// The stride within each vector of a full block: 0, `size` or ANY_STRIDE.
INLINE int32_t block_stride(const uint32_t *offsets, unsigned size) {
    uint32_t stride = offsets[1] - offsets[0];
    if (stride != size && stride != 0)
        return ANY_STRIDE;
    VecI differs = {0};
    FOR_EACH_VECTOR (lane)
        differs |= vec_load(offsets + lane) != VEC_IOTA * stride + offsets[lane];
    return vec_bits(differs) ? ANY_STRIDE : (int32_t)stride;
}

// Where a load puts its words.
typedef struct {
    char *lanes;
    size_t step; // from one register to the next
} Target;

INLINE uint32_t *target_block(Target target, unsigned word, size_t block) {
    return block_of(target.lanes + word * target.step, block);
}

INLINE void load_lane(const Access *access, Target target, unsigned size, size_t block,
                      size_t lane) {
    uintptr_t address = access->origin + row_block(access->offsets, block)[lane];
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        target_block(target, i, block)[lane] = load_word(address, size, i);
    }
}

INLINE void load_strided(const Access *access, Target target, unsigned size, size_t block,
                         bool consecutive) {
    FOR_EACH_VECTOR (lane) {
        uintptr_t address = access->origin + row_block(access->offsets, block)[lane];
        Vec words[MAX_WORDS];
        if (consecutive)
            load_consecutive(address, size, words);
        UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
            vec_store(target_block(target, i, block) + lane,
                      consecutive ? words[i] : vec_splat(load_word(address, size, i)));
        }
    }
}

INLINE void load_scattered(const Access *access, Target target, unsigned size, size_t block) {
    UNROLLED for (size_t lane = 0; lane < BLOCK_LANES; lane++) {
        load_lane(access, target, size, block, lane);
    }
}

INLINE void load_full_blocks(const Access *access, Target target, unsigned size, uint32_t blocks) {
    if (access->pattern && access->pattern->vector_stride == size) {
        FOR_EACH_BIT (block, blocks)
            load_strided(access, target, size, block, true);
    } else if (access->pattern && access->pattern->vector_stride == 0) {
        FOR_EACH_BIT (block, blocks)
            load_strided(access, target, size, block, false);
    } else {
        FOR_EACH_BIT (block, blocks) {
            int32_t stride = block_stride(row_block(access->offsets, block), size);
            if (stride == ANY_STRIDE)
                load_scattered(access, target, size, block);
            else if (stride)
                load_strided(access, target, size, block, true);
            else
                load_strided(access, target, size, block, false);
        }
    }
}

INLINE bool is_consecutive_words(const Access *access, unsigned size) {
    return size == 4 && access->pattern && access->pattern->vector_stride == size;
}

INLINE void load_ragged_block(const Access *access, Target target, unsigned size, size_t block,
                              uint32_t active) {
    if (!is_consecutive_words(access, size)) {
        FOR_EACH_BIT (lane, active)
            load_lane(access, target, size, block, lane);
        return;
    }
    FOR_EACH_VECTOR (lane) {
        uint32_t *lanes = target_block(target, 0, block) + lane;
        const void *from = (const void *)(access->origin + row_block(access->offsets, block)[lane]);
        vec_store(lanes, vec_load_bits(active, lane, from, vec_load(lanes)));
    }
}

INLINE Step *run_load(Step *step, Team *team, bool is_local, unsigned size) {
    bool merging = merges(step, team);
    if (unlikely(merging))
        for (unsigned i = 0; i < words_of(size); i++)
            move_to_row(team, step->result + i * sizeof(Register));
    Access access;
    if (unlikely(!locate(step, team, is_local, size, &access)))
        return access_lane_by_lane(step, team);
    if (!is_local && !admit(team, access.bytes))
        return stop_team(team, TEAM_FAILED);

    Target target = {result_row(step, team, 0), team->row_bytes};
    uint32_t blocks = team->blocks, ragged = team->ragged;
    int32_t shape = SHAPE_VARYING;
    if (!merging && access.bytes.high - access.bytes.low == size) {
        UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
            set_spelled_uniform(team, step->result + i * sizeof(Register),
                                load_word(access.bytes.low, size, i));
        }
        NEXT;
    }
    // Inactive lanes may load too, unless another thread could be writing what they would read.
    if (!merging && access.covers_team && (is_local || (blocks ^ ragged) == team->row_blocks)) {
        if (size == 4 && (step->flags & STEP_BORROWS) && access.pattern->team_stride == size) {
            set_varying(result(step, team, 0), (const char *)access.origin);
            NEXT;
        }
        ragged = 0;
        if (access.pattern->repeats) {
            target = (Target){register_block(team, step->result), BLOCK_BYTES};
            blocks = 1;
            shape = SHAPE_REPEATING;
        }
    }
    load_full_blocks(&access, target, size, blocks & ~ragged);
    FOR_EACH_BIT (block, ragged)
        load_ragged_block(&access, target, size, block, team->active[block]);
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        result(step, team, i)->shape = shape;
        result(step, team, i)->lanes = target.lanes + i * target.step;
    }
    NEXT;
}

INLINE void store_lane(const Access *access, const Row *values, unsigned size, size_t block,
                       size_t lane) {
    uintptr_t address = access->origin + row_block(access->offsets, block)[lane];
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        store_word(address, size, i, row_block(values[i], block)[lane]);
    }
}

INLINE void store_full_block(const Access *access, const Row *values, unsigned size, size_t block) {
    const uint32_t *offsets = row_block(access->offsets, block);
    if (access->pattern ? access->pattern->vector_stride != size
                        : block_stride(offsets, size) != (int32_t)size) {
        UNROLLED for (size_t lane = 0; lane < BLOCK_LANES; lane++) {
            store_lane(access, values, size, block, lane);
        }
        return;
    }
    FOR_EACH_VECTOR (lane) {
        Vec words[MAX_WORDS];
        UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
            words[i] = vec_load(row_block(values[i], block) + lane);
        }
        store_consecutive(access->origin + offsets[lane], size, words);
    }
}

INLINE void store_ragged_block(const Access *access, const Row *values, unsigned size, size_t block,
                               uint32_t active, bool may_rewrite) {
    if (!is_consecutive_words(access, size) || (!may_rewrite && __builtin_popcount(active) < 8)) {
        FOR_EACH_BIT (lane, active)
            store_lane(access, values, size, block, lane);
        return;
    }
    FOR_EACH_VECTOR (lane) {
        void *to = (void *)(access->origin + row_block(access->offsets, block)[lane]);
        Vec value = vec_load(row_block(values[0], block) + lane);
        if (may_rewrite)
            vec_store(to, vec_select_bits(active, lane, value, vec_load(to)));
        else
            vec_store_bits(active, lane, to, value);
    }
}

INLINE Step *run_store(Step *step, Team *team, bool is_local, unsigned size) {
    Row values[MAX_WORDS];
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        values[i] = spelled_source(step, team, SOURCE_VALUE + i);
    }
    Access access;
    if (unlikely(!locate(step, team, is_local, size, &access)))
        return access_lane_by_lane(step, team);
    if (is_local)
        note_local_write(team, access.bytes.high);
    else if (!admit(team, access.bytes))
        return stop_team(team, TEAM_FAILED);

    uint32_t ragged = team->ragged;
    FOR_EACH_BIT (block, team->blocks) {
        if (ragged >> block & 1)
            store_ragged_block(&access, values, size, block, team->active[block],
                               is_local && access.covers_team);
        else
            store_full_block(&access, values, size, block);
    }
    NEXT;
}

// clang-format off
#define EACH_SIZE(DO) DO(u8, 1) DO(u16, 2) DO(u32, 4) DO(u64, 8) DO(u128, 16)
#define DEFINE(type, size) \
    HANDLER(local_load_##type)   { return run_load(step, team, true, size); } \
    HANDLER(local_store_##type)  { return run_store(step, team, true, size); } \
    HANDLER(device_load_##type)  { return run_load(step, team, false, size); } \
    HANDLER(device_store_##type) { return run_store(step, team, false, size); }
EACH_SIZE(DEFINE)

#define ADD(type, size) \
    engine->run[OP_local_load_##type] = local_load_##type; \
    engine->run[OP_local_store_##type] = local_store_##type; \
    engine->run[OP_device_load_##type] = device_load_##type; \
    engine->run[OP_device_store_##type] = device_store_##type;
// clang-format on

void add_memory(Engine *engine) {
    EACH_SIZE(ADD)
}
