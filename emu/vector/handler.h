// What all handlers share. This folder is compiled once for each vector extension, with ENGINE
// naming it, so whatever one file offers another goes by a name that ends in ENGINE.
#ifndef EMU_VECTOR_HANDLER_H
#define EMU_VECTOR_HANDLER_H

#include "emu/worker.h"
#include "spec/lanes.h"

#define PASTE_(a, b) a##_##b
#define PASTE(a, b) PASTE_(a, b)
#define OWN_NAME(name) PASTE(name, ENGINE)

#define likely(condition) __builtin_expect(!!(condition), 1)
#define unlikely(condition) __builtin_expect(!!(condition), 0)
#define NOINLINE __attribute__((noinline))

#define HANDLER(name) static Step *name(Step *step, Team *team)
#define NEXT return run_step(step + 1, team)

INLINE Step *run_step(Step *step, Team *team) {
    __asm__("" : "+r"(step)); // or GCC keeps the old step as well, to load the handler through it
    return step->run(step, team);
}

enum { BLOCK_VECTORS = BLOCK_LANES / VECTOR_LANES };

#define FOR_EACH_BIT(bit, bits)                                                                    \
    for (size_t bit##_rest = (bits), bit; bit##_rest && ((bit) = __builtin_ctzl(bit##_rest), 1);   \
         bit##_rest &= bit##_rest - 1)
// `lane` is the first of each vector in a block.
#define FOR_EACH_VECTOR(lane)                                                                      \
    _Pragma("GCC unroll 4") for (size_t lane = 0; (lane) < BLOCK_LANES; (lane) += VECTOR_LANES)

// Masks

// A bit for each block whose word of `mask` is `word`.
INLINE uint32_t blocks_equal_to(Mask mask, uint32_t word) {
#ifdef X86
    return (uint32_t)_mm256_movemask_ps((__m256)(mask == word));
#else
    union {
        Mask mask;
        Vec halves[2];
    } parts = {mask};
    return vec_bits(parts.halves[0] == word) | vec_bits(parts.halves[1] == word) << VECTOR_LANES;
#endif
}

INLINE Span span_of_mask(Mask mask) {
    return spans_by_empty_blocks[blocks_equal_to(mask, 0)];
}

INLINE bool any_lane(Mask mask) {
#ifdef X86
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return blocks_equal_to(mask, 0) != ALL_BLOCKS;
#endif
}

// The mask must have a lane.
INLINE unsigned lowest_lane(Mask mask) {
    unsigned block = __builtin_ctz(~blocks_equal_to(mask, 0));
    return block * BLOCK_LANES + __builtin_ctz(mask[block]);
}

INLINE unsigned highest_lane(const Team *team) {
    unsigned block = team->span.end / BLOCK_BYTES - 1;
    return block * BLOCK_LANES + 31 - __builtin_clz(team->active[block]);
}

INLINE const uint32_t *mask_word(const Mask *mask, size_t block) {
    return (const uint32_t *)mask + block;
}

INLINE uint32_t count_lanes(Mask mask) {
    uint64_t __attribute__((vector_size(sizeof mask))) words = (__typeof__(words))mask;
    return __builtin_popcountll(words[0]) + __builtin_popcountll(words[1]) +
           __builtin_popcountll(words[2]) + __builtin_popcountll(words[3]);
}

// The last lane of each wave in which `mask` has one, for waves of at most a block.
INLINE Mask wave_ends(const Team *team, Mask mask) {
    uint32_t ends = team->wave_ends;
    return (((mask & ~ends) + ~ends) | mask) & ends;
}

INLINE uint32_t count_waves(const Team *team, Mask mask) {
    Span span = span_of_mask(mask);
    if (likely(team->wave_width == BLOCK_LANES))
        return span.active_count;
    if (team->wave_width > BLOCK_LANES)
        return __builtin_popcount((span.active_blocks | span.active_blocks >> 1) & 0x55);
    return count_lanes(wave_ends(team, mask));
}

INLINE void set_active(Team *team, Mask active) {
    team->active = active;
    memcpy(&team->span, &spans_by_empty_blocks[blocks_equal_to(active, 0)], sizeof(Span));
    team->full = blocks_equal_to(active, UINT32_MAX);
    team->waves = count_waves(team, active);
    team->merging = any_lane(team->needed & ~active) ? STEP_KEEPS_OLD : 0;
}

// A bit for each block with both active and inactive lanes.
INLINE uint32_t ragged_blocks(const Team *team) {
    return team->span.active_blocks & ~team->full;
}

// Whether every lane of the span is active.
INLINE bool is_solid(const Team *team) {
    return team->full == team->span.all_blocks;
}

INLINE Mask read_predicate(const Team *team, PredicateRead read) {
    return team->predicates[read.index] ^ (uint32_t)(int32_t)read.flip;
}

// Whether the step must leave its result's inactive lanes as they are.
INLINE bool merges(const Step *step, const Team *team) {
    return step->flags & team->merging;
}

INLINE void write_predicate(const Step *step, Team *team, Mask holds) {
    Mask *predicate = &team->predicates[step->result];
    *predicate = merges(step, team) ? (holds & team->active) | (*predicate & ~team->active) : holds;
}

// Registers

INLINE Register *source(const Step *step, Team *team, unsigned index) {
    return team_register(team, step->sources[index]);
}

INLINE Register *result(const Step *step, Team *team, unsigned index) {
    return team_register(team, step->result) + index;
}

INLINE char *result_row(const Step *step, Team *team, unsigned index) {
    return (char *)team + step->row + (size_t)index * team->row_bytes;
}

INLINE void set_shaped(Register *value, uint32_t base, int32_t shape) {
    uint64_t both = (uint64_t)shape << 32 | base;
    memcpy(value, &both, sizeof both);
    value->lanes = NULL;
}

INLINE void set_varying(Register *value, const char *lanes) {
    value->shape = SHAPE_VARYING;
    value->lanes = lanes;
}

// A register that is spelled out, copied so that writing a result cannot change it.
typedef struct {
    const char *lanes;
    size_t block_mask;
} Row;

INLINE Row row_of(const Register *value) {
    return (Row){value->lanes, (uint32_t)value->shape};
}

INLINE const uint32_t *row_block(Row row, size_t block) {
    return (const uint32_t *)(row.lanes + (block * BLOCK_BYTES & row.block_mask));
}

INLINE uint32_t *block_of(char *row, size_t block) {
    return (uint32_t *)(row + block * BLOCK_BYTES);
}

// In registers.c.
#define spell_out OWN_NAME(spell_out)
#define move_to_row OWN_NAME(move_to_row)
void spell_out(Team *team, uint32_t offset);
// Puts every lane of a register into its own row, ready for some of them to be replaced.
void move_to_row(Team *team, uint32_t offset);

INLINE void ready_results(const Step *step, Team *team) {
    if (merges(step, team))
        for (unsigned i = 0; i < step->result_count; i++)
            if (result(step, team, i)->lanes != result_row(step, team, i))
                move_to_row(team, step->result + i * sizeof(Register));
}

INLINE Row spelled_source(const Step *step, Team *team, unsigned index) {
    if (unlikely(!source(step, team, index)->lanes))
        spell_out(team, step->sources[index]);
    return row_of(source(step, team, index));
}

// Each file's part of the engine.
#define add_arithmetic OWN_NAME(add_arithmetic)
#define add_atomics OWN_NAME(add_atomics)
#define add_collectives OWN_NAME(add_collectives)
#define add_control OWN_NAME(add_control)
#define add_loads OWN_NAME(add_loads)
#define add_pairs OWN_NAME(add_pairs)
#define add_stores OWN_NAME(add_stores)
#define add_select OWN_NAME(add_select)
void add_arithmetic(Engine *engine);
void add_atomics(Engine *engine);
void add_collectives(Engine *engine);
void add_control(Engine *engine);
void add_loads(Engine *engine);
void add_pairs(Engine *engine);
void add_stores(Engine *engine);
void add_select(Engine *engine);

#endif
