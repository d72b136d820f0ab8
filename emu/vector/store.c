// Stores. Where a vector's lanes are consecutive, they move together; elsewhere in order of lane.
#include "emu/vector/access.h"
#include "emu/vector/elements.h"

// One block of each register that is stored.
typedef struct {
    const uint32_t *words[MAX_WORDS];
} Values;

INLINE Values values_of(const Row *rows, unsigned size, size_t block) {
    Values values;
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        values.words[i] = row_block(rows[i], block);
    }
    return values;
}

INLINE void store_lane(uintptr_t address, Values values, unsigned size, size_t lane) {
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        store_word(address, size, i, values.words[i][lane]);
    }
}

INLINE void store_vectors(uintptr_t origin, const uint32_t *offsets, Values values, unsigned size) {
    FOR_EACH_VECTOR (lane) {
        Vec words[MAX_WORDS];
        UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
            words[i] = vec_load(values.words[i] + lane);
        }
        store_consecutive(origin + offsets[lane], size, words);
    }
}

// Writes the inactive lanes' words back as they were, so no other thread may be using them.
INLINE void rewrite_vectors(uintptr_t origin, const uint32_t *offsets, Values values,
                            uint32_t active) {
    FOR_EACH_VECTOR (lane) {
        void *to = (void *)(origin + offsets[lane]);
        vec_store(to,
                  vec_select_bits(active, lane, vec_load(values.words[0] + lane), vec_load(to)));
    }
}

INLINE void store_block(const Access *access, const uint32_t *offsets, Values values, unsigned size,
                        uint32_t active) {
    enum { FEW_LANES = 8 };
    uintptr_t origin = access->origin;
    if (likely(active == UINT32_MAX)) {
        if ((access->pattern ? access->pattern->vector_stride : block_stride(offsets, size)) ==
            size)
            store_vectors(origin, offsets, values, size);
        else
            FOR_EACH_OFFSET(lane, offset, offsets, store_lane(origin + offset, values, size, lane));
    } else if (is_consecutive_words(access, size) && __builtin_popcount(active) > FEW_LANES) {
        FOR_EACH_VECTOR (lane)
            vec_store_bits(active, lane, (void *)(origin + offsets[lane]),
                           vec_load(values.words[0] + lane));
    } else {
        FOR_EACH_BIT (lane, active)
            store_lane(origin + offsets[lane], values, size, lane);
    }
}

INLINE Step *store_anyhow(Step *step, Team *team, bool is_local, unsigned size) {
    Row rows[MAX_WORDS];
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        rows[i] = spelled_source(step, team, SOURCE_VALUE + i);
    }
    Access found;
    if (unlikely(!locate(step, team, is_local, size, &found)))
        return access_lane_by_lane(step, team);
    Access access = found;
    if (is_local)
        note_local_write(team, access.bytes.high);
    else if (!admit(team, access.bytes))
        return stop_team(team, TEAM_FAILED);
    if (!is_local)
        prefetch_scattered(team, &access);
    FOR_EACH_BIT (block, team->span.active_blocks)
        store_block(&access, row_block(access.offsets, block), values_of(rows, size, block), size,
                    team->active[block]);
    return step + 1;
}

INLINE Step *store_last_lane(Step *step, Team *team, bool is_local, unsigned size,
                             uintptr_t address) {
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        const Register *value = source(step, team, SOURCE_VALUE + i);
        store_word(address, size, i,
                   value->shape ? register_lane(team, value, highest_lane(team)) : value->base);
    }
    if (is_local)
        note_local_write(team, address + size);
    NEXT;
}

// The whole span is one run of words.
INLINE Step *store_run(Step *step, Team *team, uintptr_t origin, Row row, bool streams) {
    size_t at = team->span.start, end = team->span.end, stride = row.block_mask & BLOCK_BYTES;
    const char *from = row.lanes + (at & row.block_mask);
    for (; at < end; at += BLOCK_BYTES, from += stride)
        FOR_EACH_VECTOR (lane) {
            void *to = (void *)(origin + at + 4 * lane);
            if (streams)
                vec_stream(to, vec_load(from + 4 * lane));
            else
                vec_store(to, vec_load(from + 4 * lane));
        }
    NEXT;
}

INLINE Step *run_store(Step *step, Team *team, bool is_local, unsigned size, Handler *anyhow) {
    int32_t shape = source(step, team, SOURCE_ADDRESS)->shape;
    uintptr_t origin;
    if (shape == SHAPE_UNIFORM && likely(locate_quickly(step, team, is_local, size, 0, 0, &origin)))
        return store_last_lane(step, team, is_local, size, origin);
    if (unlikely(shape <= 0))
        return anyhow(step, team);
    Row rows[MAX_WORDS];
    UNROLLED for (unsigned i = 0; i < words_of(size); i++) {
        rows[i] = row_of(source(step, team, SOURCE_VALUE + i));
        if (unlikely(!rows[i].lanes))
            return anyhow(step, team);
    }
    const Pattern *pattern = shape_pattern(team, shape);
    bool solid = is_solid(team);
    if (unlikely(
            pattern->vector_stride != size || !(solid || (is_local && size == 4)) ||
            !locate_quickly(step, team, is_local, size, pattern->span, pattern->bits, &origin)))
        return anyhow(step, team);
    bool is_run = size == 4 && solid && pattern->team_stride == size;
    if (!is_local && is_run && (step->flags & STEP_STREAMS) && origin % LINE_BYTES == 0)
        return store_run(step, team, origin, rows[0], true);
    if (is_local)
        note_local_write(team, origin + pattern->span + size);
    else
        prefetch_ahead(step, pattern, origin);
    if (is_run)
        return store_run(step, team, origin, rows[0], false);

    size_t block = team->span.start / BLOCK_BYTES, end = team->span.end / BLOCK_BYTES;
    if (solid) {
        for (; block < end; block++)
            store_vectors(origin, pattern->offsets + block * BLOCK_LANES,
                          values_of(rows, size, block), size);
    } else {
        for (; block < end; block++)
            rewrite_vectors(origin, pattern->offsets + block * BLOCK_LANES,
                            values_of(rows, size, block), team->active[block]);
    }
    NEXT;
}

DEFINE_ACCESSES(store)
