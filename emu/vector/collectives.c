// Shuffles, votes, reductions and the prefix sum.
//
// They go through a team a group at a time: a block, or the two blocks of a 64-lane wave. A group
// is read whole before any of it is written, so a result may be its own source.
#include "emu/vector/handler.h"

enum { MAX_GROUP_VECTORS = MAX_WAVE_WIDTH / VECTOR_LANES };

// `width` is a constant wherever these are inlined.
INLINE unsigned group_vectors(unsigned width) {
    return (width > BLOCK_LANES ? width : BLOCK_LANES) / VECTOR_LANES;
}

INLINE unsigned wave_vectors(unsigned width) {
    return width > VECTOR_LANES ? width / VECTOR_LANES : 1;
}

// The first block of each group that has an active lane.
INLINE uint32_t active_groups(const Team *team, unsigned width) {
    return width > BLOCK_LANES
               ? (team->span.active_blocks | team->span.active_blocks >> 1) & 0x55555555
               : team->span.active_blocks;
}

INLINE bool group_is_full(const Team *team, size_t block, unsigned width) {
    return (team->active[block] & team->active[block + (width > BLOCK_LANES)]) == UINT32_MAX;
}

// Each lane's number within its wave, for vector `v` of a group.
INLINE Vec lane_numbers(unsigned v, unsigned width) {
    return (VEC_IOTA + v * VECTOR_LANES) & (width - 1);
}

INLINE Vec group_vector(Row row, size_t block, unsigned v) {
    return vec_load(row_block(row, block + v / BLOCK_VECTORS) +
                    (size_t)(v % BLOCK_VECTORS) * VECTOR_LANES);
}

INLINE Vec where_active(const Team *team, size_t block, unsigned v, Vec active, Vec inactive) {
    return vec_select_bits(team->active[block + v / BLOCK_VECTORS],
                           v % BLOCK_VECTORS * VECTOR_LANES, active, inactive);
}

INLINE void read_group(const Team *team, Row row, size_t block, unsigned width, uint32_t inactive,
                       Vec *group) {
    UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
        group[v] = group_vector(row, block, v);
    }
    if (likely(group_is_full(team, block, width)))
        return;
    UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
        group[v] = where_active(team, block, v, group[v], vec_splat(inactive));
    }
}

INLINE void write_group(const Step *step, Team *team, size_t block, unsigned width, Vec *group) {
    char *row = result_row(step, team, 0);
    if (unlikely(merges(step, team))) {
        UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
            Vec old = group_vector((Row){row, SIZE_MAX}, block, v);
            group[v] = where_active(team, block, v, group[v], old);
        }
    }
    UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
        vec_store(block_of(row, block) + (size_t)v * VECTOR_LANES, group[v]);
    }
}

INLINE Step *finish(Step *step, Team *team) {
    set_varying(result(step, team, 0), result_row(step, team, 0));
    NEXT;
}

// Reductions

typedef Vec Combine(Vec a, Vec b);

// The xor butterfly from stride 1 up, which fadd needs. For the rest, any order gives the same.
INLINE void reduce_wave(Vec *wave, unsigned width, Combine *combine, bool in_order) {
    unsigned count = wave_vectors(width), lanes = width < VECTOR_LANES ? width : VECTOR_LANES;
    unsigned levels = __builtin_ctz(lanes);
    if (!in_order) {
        UNROLLED for (unsigned v = 1; v < count; v++) {
            wave[0] = combine(wave[0], wave[v]);
        }
        count = 1;
    }
    UNROLLED for (unsigned v = 0; v < count; v++) {
        UNROLLED for (unsigned level = 0; level < levels; level++) {
            wave[v] = combine(wave[v], vec_butterfly(wave[v], 1U << level));
        }
    }
    levels = __builtin_ctz(count);
    UNROLLED for (unsigned level = 0; level < levels; level++) {
        count /= 2;
        UNROLLED for (size_t v = 0; v < count; v++) {
            wave[v] = combine(wave[2 * v], wave[2 * v + 1]);
        }
    }
}

