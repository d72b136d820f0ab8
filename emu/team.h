// A team: consecutive waves of a workgroup that run in lockstep, with one pc and one mask.
#ifndef EMU_TEAM_H
#define EMU_TEAM_H

#include "emu/step.h"

// Handlers go through lanes a block at a time, and skip the blocks that have no active lane.
enum {
    TEAM_LANES = 256,
    BLOCK_LANES = 32,
    BLOCK_BYTES = 4 * BLOCK_LANES,
    TEAM_BLOCKS = TEAM_LANES / BLOCK_LANES,
    ALL_BLOCKS = (1 << TEAM_BLOCKS) - 1,
    ROW_BYTES = 4 * TEAM_LANES,
};

// One bit a lane, and so one word a block.
typedef uint32_t Mask __attribute__((vector_size(TEAM_LANES / 8), aligned(TEAM_LANES / 8)));

// How a register's lanes relate to each other. A shape is also the mask that turns a block's byte
// offset into its offset in Register.lanes.
enum {
    SHAPE_UNIFORM = 0,             // all are `base`
    SHAPE_PATTERN = ROW_BYTES - 1, // `base` plus a pattern, whose number is in the bits above
    SHAPE_VARYING = -1,
    SHAPE_REPEATING = INT32_MIN, // varying, and the same in each block
};

typedef struct {
    uint32_t base;
    int32_t shape;
    // Where the lanes are spelled out: in the register's row, its block, a pattern or memory that
    // it was loaded from. NULL if a uniform or pattern value has not been needed lane by lane.
    const char *lanes;
} Register;

// The blocks that have an active lane, and the stretch of a row from the first of them to the last.
typedef struct {
    _Alignas(8) uint16_t start; // in bytes
    uint16_t end;
    uint8_t active_blocks, all_blocks; // a bit each
    uint8_t active_count;
} Span;

extern const Span spans_by_empty_blocks[ALL_BLOCKS + 1] __attribute__((visibility("hidden")));

// An open loop or call.
typedef struct {
    Mask left;      // lanes that broke or returned
    Mask continued; // lanes that wait for the next iteration
    Step *site;
    uint64_t iteration;
} Frame;

// A point in a thread's program order: its open loops and calls, outermost first, then its pc.
typedef struct {
    uint32_t origin;
    uint64_t iteration;
} Place;

typedef struct {
    Place *places;
    uint32_t depth; // 0 for none
    uint32_t lane;  // of a thread that was there
} Position;

typedef enum { TEAM_READY, TEAM_AT_BARRIER, TEAM_FINISHED, TEAM_FAILED } TeamState;

enum { TRUE_PREDICATE = PROGRAM_PREDICATES };

// Its registers follow it in memory, then a block for each, then a row for each.
struct Team {
    Mask active;
    Mask alive;   // not halted
    Mask needed;  // those whose registers matter: the live ones, or all when observed
    Mask present; // all that exist
    Mask predicates[TRUE_PREDICATE + 1];

    // Kept in step with `active`.
    Span span;
    uint32_t full;    // a bit for each block whose lanes are all active
    uint32_t waves;   // how many have an active lane
    uint32_t merging; // STEP_KEEPS_OLD if a needed lane is inactive, else 0

    int64_t budget; // instructions until the limit and the other threads are looked at
    Mask *parked;   // for each open if of the running function, the lanes on its other side;
                    // the masks beyond these are empty
    Frame *frames;  // of the running function; those of its callers lie below
    char *local;
    uint32_t local_bytes;
    const struct Pattern *patterns;
    struct Worker *worker;
    uintptr_t blocks_origin; // see register_block
    char *rows_origin;
    uint32_t row_bytes;
    uint32_t wave_width;
    uint32_t wave_ends; // within a block, a bit for the last lane of each wave

    TeamState state;
    Step *resume;
    uint32_t first_thread; // within the workgroup
    Mask *parked_bottom;
    Frame *frames_bottom;
    Position barrier, last_halt;
};

static inline Register *team_register(Team *team, uint32_t offset) {
    return (Register *)((char *)team + offset);
}

static inline size_t register_index(uint32_t offset) {
    return (offset - sizeof(Team)) / sizeof(Register);
}

static inline uint32_t register_offset(size_t index) {
    return sizeof(Team) + index * sizeof(Register);
}

// Room for one block, which is enough to spell out a uniform or repeating value.
static inline char *register_block(const Team *team, uint32_t offset) {
    return (char *)(team->blocks_origin + offset * (BLOCK_BYTES / sizeof(Register)));
}

static inline char *register_row(const Team *team, uint32_t offset) {
    return team->rows_origin + register_index(offset) * team->row_bytes;
}

// The bits of the wave that starts at `lane`.
static inline uint64_t wave_bits(const Mask *mask, unsigned lane, unsigned width) {
    unsigned block = lane / BLOCK_LANES;
    if (width > BLOCK_LANES)
        return (*mask)[block] | (uint64_t)(*mask)[block + 1] << BLOCK_LANES;
    return (*mask)[block] >> lane % BLOCK_LANES & ((UINT64_C(1) << width) - 1);
}

#endif
