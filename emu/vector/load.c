// Loads. Where a vector's lanes are consecutive or the same, they move together.
#include "emu/vector/access.h"
#include "emu/vector/elements.h"

// Where a block's words go: to `lanes` for the first register, and `step` further for each next.
typedef struct {
    char *lanes;
    size_t step;
} Target;

INLINE uint32_t *target_words(Target target, unsigned word) {
    return (uint32_t *)(target.lanes + word * target.step);
}

INLINE void load_lane(uintptr_t address, Target target, unsigned size, size_t lane) {
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        target_words(target, i)[lane] = load_word(address, size, i);
    }
}

INLINE void load_vectors(uintptr_t origin, const uint32_t *offsets, Target target, unsigned size,
                         bool consecutive) {
    FOR_EACH_VECTOR (lane) {
        uintptr_t address = origin + offsets[lane];
        Vec words[MAX_WORDS];
        if (consecutive)
            load_consecutive(address, size, words);
        UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
            vec_store(target_words(target, i) + lane,
                      consecutive ? words[i] : vec_splat(load_word(address, size, i)));
        }
    }
}

INLINE void gather_words(uintptr_t origin, const uint32_t *offsets, Target target,
                         uint32_t active) {
    FOR_EACH_VECTOR (lane) {
        uint32_t *lanes = target_words(target, 0) + lane;
        Vec old = active == UINT32_MAX ? (Vec){0} : vec_load(lanes);
        vec_store(lanes, vec_gather_bits(active, lane, origin, vec_load(offsets + lane), old));
    }
}

// Before AVX-512, gather instructions are no faster than a load a lane, and often much slower.
INLINE void gather(uintptr_t origin, const uint32_t *offsets, Target target, unsigned size) {
    if (VECTOR_LANES == 16 && size == 4)
        gather_words(origin, offsets, target, UINT32_MAX);
    else
        FOR_EACH_OFFSET(lane, offset, offsets, load_lane(origin + offset, target, size, lane));
}

// Each vector's lanes lie within one vector's worth of memory, all of which may be read.
INLINE void load_permuted(uintptr_t origin, const uint32_t *offsets, const uint32_t *windows,
                          Target target) {
    FOR_EACH_VECTOR (lane) {
        uint32_t window = windows[lane / VECTOR_LANES];
        vec_store(target_words(target, 0) + lane,
                  vec_permute(vec_load((const void *)(origin + window)),
                              (vec_load(offsets + lane) - window) / 4));
    }
}

INLINE Target block_target(Target first, size_t block) {
    return (Target){first.lanes + block * BLOCK_BYTES, first.step};
}

INLINE void load_full_blocks(const Access *access, Target first, unsigned size, uint32_t blocks,
                             bool may_overread) {
    uintptr_t origin = access->origin;
    const Pattern *pattern = access->pattern;
    if (pattern && pattern->vector_stride == size) {
        FOR_EACH_BIT (block, blocks)
            load_vectors(origin, pattern->offsets + block * BLOCK_LANES, block_target(first, block),
                         size, true);
    } else if (size == 4 && VECTOR_LANES > 4 && may_overread && pattern && pattern->fits_windows) {
        FOR_EACH_BIT (block, blocks)
            load_permuted(origin, pattern->offsets + block * BLOCK_LANES,
                          pattern->windows + block * BLOCK_VECTORS, block_target(first, block));
    } else {
        FOR_EACH_BIT (block, blocks) {
            const uint32_t *offsets = row_block(access->offsets, block);
            uint32_t stride = pattern ? pattern->vector_stride : block_stride(offsets, size);
            if (stride == size)
                load_vectors(origin, offsets, block_target(first, block), size, true);
            else if (stride == 0)
                load_vectors(origin, offsets, block_target(first, block), size, false);
            else
                gather(origin, offsets, block_target(first, block), size);
        }
    }
}

INLINE void load_ragged_block(const Access *access, const uint32_t *offsets, Target target,
                              unsigned size, uint32_t active) {
    if (is_consecutive_words(access, size)) {
        FOR_EACH_VECTOR (lane) {
            uint32_t *lanes = target_words(target, 0) + lane;
            const void *from = (const void *)(access->origin + offsets[lane]);
            vec_store(lanes, vec_load_bits(active, lane, from, vec_load(lanes)));
        }
    } else if (VECTOR_LANES == 16 && size == 4) {
        gather_words(access->origin, offsets, target, active);
    } else {
        FOR_EACH_BIT (lane, active)
            load_lane(access->origin + offsets[lane], target, size, lane);
    }
}

