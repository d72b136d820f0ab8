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
#define NEXT return step[1].run(step + 1, team)

enum { BLOCK_VECTORS = BLOCK_LANES / VECTOR_LANES };

#define UNROLLED _Pragma("GCC unroll 8")
#define FOR_EACH_BIT(bit, bits)                                                                    \
    for (size_t bit##_rest = (bits), bit; bit##_rest && ((bit) = __builtin_ctzl(bit##_rest), 1);   \
         bit##_rest &= bit##_rest - 1)
// `lane` is the first of each vector in a block.
#define FOR_EACH_VECTOR(lane)                                                                      \
    _Pragma("GCC unroll 4") for (size_t lane = 0; (lane) < BLOCK_LANES; (lane) += VECTOR_LANES)

// Masks

// A bit for each block whose word of `mask` is not `word`.
INLINE uint32_t blocks_other_than(Mask mask, uint32_t word) {
#ifdef X86
    return (uint32_t)_mm256_movemask_ps((__m256)(mask == word)) ^ ((1U << TEAM_BLOCKS) - 1);
#else
    union {
        Mask mask;
        Vec halves[2];
    } parts = {mask};
    return vec_bits(parts.halves[0] != word) | vec_bits(parts.halves[1] != word) << VECTOR_LANES;
#endif
}

INLINE bool any_lane(Mask mask) {
#ifdef X86
    return !_mm256_testz_si256((__m256i)mask, (__m256i)mask);
#else
    return blocks_other_than(mask, 0) != 0;
#endif
}

// The mask must have a lane.
INLINE unsigned lowest_lane(Mask mask) {
    unsigned block = __builtin_ctz(blocks_other_than(mask, 0));
    return block * BLOCK_LANES + __builtin_ctz(mask[block]);
}

INLINE uint32_t count_lanes(Mask mask) {
    uint32_t count = 0;
    for (unsigned block = 0; block < TEAM_BLOCKS; block++)
        count += __builtin_popcount(mask[block]);
    return count;
}

// The last lane of each wave in which `mask` has one, for waves of at most a block.
INLINE Mask wave_ends(Mask mask, unsigned width) {
    uint32_t ends = width == 4    ? 0x88888888
                    : width == 8  ? 0x80808080
                    : width == 16 ? 0x80008000
                                  : SIGN_BIT;
    return (((mask & ~ends) + ~ends) | mask) & ends;
}

INLINE uint32_t count_waves(Mask mask, unsigned width) {
    uint32_t blocks = blocks_other_than(mask, 0);
    if (likely(width == BLOCK_LANES))
        return __builtin_popcount(blocks);
    if (width > BLOCK_LANES)
        return __builtin_popcount((blocks | blocks >> 1) & 0x55555555);
    return count_lanes(wave_ends(mask, width));
}

INLINE void set_active(Team *team, Mask active) {
    uint32_t blocks = blocks_other_than(active, 0);
    team->active = active;
    team->blocks = blocks;
    team->ragged = blocks & blocks_other_than(active, UINT32_MAX);
    team->waves = count_waves(active, team->wave_width);
    team->merging = any_lane(team->needed & ~active) ? STEP_KEEPS_OLD : 0;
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
    value->base = base;
    value->shape = shape;
    value->lanes = NULL;
}

INLINE void set_varying(Register *value, const char *lanes) {
    value->shape = SHAPE_VARYING;
    value->lanes = lanes;
}

// Makes a register uniform, and spells it out at once.
INLINE void set_spelled_uniform(Team *team, uint32_t offset, uint32_t value) {
    char *block = register_block(team, offset);
    FOR_EACH_VECTOR (lane)
        vec_store(block + 4 * lane, vec_splat(value));
    *team_register(team, offset) = (Register){value, SHAPE_UNIFORM, block};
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

// Whether a step's `rows` handler can run as things stand.
INLINE bool is_prepared(const Step *step, Team *team, unsigned sources, unsigned results) {
    UNROLLED for (unsigned i = 0; i < sources; i++) {
        if (!source(step, team, i)->lanes)
            return false;
    }
    if (!merges(step, team))
        return true;
    UNROLLED for (unsigned i = 0; i < results; i++) {
        if (result(step, team, i)->lanes != result_row(step, team, i))
            return false;
    }
    return true;
}

// In registers.c.
#define spell_out OWN_NAME(spell_out)
#define move_to_row OWN_NAME(move_to_row)
#define prepare_rows OWN_NAME(prepare_rows)
void spell_out(Team *team, uint32_t offset);
// Puts every lane of a register into its own row, ready for some of them to be replaced.
void move_to_row(Team *team, uint32_t offset);
// Spells out the step's sources, moves its results to their rows if it merges, and runs its `rows`.
Handler prepare_rows;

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
#define add_memory OWN_NAME(add_memory)
void add_arithmetic(Engine *engine);
void add_atomics(Engine *engine);
void add_collectives(Engine *engine);
void add_control(Engine *engine);
void add_memory(Engine *engine);

#endif