INLINE Step *run_reduce(Step *step, Team *team, unsigned width, Op op, Combine *combine,
                        uint32_t identity) {
    bool is_float =
        op == OP_wave_reduce_fadd || op == OP_wave_reduce_fmin || op == OP_wave_reduce_fmax;
    Row row = row_of(source(step, team, 0));
    FOR_EACH_BIT (block, active_groups(team, width)) {
        Vec group[MAX_GROUP_VECTORS];
        read_group(team, row, block, width, identity, group);
        UNROLLED for (unsigned first = 0; first < group_vectors(width);
                      first += wave_vectors(width)) {
            reduce_wave(group + first, width, combine, op == OP_wave_reduce_fadd);
            Vec total = is_float ? canonical_f32(group[first]) : group[first];
            UNROLLED for (unsigned v = 0; v < wave_vectors(width); v++) {
                group[first + v] = total;
            }
        }
        write_group(step, team, block, width, group);
    }
    return finish(step, team);
}

INLINE Step *run_prefix_sum(Step *step, Team *team, unsigned width) {
    unsigned levels = __builtin_ctz(width < VECTOR_LANES ? width : VECTOR_LANES);
    Row row = row_of(source(step, team, 0));
    FOR_EACH_BIT (block, active_groups(team, width)) {
        Vec group[MAX_GROUP_VECTORS], carry = {0};
        read_group(team, row, block, width, 0, group);
        UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
            // `total` is the sum over ever larger aligned sets of lanes.
            Vec total = group[v];
            carry = v % wave_vectors(width) ? carry : (Vec){0};
            group[v] = carry;
            UNROLLED for (unsigned level = 0; level < levels; level++) {
                Vec other = vec_butterfly(total, 1U << level);
                group[v] += other & -(VEC_IOTA >> level & 1);
                total += other;
            }
            carry += total;
        }
        write_group(step, team, block, width, group);
    }
    return finish(step, team);
}

// Shuffles

// The lane that each lane reads; `width` or more when it is out of range.
INLINE Vec source_lanes(Op op, Vec own, Vec b, unsigned width) {
    b = vec_min_unsigned(b, vec_splat(width));
    switch (op) {
    case OP_wave_shuffle_up: return own - b;
    case OP_wave_shuffle_down: return own + b;
    case OP_wave_shuffle_xor: return own ^ b;
    default: return b;
    }
}

// With the same b in every lane, each vector of the result is one load from the group, perhaps
// permuted. Sliding loads run past the group's ends, for lanes that are then cleared.
typedef struct {
    ptrdiff_t starts[MAX_GROUP_VECTORS];
    Vec in_range[MAX_GROUP_VECTORS];
    Vec index;
} Shuffle;

typedef enum { IN_PLACE, WITHIN_FOURS, WITHIN_VECTORS } Permutation;

INLINE void shuffle_groups(const Step *step, Team *team, const Shuffle *shuffle, unsigned width,
                           Permutation permutation) {
    Row row = row_of(source(step, team, 0));
    bool is_whole_row = width <= BLOCK_LANES || (row.block_mask & BLOCK_BYTES);
    FOR_EACH_BIT (block, active_groups(team, width)) {
        Vec staged[3 * MAX_GROUP_VECTORS], group[MAX_GROUP_VECTORS];
        const uint32_t *lanes = row_block(row, block);
        if (unlikely(!group_is_full(team, block, width) || !is_whole_row)) {
            read_group(team, row, block, width, 0, staged + MAX_GROUP_VECTORS);
            lanes = (const uint32_t *)(staged + MAX_GROUP_VECTORS);
        }
        UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
            Vec value = vec_load(lanes + shuffle->starts[v]);
            if (permutation == WITHIN_FOURS)
                value = vec_permute_fours(value, shuffle->index);
            else if (permutation == WITHIN_VECTORS)
                value = vec_permute(value, shuffle->index);
            group[v] = value & shuffle->in_range[v];
        }
        write_group(step, team, block, width, group);
    }
}

