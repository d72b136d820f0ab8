// Patterns: how a value differs between a team's threads, when that is the same for every
// workgroup. Thread ids are patterns, and so is most of what indices and addresses are made of. A
// register holding a base and a pattern costs scalar time, and an access through it is checked by
// its two ends.
#ifndef EMU_PATTERN_H
#define EMU_PATTERN_H

#include "emu/team.h"

enum {
    MAX_PATTERNS = 256,
    LINE_BYTES = 64,
    LINE_BATCH = 4, // prefetches go in batches; the offsets that fill up the last are 0
    MAX_LINES = 18 * LINE_BATCH,
    MAX_MEMOS = 1024,
    MEMO_SLOTS = 2 * MAX_MEMOS,
    MEMO_TRIES = 64, // results that one step may work out before it gives up on new ones
};

// Never changed once made. The least offset is 0.
typedef struct Pattern {
    uint32_t span; // the greatest offset
    uint32_t bits; // all offsets ored, for their alignment
    // The step from lane to lane within each vector, and over the team; -1 if it is not constant.
    uint32_t vector_stride, team_stride;
    bool repeats;      // each block is the same, and there are several
    bool fits_windows; // no offset is a vector or more past the least in its vector
    uint32_t hash;
    uint32_t line_count;       // 0 if there are too many to prefetch
    uint32_t lines[MAX_LINES]; // as addresses, the offsets of the cache lines that it touches
    uint32_t windows[TEAM_LANES / 4]; // the least offset in each vector
    _Alignas(64) uint32_t offsets[TEAM_LANES];
} Pattern;

// What an instruction gave for these uniform or pattern operands.
typedef struct Memo {
    uint64_t operands[3];
    struct Memo *next; // of the same instruction: the one that was last wanted after this
    union {
        struct {
            uint32_t excess; // the result's base, less the instruction's result on the bases
            int32_t shape;
        };
        Mask holds; // of a comparison
    };
} Memo;

// Matches no operands, and is never changed.
extern Memo no_memo;

typedef struct {
    Pattern *patterns;
    Memo *memos;
    uint32_t pattern_count, memo_count;
    uint32_t lanes;        // of the first team; a pattern's further offsets repeat its last
    uint32_t vector_lanes; // of the engine
    uint8_t memo_ops[MAX_MEMOS];
    uint16_t memo_slots[MEMO_SLOTS]; // a hash table of indices into `memos`, plus one
} PatternTable;

// Describes `values` as a base and a shape. False when the table is full.
bool intern_pattern(PatternTable *table, const uint32_t values[TEAM_LANES], Register *result);

static inline const Pattern *shape_pattern(const Team *team, int32_t shape) {
    return &team->patterns[(uint32_t)shape / ROW_BYTES];
}

// One lane of a register of any shape.
static inline uint32_t register_lane(const Team *team, const Register *value, unsigned lane) {
    if (value->shape >= 0)
        return value->base + shape_pattern(team, value->shape)->offsets[lane];
    unsigned index = lane & ((uint32_t)value->shape / 4 | (BLOCK_LANES - 1));
    return ((const uint32_t *)value->lanes)[index];
}

#endif
