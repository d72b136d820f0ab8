// The loops that apply an instruction's arithmetic to every active block.
#ifndef EMU_VECTOR_LANEWISE_H
#define EMU_VECTOR_LANEWISE_H

#include "emu/vector/shapes.h"

// All of this is constant where the functions below are inlined.
typedef struct {
    Apply *apply;
    unsigned sources, results; // in registers
    bool makes_nan;            // the result is an f32 that is not yet canonical
} Operation;

INLINE void read_rows(const Step *step, Team *team, unsigned count, Row *rows) {
    UNROLLED for (unsigned i = 0; i < count; i++) {
        rows[i] = row_of(source(step, team, i));
    }
}

INLINE void apply_at(Operation operation, const Row *rows, size_t block, size_t lane, Vec *out) {
    Vec in[MAX_SOURCES];
    UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
        in[i] = vec_load(row_block(rows[i], block) + lane);
    }
    operation.apply(in, out);
}

INLINE void write_blocks(Operation operation, const Row *rows, char *const *to, const Team *team,
                         uint32_t blocks, bool canonical, bool blends) {
    FOR_EACH_BIT (block, blocks) {
        uint32_t active = blends ? team->active[block] : 0;
        FOR_EACH_VECTOR (lane) {
            Vec out[2];
            apply_at(operation, rows, block, lane, out);
            UNROLLED for (unsigned i = 0; i < operation.results; i++) {
                uint32_t *lanes = block_of(to[i], block) + lane;
                Vec value = canonical ? canonical_f32(out[i]) : out[i];
                vec_store(lanes,
                          blends ? vec_select_bits(active, lane, value, vec_load(lanes)) : value);
            }
        }
    }
}

INLINE Step *run_rows(Step *step, Team *team, Operation operation) {
    Row rows[MAX_SOURCES];
    read_rows(step, team, operation.sources, rows);
    char *to[2];
    UNROLLED for (unsigned i = 0; i < operation.results; i++) {
        to[i] = result_row(step, team, i);
        set_varying(result(step, team, i), to[i]);
    }
    if (merges(step, team) && team->ragged)
        write_blocks(operation, rows, to, team, team->blocks, operation.makes_nan, true);
    else if (operation.makes_nan && (step->flags & STEP_CANONICAL))
        write_blocks(operation, rows, to, team, team->blocks, true, false);
    else
        write_blocks(operation, rows, to, team, team->blocks, false, false);
    NEXT;
}

INLINE int32_t joint_shape(const Step *step, Team *team, unsigned sources) {
    int32_t shapes = 0;
    UNROLLED for (unsigned i = 0; i < sources; i++) {
        shapes |= source(step, team, i)->shape;
    }
    return shapes;
}

INLINE void apply_to_bases(const Step *step, Team *team, Operation operation, Vec *out) {
    Vec in[MAX_SOURCES];
    UNROLLED for (unsigned i = 0; i < operation.sources; i++) {
        in[i] = vec_splat(source(step, team, i)->base);
    }
    operation.apply(in, out);
}

// `shaped` may be NULL.
INLINE Step *run_lanewise(Step *step, Team *team, Operation operation, Handler *rows,
                          Handler *shaped) {
    int32_t shapes = joint_shape(step, team, operation.sources);
    if (shapes >= 0 && !merges(step, team)) {
        if (shapes != SHAPE_UNIFORM)
            return shaped ? shaped(step, team) : prepare_rows(step, team);
        Vec out[2];
        apply_to_bases(step, team, operation, out);
        UNROLLED for (unsigned i = 0; i < operation.results; i++) {
            Vec value = operation.makes_nan ? canonical_f32(out[i]) : out[i];
            set_shaped(result(step, team, i), value[0], SHAPE_UNIFORM);
        }
        NEXT;
    }
    if (unlikely(!is_prepared(step, team, operation.sources, operation.results)))
        return prepare_rows(step, team);
    return rows(step, team);
}

INLINE Step *compare_rows(Step *step, Team *team, Operation operation) {
    static const Mask block_words[TEAM_BLOCKS] = {
        {~0U}, {0, ~0U}, {0, 0, ~0U}, {0, 0, 0, ~0U}, {0, 0, 0, 0, ~0U}, {0, 0, 0, 0, 0, ~0U},
        {0, 0, 0, 0, 0, 0, ~0U}, {0, 0, 0, 0, 0, 0, 0, ~0U}};
    Row rows[MAX_SOURCES];
    read_rows(step, team, operation.sources, rows);
    // Gathered in a register: words stored one by one are slow to load again as a whole.
    Mask holds = {0};
    FOR_EACH_BIT (block, team->blocks) {
        uint32_t bits = 0;
        FOR_EACH_VECTOR (lane) {
            Vec out[2];
            apply_at(operation, rows, block, lane, out);
            bits |= vec_bits((VecI)out[0]) << lane;
        }
        holds |= block_words[block] & bits;
    }
    write_predicate(step, team, holds);
    NEXT;
}

INLINE Step *run_compare(Step *step, Team *team, Operation operation, Handler *rows,
                         Handler *shaped) {
    int32_t shapes = joint_shape(step, team, operation.sources);
    if (shapes == SHAPE_UNIFORM) {
        Vec out[2];
        apply_to_bases(step, team, operation, out);
        write_predicate(step, team, (Mask){0} + out[0][0]);
        NEXT;
    }
    if (shaped && shapes > 0)
        return shaped(step, team);
    if (unlikely(!is_prepared(step, team, operation.sources, 0)))
        return prepare_rows(step, team);
    return rows(step, team);
}

#endif