// Gives the results their shape, and returns where block 0 of them goes.
INLINE Target set_results(const Step *step, Team *team, unsigned size, bool repeats) {
    Target target = repeats ? (Target){register_block(team, step->result), BLOCK_BYTES}
                            : (Target){result_row(step, team, 0), team->row_bytes};
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        result(step, team, i)->shape = repeats ? SHAPE_REPEATING : SHAPE_VARYING;
        result(step, team, i)->lanes = (const char *)target_words(target, i);
    }
    return target;
}

INLINE Step *load_uniform(Step *step, Team *team, unsigned size, uintptr_t address) {
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        set_shaped(result(step, team, i), load_word(address, size, i), SHAPE_UNIFORM);
    }
    NEXT;
}

INLINE Step *load_anyhow(Step *step, Team *team, bool is_local, unsigned size) {
    ready_results(step, team);
    Access found;
    if (unlikely(!locate(step, team, is_local, size, &found)))
        return access_lane_by_lane(step, team);
    Access access = found;
    if (!is_local && !admit(team, access.bytes))
        return stop_team(team, TEAM_FAILED);
    bool merging = merges(step, team);
    if (!merging && access.bytes.high - access.bytes.low == size)
        return load_uniform(step, team, size, access.bytes.low);

    // Inactive lanes may load too, unless another thread could be writing what they would read.
    bool all_lanes = is_local && !merging && access.covers_team;
    bool repeats = all_lanes && access.pattern->repeats;
    Target first = set_results(step, team, size, repeats);
    uint32_t full = repeats ? 1 : all_lanes ? team->span.active_blocks : team->full;
    load_full_blocks(&access, first, size, full, is_local);
    FOR_EACH_BIT (block, all_lanes ? 0 : ragged_blocks(team))
        load_ragged_block(&access, row_block(access.offsets, block), block_target(first, block),
                          size, team->active[block]);
    return step + 1;
}

INLINE Step *load_span(Step *step, Team *team, unsigned size, const Pattern *pattern,
                       uintptr_t origin, bool consecutive) {
    bool repeats = pattern->repeats;
    size_t start = repeats ? 0 : team->span.start, end = repeats ? BLOCK_BYTES : team->span.end;
    Target target = set_results(step, team, size, repeats);
    const uint32_t *offsets = pattern->offsets + start / 4, *last = pattern->offsets + end / 4;
    target.lanes += start;
    do {
        load_vectors(origin, offsets, target, size, consecutive);
        offsets += BLOCK_LANES;
        target.lanes += BLOCK_BYTES;
    } while (offsets < last);
    NEXT;
}

// The whole span is one run of elements.
INLINE Step *load_run(Step *step, Team *team, unsigned size, uintptr_t origin) {
    Target target = set_results(step, team, size, false);
    for (size_t at = team->span.start, end = team->span.end; at < end; at += BLOCK_BYTES)
        FOR_EACH_VECTOR (lane) {
            Vec words[MAX_WORDS];
            load_consecutive(origin + (at / 4 + lane) * size, size, words);
            UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
                vec_store((char *)(target_words(target, i) + lane) + at, words[i]);
            }
        }
    NEXT;
}

INLINE Step *run_load(Step *step, Team *team, bool is_local, unsigned size, Handler *anyhow) {
    int32_t shape = source(step, team, SOURCE_ADDRESS)->shape;
    uintptr_t origin;
    if (unlikely(shape < 0 || merges(step, team)))
        return anyhow(step, team);
    if (shape == SHAPE_UNIFORM) {
        if (unlikely(!locate_quickly(step, team, is_local, size, 0, 0, &origin)))
            return anyhow(step, team);
        return load_uniform(step, team, size, origin);
    }
    const Pattern *pattern = shape_pattern(team, shape);
    if (unlikely(
            (pattern->vector_stride != size && pattern->vector_stride != 0) ||
            !(is_local || is_solid(team)) ||
            !locate_quickly(step, team, is_local, size, pattern->span, pattern->bits, &origin)))
        return anyhow(step, team);
    if (!is_local)
        prefetch_ahead(step, pattern, origin);
    // A later write to some lanes of the result copies the whole row from where it then points.
    if (size == 4 && (step->flags & STEP_BORROWS) && pattern->team_stride == size &&
        (is_local || (uint32_t)(team->span.end - team->span.start) == team->row_bytes)) {
        set_varying(result(step, team, 0), (const char *)origin);
        NEXT;
    }
    if (pattern->team_stride == size)
        return load_run(step, team, size, origin);
    return pattern->vector_stride ? load_span(step, team, size, pattern, origin, true)
                                  : load_span(step, team, size, pattern, origin, false);
}

DEFINE_ACCESSES(load)