INLINE void shuffle_uniformly(const Step *step, Team *team, Op op, uint32_t b, unsigned width) {
    bool slides = op == OP_wave_shuffle_up || op == OP_wave_shuffle_down;
    bool xors = op == OP_wave_shuffle_xor;
    uint32_t near = b & (width - 1);
    Shuffle shuffle = {.index = xors ? VEC_IOTA ^ near : (VEC_IOTA & -width) + near};
    UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
        Vec from = source_lanes(op, lane_numbers(v, width), vec_splat(b), width);
        ptrdiff_t own = (ptrdiff_t)v * VECTOR_LANES, whole = near & -VECTOR_LANES;
        shuffle.in_range[v] = (Vec)((from & -width) == 0);
        shuffle.starts[v] = op == OP_wave_shuffle_up ? own - near
                            : slides                 ? own + near
                            : xors                   ? own ^ whole
                                                     : (own & -(ptrdiff_t)width) + whole;
    }
    if (slides || (xors && near % VECTOR_LANES == 0))
        shuffle_groups(step, team, &shuffle, width, IN_PLACE);
    else if (xors && near < 4)
        shuffle_groups(step, team, &shuffle, width, WITHIN_FOURS);
    else
        shuffle_groups(step, team, &shuffle, width, WITHIN_VECTORS);
}

// Lane `index` of a wave: each of its vectors is permuted, and the index's upper bits pick one.
INLINE Vec pick_lanes(const Vec *wave, Vec index, unsigned width) {
    Vec parts[MAX_GROUP_VECTORS];
    unsigned count = wave_vectors(width), levels = __builtin_ctz(count);
    UNROLLED for (unsigned part = 0; part < count; part++) {
        parts[part] = vec_permute(wave[part], index);
    }
    UNROLLED for (unsigned level = 0; level < levels; level++) {
        VecI is_lower = (index & VECTOR_LANES << level) == 0;
        count /= 2;
        UNROLLED for (size_t part = 0; part < count; part++) {
            parts[part] = vec_select(is_lower, parts[2 * part], parts[2 * part + 1]);
        }
    }
    return parts[0];
}

// Replaces each lane's b with what it reads from `group`.
INLINE void shuffle_freely(Op op, const Vec *group, Vec *b, unsigned width) {
#pragma GCC unroll 4
    for (unsigned v = 0; v < group_vectors(width); v++) {
        Vec from = source_lanes(op, lane_numbers(v, width), b[v], width);
        Vec value =
            pick_lanes(group + (v & -wave_vectors(width)), (VEC_IOTA & -width) + from, width);
        b[v] = value & (Vec)((from & -width) == 0);
    }
}

// Gives each wave's lanes the b of its lowest active one.
INLINE void take_leaders(const Team *team, size_t block, unsigned width, Vec *b) {
    uint32_t lanes[MAX_WAVE_WIDTH], size = group_vectors(width) * VECTOR_LANES;
    memcpy(lanes, b, size * sizeof *lanes);
    for (unsigned first = 0; first < size; first += width) {
        uint64_t active = wave_bits(&team->active, block * BLOCK_LANES + first, width);
        uint32_t leaders = lanes[first + (active ? __builtin_ctzll(active) : 0)];
        for (unsigned lane = 0; lane < width; lane++)
            lanes[first + lane] = leaders;
    }
    memcpy(b, lanes, size * sizeof *lanes);
}

INLINE Step *run_shuffle(Step *step, Team *team, unsigned width, Op op) {
    Register b = *source(step, team, 1);
    if (b.shape == SHAPE_UNIFORM) {
        shuffle_uniformly(step, team, op, b.base, width);
        return finish(step, team);
    }
    Row row = row_of(source(step, team, 0)), operand = spelled_source(step, team, 1);
    FOR_EACH_BIT (block, active_groups(team, width)) {
        Vec group[MAX_GROUP_VECTORS], operands[MAX_GROUP_VECTORS];
        read_group(team, row, block, width, 0, group);
        UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
            operands[v] = group_vector(operand, block, v);
        }
        if (op == OP_wave_broadcast)
            take_leaders(team, block, width, operands);
        shuffle_freely(op, group, operands, width);
        write_group(step, team, block, width, operands);
    }
    return finish(step, team);
}

// Votes

INLINE Step *run_ballot(Step *step, Team *team, unsigned width, bool high) {
    Mask holds = read_predicate(team, step->predicate) & team->active;
    FOR_EACH_BIT (block, active_groups(team, width)) {
        Vec group[MAX_GROUP_VECTORS];
        Vec bits = vec_splat(width > BLOCK_LANES || !high ? holds[block + high] : 0);
        UNROLLED for (unsigned v = 0; v < group_vectors(width); v++) {
            group[v] = bits;
            if (width < BLOCK_LANES)
                group[v] = bits >> ((VEC_IOTA + v * VECTOR_LANES) & -width) &
                           (uint32_t)((UINT64_C(1) << width % 64) - 1);
        }
        write_group(step, team, block, width, group);
    }
    return finish(step, team);
}

