// Instructions that work lane by lane. Each has several handlers, all made from its one piece of
// arithmetic, and each right for some shapes of operands. A step keeps the handler that suited it
// last; a handler that finds other shapes calls choose_handler.
#ifndef EMU_VECTOR_LANEWISE_H
#define EMU_VECTOR_LANEWISE_H

#include "emu/vector/shapes.h"

// All of this is constant where the functions below are inlined.
typedef struct {
    Apply *apply;
    unsigned sources, results; // in registers; a comparison has no result
    bool makes_nan;            // the result is an f32 that is not yet canonical
    // For a fused pair of steps, how many sources are the first's. The rest are the second's, after
    // its source 0, and so is the result. 0 for a single step.
    unsigned split;
} Operation;

INLINE const Register *operand(const Step *step, Team *team, Operation operation, unsigned i) {
    bool is_second = operation.split && i >= operation.split;
    return is_second ? source(step + 1, team, i - operation.split + 1) : source(step, team, i);
}

INLINE int32_t joint_shape(const Step *step, Team *team, unsigned sources) {
    int32_t shapes = 0;
    UNROLLED for (unsigned i = 0; i < sources; i++) {
        shapes |= source(step, team, i)->shape;
    }
    return shapes;
}

// VARIANT_UNIFORM
INLINE Step *run_uniform(Step *step, Team *team, Operation operation, Op op) {
    if (unlikely(joint_shape(step, team, operation.sources) ||
                 (operation.results && merges(step, team))))
        return choose_handler(step, team);
    if (is_integer_compare(op))
        return compare_bases(step, team, op, operation.apply);
    Vec in[MAX_SOURCES], out[2];
    UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
        in[i] = vec_splat(source(step, team, i)->base);
    }
    operation.apply(in, out);
    if (!operation.results)
        return finish_uniform_compare(step, team, out[0][0]);
    UNROLLED for (unsigned i = 0; i < operation.results; i++) {
        Vec value = operation.makes_nan ? canonical_f32(out[i]) : out[i];
        set_shaped(result(step, team, i), value[0], SHAPE_UNIFORM);
    }
    NEXT;
}

// VARIANT_SHAPED
INLINE Step *run_shaped(Step *step, Team *team, Operation operation, Op op) {
    if (unlikely(joint_shape(step, team, operation.sources) <= 0 ||
                 (operation.results && merges(step, team))))
        return choose_handler(step, team);
    return operation.results ? compute_shaped(step, team, op, operation.apply, operation.sources)
                             : compare_shaped(step, team, op, operation.apply);
}

// The operands of one block: lanes in memory, or one vector that stands for them all.
typedef struct {
    const char *lanes[MAX_SOURCES];
    Vec fixed[MAX_SOURCES];
    unsigned fixed_bits;
    bool reused; // the arithmetic is long, and likely to use an operand more than once
} Inputs;

INLINE void apply_at(Operation operation, const Inputs *inputs, size_t lane, Vec *out) {
    Vec in[MAX_SOURCES];
    UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
        if (inputs->fixed_bits >> i & 1)
            in[i] = inputs->fixed[i];
        else if (inputs->reused)
            in[i] = vec_load_once(inputs->lanes[i] + 4 * lane);
        else
            in[i] = vec_load(inputs->lanes[i] + 4 * lane);
    }
    operation.apply(in, out);
}

// With `active` NULL, every lane is written.
INLINE void write_block(Operation operation, const Inputs *inputs, char *const *to, bool canonical,
                        const uint32_t *active) {
    uint32_t bits = active ? *active : 0;
    FOR_EACH_VECTOR (lane) {
        Vec out[2];
        apply_at(operation, inputs, lane, out);
        UNROLLED for (unsigned i = 0; i < operation.results; i++) {
            char *lanes = to[i] + 4 * lane;
            Vec value = canonical && operation.makes_nan ? canonical_f32(out[i]) : out[i];
            vec_store(lanes, active ? vec_select_bits(bits, lane, value, vec_load(lanes)) : value);
        }
    }
}

// The result is gathered in a register: words stored one by one are slow to load as a whole.
INLINE Mask compare_block(Operation operation, const Inputs *inputs, size_t block) {
    static const union {
        uint32_t words[TEAM_BLOCKS];
        Mask mask;
    } only[TEAM_BLOCKS] = {{{[0] = ~0U}}, {{[1] = ~0U}}, {{[2] = ~0U}}, {{[3] = ~0U}},
                           {{[4] = ~0U}}, {{[5] = ~0U}}, {{[6] = ~0U}}, {{[7] = ~0U}}};
    Vec conditions[BLOCK_VECTORS + 1];
    FOR_EACH_VECTOR (lane)
        apply_at(operation, inputs, lane, &conditions[lane / VECTOR_LANES]);
    return only[block].mask & vec_block_bits(conditions);
}

// Whether the sources are spelled out, and the results are in their rows if the step merges.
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

