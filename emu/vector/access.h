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

// The least and greatest of the active lanes, and all of them ored.
typedef struct {
    uint32_t least, most, bits;
} Spread;

// In access.c.
#define active_spread OWN_NAME(active_spread)
#define find_extent OWN_NAME(find_extent)
#define access_lane_by_lane OWN_NAME(access_lane_by_lane)
Spread active_spread(const Team *team, Row values);
// The handler for a step whose addresses are not all in one region. It reports any fault.
Handler access_lane_by_lane;
// The host address of `size` bytes of device memory, or 0 if no region holds them. Updates the
// region that the step remembers.
uintptr_t find_extent(Step *step, const Worker *worker, uint64_t address, uint64_t size);

INLINE uintptr_t place_in(const Region *region, uint64_t address, uint64_t size) {
    uint64_t offset = address - region->address;
    return offset <= region->size && size <= region->size - offset
               ? (uintptr_t)region->bytes + offset
               : 0;
}

// Tries the offsets from `least` to `most`, whose bits ored are `bits`, on top of `base`.
INLINE bool try_range(Step *step, Team *team, bool is_local, unsigned size, uint64_t high_word,
                      uint32_t base, Spread spread, Access *access) {
    uint32_t first = base + spread.least;
    uint64_t length = (uint64_t)(spread.most - spread.least) + size;
    if (unlikely(((base | spread.bits) & (size - 1)) || first + length > UINT64_C(1) << 32))
        return false;
    uintptr_t host;
    if (is_local) {
        if (unlikely(first + length > team->worker->local_bytes))
            return false;
        host = (uintptr_t)team->local + first;
    } else {
        uint64_t address = high_word << 32 | first;
        host = place_in(&team->worker->regions[step->memo], address, length);
        if (unlikely(!host) && !(host = find_extent(step, team->worker, address, length)))
            return false;
    }
    access->origin = host - spread.least;
    access->bytes = (Extent){host, host + length};
    return true;
}

// False if the lanes must be looked at one by one.
INLINE bool locate(Step *step, Team *team, bool is_local, unsigned size, Access *access) {
    const Register *address = source(step, team, SOURCE_ADDRESS);
    uint32_t high_word = 0;
    if (!is_local) {
        const Register *high = source(step, team, SOURCE_HIGH_WORD);
        high_word = high->base;
        if (unlikely(high->shape != SHAPE_UNIFORM)) {
            Spread spread = active_spread(team, spelled_source(step, team, SOURCE_HIGH_WORD));
            if (spread.least != spread.most)
                return false;
            high_word = spread.least;
        }
    }

    uint32_t base = 0;
    if (likely(address->shape >= 0)) {
        const Pattern *pattern = access->pattern = shape_pattern(team, address->shape);
        base = address->base;
        access->offsets = (Row){(const char *)pattern->offsets, SIZE_MAX};
        access->covers_team = true;
        if (likely(try_range(step, team, is_local, size, high_word, base,
                             (Spread){0, pattern->span, pattern->bits}, access)))
            return true;
    } else {
        access->pattern = NULL;
        access->offsets = row_of(address);
    }
    access->covers_team = false;
    return try_range(step, team, is_local, size, high_word, base,
                     active_spread(team, access->offsets), access);
}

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
