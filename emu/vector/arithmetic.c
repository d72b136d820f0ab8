// A handler for each row of the instruction table that works lane by lane, and the moves.
#include "emu/vector/lanewise.h"
#include "spec/lanes_f16.h"

// clang-format off
// By type: its registers, how lane arithmetic takes operand i and gives a result, and whether
// patterns go through it.
#define WORD_TYPE(shaped) 1, WORD_IN, WORD_OUT, shaped
#define WORD_IN(i) in[i]
#define WORD_OUT(value) out[0] = value
#define PAIR_IN(i) ((Pair){in[2 * (size_t)(i)], in[2 * (size_t)(i) + 1]})
#define PAIR_OUT(value) Pair pair = value; out[0] = pair.low; out[1] = pair.high
#define TRAITS_I32    WORD_TYPE(true)
#define TRAITS_U32    WORD_TYPE(true)
#define TRAITS_B32    WORD_TYPE(true)
#define TRAITS_PRED   WORD_TYPE(true)
#define TRAITS_F32    WORD_TYPE(false)
#define TRAITS_F16    WORD_TYPE(false)
#define TRAITS_BF16   WORD_TYPE(false)
#define TRAITS_F16X2  WORD_TYPE(false)
#define TRAITS_BF16X2 WORD_TYPE(false)
#define TRAITS_F64    2, PAIR_IN, PAIR_OUT, false

#define ARGUMENTS_1(IN) IN(0)
#define ARGUMENTS_2(IN) IN(0), IN(1)
#define ARGUMENTS_3(IN) IN(0), IN(1), IN(2)
#define ARGUMENTS_4(IN) IN(0), IN(1), IN(2), IN(3)

#define DEFINE(...) DEFINE_WITH_TRAITS(__VA_ARGS__)
#define DEFINE_WITH_TRAITS(name, kind, arity, makes_nan, results, unused_in, OUT, shaped_out, \
                           words, IN, unused_out, shaped_in) \
    INLINE void apply_##name(const Vec *in, Vec *out) { OUT(lane_##name(ARGUMENTS_##arity(IN))); } \
    kind(name, ((Operation){apply_##name, (arity) * (words), results, makes_nan}), arity, \
         ((shaped_in) && (shaped_out) && (arity) <= 3))

#define VALUE(name, operation, arity, has_shapes) \
    NOINLINE HANDLER(rows_##name) { return run_rows(step, team, operation); } \
    NOINLINE HANDLER(shaped_##name) { return run_shaped(step, team, OP_##name, apply_##name, arity); } \
    HANDLER(op_##name) { \
        return run_lanewise(step, team, operation, rows_##name, (has_shapes) ? shaped_##name : NULL); \
    }
#define PREDICATE(name, operation, arity, has_shapes) \
    NOINLINE HANDLER(rows_##name) { return compare_rows(step, team, operation); } \
    NOINLINE HANDLER(shaped_##name) { return compare_shaped(step, team, OP_##name, apply_##name); } \
    HANDLER(op_##name) { \
        return run_compare(step, team, operation, rows_##name, (has_shapes) ? shaped_##name : NULL); \
    }

#define DEFINE_ROW(name, r, s, kind, arity, rounds) \
    DEFINE(name, kind, arity, (rounds) && TYPE_##r == TYPE_F32, TRAITS_##r, TRAITS_##s)
#define ADD_ROW(name, ...) engine->run[OP_##name] = op_##name; engine->rows[OP_##name] = rows_##name;

// The forms that this file handles: their kind, their arity, and whether they make new NaNs.
// IF_LANEWISE tells them from the others by how many arguments they turn into.
#define LANEWISE_UNARY      VALUE, 1, true
#define LANEWISE_BINARY     VALUE, 2, true
#define LANEWISE_TERNARY    VALUE, 3, true
#define LANEWISE_QUATERNARY VALUE, 4, true
#define LANEWISE_SIGN       VALUE, 1, false
#define LANEWISE_COMPARE    PREDICATE, 2, false
#define FOURTH(a, b, c, d, ...) d
#define IGNORE(...)
#define IF_LANEWISE(ROW, name, r, s, ...) FOURTH(__VA_ARGS__, ROW, ~, IGNORE, ~)(name, r, s, __VA_ARGS__)

#define INSTRUCTION(name, opcode, modifier, version, op_class, unit, form, r, s, meaning) \
    IF_LANEWISE(DEFINE_ROW, name, r, s, LANEWISE_##form)
#include "spec/instructions.def"
// clang-format on

INLINE void apply_mov(const Vec *in, Vec *out) {
    out[0] = in[0];
}

NOINLINE HANDLER(rows_mov) {
    return run_rows(step, team, (Operation){apply_mov, 1, 1, false});
}

INLINE Step *copy_shaped(Step *step, Team *team, const Register *value) {
    if (value->shape == SHAPE_UNIFORM)
        set_spelled_uniform(team, step->result, value->base);
    else
        set_shaped(result(step, team, 0), value->base, value->shape);
    NEXT;
}

HANDLER(op_mov) {
    const Register *value = source(step, team, 0);
    if (value->shape >= 0 && !merges(step, team))
        return copy_shaped(step, team, value);
    return is_prepared(step, team, 1, 1) ? rows_mov(step, team) : prepare_rows(step, team);
}

// Its result is read by the next instruction alone, so no inactive lane needs the old value.
HANDLER(op_mov_imm) {
    set_shaped(result(step, team, 0), step->memo, SHAPE_UNIFORM);
    NEXT;
}

INLINE void select_blocks(Step *step, Team *team, bool blends) {
    Mask holds = read_predicate(team, step->predicate);
    Row rows[2];
    read_rows(step, team, 2, rows);
    char *to = result_row(step, team, 0);
    set_varying(result(step, team, 0), to);
    FOR_EACH_BIT (block, team->blocks) {
        uint32_t bits = holds[block], active = team->active[block];
        FOR_EACH_VECTOR (lane) {
            uint32_t *lanes = block_of(to, block) + lane;
            Vec value = vec_select_bits(bits, lane, vec_load(row_block(rows[0], block) + lane),
                                        vec_load(row_block(rows[1], block) + lane));
            vec_store(lanes, blends ? vec_select_bits(active, lane, value, vec_load(lanes)) : value);
        }
    }
}

NOINLINE HANDLER(rows_select) {
    if (merges(step, team) && team->ragged)
        select_blocks(step, team, true);
    else
        select_blocks(step, team, false);
    NEXT;
}

HANDLER(op_select) {
    Mask first = read_predicate(team, step->predicate) & team->active;
    bool any_first = any_lane(first), any_second = any_lane(first ^ team->active);
    const Register *chosen = source(step, team, !any_first);
    if (any_first != any_second && chosen->shape >= 0 && !merges(step, team))
        return copy_shaped(step, team, chosen);
    return is_prepared(step, team, 2, 1) ? rows_select(step, team) : prepare_rows(step, team);
}

void add_arithmetic(Engine *engine) {
#define INSTRUCTION(name, opcode, modifier, version, op_class, unit, form, r, s, meaning)          \
    IF_LANEWISE(ADD_ROW, name, r, s, LANEWISE_##form)
#include "spec/instructions.def"
    ADD_ROW(mov, )
    ADD_ROW(select, )
    engine->run[OP_mov_imm] = op_mov_imm;
}