// VARIANT_ROWS: right for any operands once they are spelled out. It visits active blocks only.
INLINE Step *run_rows(Step *step, Team *team, Operation operation) {
    if (unlikely(!is_prepared(step, team, operation.sources, operation.results) ||
                 (!joint_shape(step, team, operation.sources) && !merges(step, team))))
        return choose_handler(step, team);
    Row rows[MAX_SOURCES];
    UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
        rows[i] = row_of(source(step, team, i));
    }
    UNROLLED for (unsigned i = 0; i < operation.results; i++) {
        set_varying(result(step, team, i), result_row(step, team, i));
    }
    char *row = result_row(step, team, 0);
    size_t row_bytes = team->row_bytes;
    uint32_t blended = merges(step, team) ? ragged_blocks(team) : 0;
    Mask holds = {0};
    FOR_EACH_BIT (block, team->span.active_blocks) {
        Inputs inputs = {.reused = true};
        UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
            inputs.lanes[i] = (const char *)row_block(rows[i], block);
        }
        char *to[2] = {row + block * BLOCK_BYTES, row + row_bytes + block * BLOCK_BYTES};
        if (!operation.results)
            holds |= compare_block(operation, &inputs, block);
        else if (blended >> block & 1)
            write_block(operation, &inputs, to, true, mask_word(&team->active, block));
        else
            write_block(operation, &inputs, to, true, NULL);
    }
    if (!operation.results)
        write_predicate(step, team, holds);
    NEXT;
}

// VARIANT_SPAN and on: the cheap instructions, for which loading operands is most of the work. The
// uniform ones stay in the CPU's registers, and the loop is a plain one over the team's span. The
// others are whole rows, except that operand 1 may be repeating.
INLINE Step *run_span(Step *step, Team *team, Operation operation, unsigned uniform_bits,
                      Writing writing) {
    Step *last = step + (operation.split > 0);
    size_t at = team->span.start, end = team->span.end, stride = 0;
    const char *rows[MAX_SOURCES];
    Inputs inputs = {.fixed_bits = uniform_bits};
    UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
        const Register *value = operand(step, team, operation, i);
        if (uniform_bits >> i & 1) {
            if (unlikely(value->shape != SHAPE_UNIFORM))
                return choose_handler(step, team);
            inputs.fixed[i] = vec_splat(value->base);
            continue;
        }
        rows[i] = value->lanes;
        if (unlikely(!rows[i] || !(value->shape & (i == 1 ? ~0 : BLOCK_BYTES))))
            return choose_handler(step, team);
        if (i == 1) {
            inputs.lanes[i] = rows[i] + (at & (uint32_t)value->shape);
            stride = BLOCK_BYTES & (uint32_t)value->shape;
        }
    }
    char *row = result_row(last, team, 0);
    if (operation.results) {
        Register *value = result(last, team, 0);
        if (unlikely(writing == WRITE_ACTIVE ? !merges(last, team) || value->lanes != row
                                             : merges(last, team)))
            return choose_handler(step, team);
        set_varying(value, row);
    }

    Mask holds = {0};
    do {
        UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
            if (i != 1 && !(uniform_bits >> i & 1))
                inputs.lanes[i] = rows[i] + at;
        }
        char *to = row + at;
        if (!operation.results)
            holds |= compare_block(operation, &inputs, at / BLOCK_BYTES);
        else
            write_block(operation, &inputs, &to, writing != WRITE_RAW,
                        writing == WRITE_ACTIVE ? mask_word(&team->active, at / BLOCK_BYTES)
                                                : NULL);
        if (operation.sources > 1 && !(uniform_bits & 2))
            inputs.lanes[1] += stride;
        at += BLOCK_BYTES;
    } while (at < end);

    step = last;
    if (!operation.results)
        write_predicate(step, team, holds);
    NEXT;
}

INLINE bool can_write(Operation operation, Writing writing) {
    return writing == WRITE_RAW ||
           (writing == WRITE_ACTIVE ? operation.results : operation.makes_nan);
}

// clang-format off
// Defines the span handlers of `name`, and span_NAME(variant) to pick one. `wanted` has bit n set
// if there is to be a handler for the uniform operands n.
#define EACH_SPAN(DO, ...) \
    EACH_WRITING(DO, 0, __VA_ARGS__) EACH_WRITING(DO, 1, __VA_ARGS__) EACH_WRITING(DO, 2, __VA_ARGS__) \
    EACH_WRITING(DO, 4, __VA_ARGS__) EACH_WRITING(DO, 6, __VA_ARGS__)
#define EACH_WRITING(DO, bits, ...) \
    DO(bits, WRITE_RAW, __VA_ARGS__) DO(bits, WRITE_CANONICAL, __VA_ARGS__) DO(bits, WRITE_ACTIVE, __VA_ARGS__)
#define SPAN_HANDLER(bits, writing, name, operation, wanted) \
    HANDLER(name##_##bits##_##writing) { return run_span(step, team, operation, bits, writing); }
#define SPAN_CASE(bits, writing, name, operation, wanted) \
    case SPAN_VARIANT(bits, writing): \
        return ((wanted) >> (bits) & 1) && can_write(operation, writing) ? name##_##bits##_##writing : NULL;
#define DEFINE_SPANS(name, operation, wanted) \
    EACH_SPAN(SPAN_HANDLER, name, operation, wanted) \
    INLINE Handler *span_##name(unsigned variant) { \
        switch (variant) { EACH_SPAN(SPAN_CASE, name, operation, wanted) default: return NULL; } \
    }
// clang-format on

#endif
