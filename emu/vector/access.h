// Checks an instruction's addresses all at once, and finds where they point on the host.
#ifndef EMU_VECTOR_ACCESS_H
#define EMU_VECTOR_ACCESS_H

#include "emu/vector/handler.h"

// Lane i's bytes are at `origin` plus lane i of `offsets`.
typedef struct {
    uintptr_t origin;
    Row offsets;
    const Pattern *pattern; // NULL when the addresses vary freely
    Extent bytes;           // all that is touched
    bool covers_team;       // the inactive lanes' addresses are good too
} Access;

// In access.c.
#define locate OWN_NAME(locate)
#define access_lane_by_lane OWN_NAME(access_lane_by_lane)
// False if the active lanes' addresses are not all good and in one region.
bool locate(Step *step, Team *team, bool is_local, unsigned size, Access *access);
// The handler for such a step. It reports any fault.
Handler access_lane_by_lane;

INLINE bool holds(const Region *region, uint64_t address, uint64_t size) {
    uint64_t offset = address - region->address;
    return offset <= region->size && size <= region->size - offset;
}

// Asks for the lines that a device access will want soon, if it has been moving steadily. Handlers
// go through memory in short bursts, which the CPU's own prefetchers follow badly.
INLINE void prefetch_ahead(Step *step, const Pattern *pattern, uintptr_t origin) {
    enum { RUNS_AHEAD = 3 };
    uint32_t stride = (uint32_t)origin - step->history.address;
    step->history.address = origin;
    if (stride != step->history.stride) {
        step->history.stride = stride;
        return;
    }
    uintptr_t ahead = origin + (uintptr_t)((intptr_t)(int32_t)stride * RUNS_AHEAD);
    for (const uint32_t *line = pattern->lines, *end = line + pattern->line_count; line < end;
         line += LINE_BATCH) {
        UNROLLED for (unsigned i = 0; i < LINE_BATCH; i++) {
            __builtin_prefetch((const void *)(ahead + line[i]), 0, 3);
        }
    }
}

// The common case of `locate`, with no call: a uniform or pattern address that is good in every
// lane, in the region that the step used last, and with no atomic pending there.
INLINE bool locate_quickly(Step *step, Team *team, bool is_local, unsigned size, uint32_t span,
                           uint32_t bits, uintptr_t *origin) {
    uint32_t base = source(step, team, SOURCE_ADDRESS)->base;
    uint64_t length = (uint64_t)span + size;
    if ((base | bits) & (size - 1))
        return false;
    if (is_local) {
        *origin = (uintptr_t)team->local + base;
        return base + length <= team->local_bytes;
    }
    const Register *high = source(step, team, SOURCE_HIGH_WORD);
    const Region *region = &team->worker->regions[step->memo];
    uint64_t address = (uint64_t)high->base << 32 | base;
    *origin = (uintptr_t)region->bytes + (address - region->address);
    return high->shape == SHAPE_UNIFORM && base + length <= UINT64_C(1) << 32 &&
           holds(region, address, length) &&
           !overlaps(team->worker->ledger.pending, (Extent){*origin, *origin + length});
}

// Runs `statement` for each lane of a block, with `offset` as its offset. Two are loaded at a time,
// since loads are what such loops run out of.
#define FOR_EACH_OFFSET(lane, offset, offsets, statement)                                          \
    _Pragma("GCC unroll 16") for (size_t pair = 0; pair < BLOCK_LANES; pair += 2) {                \
        uint64_t both;                                                                             \
        memcpy(&both, (offsets) + pair, sizeof both);                                              \
        size_t(lane) = pair, (offset) = (uint32_t)both;                                            \
        statement;                                                                                 \
        (lane)++, (offset) = both >> 32;                                                           \
        statement;                                                                                 \
    }

// The stride within each vector of a full block if that is 0 or `size`, and otherwise neither.
INLINE uint32_t block_stride(const uint32_t *offsets, unsigned size) {
    uint32_t stride = offsets[1] - offsets[0];
    if (stride != size && stride != 0)
        return stride;
    VecI differs = {0};
    FOR_EACH_VECTOR (lane)
        differs |= vec_load(offsets + lane) != VEC_IOTA * stride + offsets[lane];
    return vec_bits(differs) ? UINT32_MAX : stride;
}

INLINE bool is_consecutive_words(const Access *access, unsigned size) {
    return size == 4 && access->pattern && access->pattern->vector_stride == size;
}

// Writes finish in order, so scattered ones that miss the cache would wait for each other.
INLINE void prefetch_scattered(const Team *team, const Access *access) {
    enum { CACHED_BYTES = 1 << 20 };
    if (access->pattern || access->bytes.high - access->bytes.low < CACHED_BYTES)
        return;
    FOR_EACH_BIT (block, team->full)
        FOR_EACH_OFFSET(lane, offset, row_block(access->offsets, block),
                        __builtin_prefetch((const void *)(access->origin + offset), 1));
}

// clang-format off
// Given run_KIND and KIND_anyhow, defines the handlers for each memory and size, and add_KINDs.
#define EACH_ACCESS(DO, kind) EACH_SIZE(DO, kind, local, true) EACH_SIZE(DO, kind, device, false)
#define EACH_SIZE(DO, ...) \
    DO(u8, 1, __VA_ARGS__) DO(u16, 2, __VA_ARGS__) DO(u32, 4, __VA_ARGS__) \
    DO(u64, 8, __VA_ARGS__) DO(u128, 16, __VA_ARGS__)
#define DEFINE_ACCESS(type, size, kind, space, is_local) \
    NOINLINE HANDLER(space##_##kind##_##type##_anyhow) { return kind##_anyhow(step, team, is_local, size); } \
    HANDLER(space##_##kind##_##type) { \
        return run_##kind(step, team, is_local, size, space##_##kind##_##type##_anyhow); \
    }
#define ADD_ACCESS(type, size, kind, space, is_local) \
    engine->run[OP_##space##_##kind##_##type] = space##_##kind##_##type;
#define DEFINE_ACCESSES(kind) \
    EACH_ACCESS(DEFINE_ACCESS, kind) \
    void add_##kind##s(Engine *engine) { EACH_ACCESS(ADD_ACCESS, kind) }
// clang-format on

// Local memory is cleared for the next workgroup only as far as it was written.
INLINE void note_local_write(Team *team, uintptr_t end) {
    uint32_t dirty = end - (uintptr_t)team->local;
    if (dirty > team->worker->local_dirty)
        team->worker->local_dirty = dirty;
}

// Whether a device atomic cannot be put off.
INLINE bool needs_turn(const Step *step) {
    return step->result_count || step->op == OP_atomic_cas;
}

// Whether a plain access can go ahead, as far as pending atomics go.
INLINE bool admit(Team *team, Extent bytes) {
    return likely(!overlaps(team->worker->ledger.pending, bytes)) ||
           ledger_admit(team->worker, bytes);
}

#endif
