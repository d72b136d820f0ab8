// The Span of every set of blocks, since looking one up is quicker than working it out.
#include "emu/team.h"

#define FIRST(blocks) __builtin_ctz((blocks) | 1 << TEAM_BLOCKS)
#define END(blocks) (32 - __builtin_clz((blocks) | 1))
#define SPAN(blocks)                                                                               \
    {                                                                                              \
        FIRST(blocks) * BLOCK_BYTES, END(blocks) * BLOCK_BYTES, (blocks),                          \
            ((1 << END(blocks)) - (1 << FIRST(blocks))) & ALL_BLOCKS, __builtin_popcount(blocks)   \
    }

#define SPANS_1(empty) SPAN(ALL_BLOCKS - (empty))
#define SPANS_4(n) SPANS_1(n), SPANS_1((n) + 1), SPANS_1((n) + 2), SPANS_1((n) + 3)
#define SPANS_16(n) SPANS_4(n), SPANS_4((n) + 4), SPANS_4((n) + 8), SPANS_4((n) + 12)
#define SPANS_64(n) SPANS_16(n), SPANS_16((n) + 16), SPANS_16((n) + 32), SPANS_16((n) + 48)

const Span spans_by_empty_blocks[] = {SPANS_64(0), SPANS_64(64), SPANS_64(128), SPANS_64(192)};