// All lanes of each wave in which `mask` has one.
INLINE Mask whole_waves(const Team *team, Mask mask) {
    if (team->wave_width <= BLOCK_LANES) {
        Mask ends = wave_ends(team, mask);
        return (ends - (ends >> (team->wave_width - 1))) | ends;
    }
    Mask whole;
    for (unsigned block = 0; block < TEAM_BLOCKS; block++)
        whole[block] = mask[block] | mask[block ^ 1] ? UINT32_MAX : 0;
    return whole;
}

HANDLER(op_wave_any) {
    Mask holds = read_predicate(team, step->predicate) & team->active;
    write_predicate(step, team, whole_waves(team, holds));
    NEXT;
}

HANDLER(op_wave_all) {
    Mask fails = ~read_predicate(team, step->predicate) & team->active;
    write_predicate(step, team, ~whole_waves(team, fails));
    NEXT;
}

// A shuffle's b is left as it is, since it may be uniform.
HANDLER(prepare_collective) {
    ready_results(step, team);
    if (step->source_count)
        spelled_source(step, team, 0);
    return step->rows(step, team);
}

// clang-format off
#define REDUCE(DO, name, combine, identity) \
    DO(name, run_reduce(step, team, width, OP_##name, combine, identity))
#define SHUFFLE(DO, name) DO(name, run_shuffle(step, team, width, OP_##name))
#define COLLECTIVES(DO) \
    REDUCE(DO, wave_reduce_add,  lane_iadd, 0) \
    REDUCE(DO, wave_reduce_min,  lane_umin, UINT32_MAX) \
    REDUCE(DO, wave_reduce_max,  lane_umax, 0) \
    REDUCE(DO, wave_reduce_and,  lane_and,  UINT32_MAX) \
    REDUCE(DO, wave_reduce_or,   lane_or,   0) \
    REDUCE(DO, wave_reduce_xor,  lane_xor,  0) \
    REDUCE(DO, wave_reduce_imin, lane_imin, INT32_MAX) \
    REDUCE(DO, wave_reduce_imax, lane_imax, SIGN_BIT) \
    REDUCE(DO, wave_reduce_fadd, lane_fadd, SIGN_BIT) \
    REDUCE(DO, wave_reduce_fmin, lane_fmin, F32_NAN) \
    REDUCE(DO, wave_reduce_fmax, lane_fmax, F32_NAN) \
    SHUFFLE(DO, wave_shuffle) \
    SHUFFLE(DO, wave_shuffle_up) \
    SHUFFLE(DO, wave_shuffle_down) \
    SHUFFLE(DO, wave_shuffle_xor) \
    SHUFFLE(DO, wave_broadcast) \
    DO(wave_prefix_sum, run_prefix_sum(step, team, width)) \
    DO(wave_ballot,     run_ballot(step, team, width, false)) \
    DO(wave_ballot_hi,  run_ballot(step, team, width, true))

#define AT_WIDTH(name, lanes, body) \
    HANDLER(name##_##lanes) { const unsigned width = lanes; return body; }
#define DEFINE(name, body) \
    AT_WIDTH(name, 4, body) AT_WIDTH(name, 8, body) AT_WIDTH(name, 16, body) \
    AT_WIDTH(name, 32, body) AT_WIDTH(name, 64, body)
COLLECTIVES(DEFINE)

#define ADD(name, body) \
    engine->run[OP_##name] = prepare_collective; \
    engine->rows[OP_##name] = (Handler *[]){name##_4, name##_8, name##_16, name##_32, name##_64}[choice];
// clang-format on

void add_collectives(Engine *engine) {
    unsigned choice = __builtin_ctz(engine->wave_width / MIN_WAVE_WIDTH);
    COLLECTIVES(ADD)
    engine->run[OP_wave_any] = op_wave_any;
    engine->run[OP_wave_all] = op_wave_all;
}
