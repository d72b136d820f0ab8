// The handlers of each row of the instruction table that works lane by lane.
#include "emu/vector/lanewise.h"
#include "spec/lanes_f16.h"

// clang-format off
// By type: its registers, how lane arithmetic takes operand i and gives a result, whether patterns
// go through it, and whether its arithmetic can be cheap.
#define WORD_IN(i) in[i]
#define WORD_OUT(value) out[0] = value
#define PAIR_IN(i) ((Pair){in[2 * (size_t)(i)], in[2 * (size_t)(i) + 1]})
#define PAIR_OUT(value) Pair pair = value; out[0] = pair.low; out[1] = pair.high
#define TRAITS_I32    1, WORD_IN, WORD_OUT, true,  true
#define TRAITS_U32    1, WORD_IN, WORD_OUT, true,  true
#define TRAITS_B32    1, WORD_IN, WORD_OUT, true,  true
#define TRAITS_PRED   0, WORD_IN, WORD_OUT, true,  true
#define TRAITS_F32    1, WORD_IN, WORD_OUT, false, true
#define TRAITS_F16    1, WORD_IN, WORD_OUT, false, true
#define TRAITS_BF16   1, WORD_IN, WORD_OUT, false, false
#define TRAITS_F16X2  1, WORD_IN, WORD_OUT, false, true
#define TRAITS_BF16X2 1, WORD_IN, WORD_OUT, false, false
#define TRAITS_F64    2, PAIR_IN, PAIR_OUT, false, false

#define ARGUMENTS_1(IN) IN(0)
#define ARGUMENTS_2(IN) IN(0), IN(1)
#define ARGUMENTS_3(IN) IN(0), IN(1), IN(2)
#define ARGUMENTS_4(IN) IN(0), IN(1), IN(2), IN(3)

// The mixes of uniform operands that have a span handler: bit n for the mix whose operands are the
// bits of n. A step that commutes puts a uniform operand second.
#define SPANS_1(op) 0x01
#define SPANS_2(op) (commutes(op) ? 0x05 : 0x07)
#define SPANS_3(op) (commutes(op) ? 0x55 : 0x40)
#define SPANS_4(op) 0

// Integer division is cheap once the work on a uniform divisor is out of the loop.
#define IS_CHEAP(unit, is_integer) \
    ((unit) == UNIT_ALU || (unit) == UNIT_MUL || (unit) == UNIT_FMA || ((unit) == UNIT_DIVIDE && (is_integer)))

#define DEFINE_HANDLERS(name, operation, has_shapes, spans) \
    HANDLER(uniform_##name) { return run_uniform(step, team, operation, OP_##name); } \
    HANDLER(shaped_##name) { return run_shaped(step, team, operation, OP_##name); } \
    HANDLER(rows_##name) { return run_rows(step, team, operation); } \
    DEFINE_SPANS(name, operation, spans) \
    static Handler *pick_##name(unsigned variant) { \
        return variant == VARIANT_UNIFORM ? uniform_##name \
               : variant == VARIANT_ROWS  ? rows_##name \
               : variant == VARIANT_SHAPED ? ((has_shapes) ? shaped_##name : NULL) \
                                           : span_##name(variant); \
    }

#define DEFINE(...) DEFINE_WITH_TRAITS(__VA_ARGS__)
#define DEFINE_WITH_TRAITS(name, unit, arity, makes_nan, results, unused_in, OUT, shaped_out, cheap_out, \
                           words, IN, unused_out, shaped_in, cheap_in) \
    INLINE void apply_##name(const Vec *in, Vec *out) { OUT(lane_##name(ARGUMENTS_##arity(IN))); } \
    DEFINE_HANDLERS(name, ((Operation){apply_##name, (arity) * (words), results, makes_nan, 0}), \
        (shaped_in) && (shaped_out) && (arity) <= 3, \
        ((cheap_in) && (cheap_out) && IS_CHEAP(unit, shaped_in)) * SPANS_##arity(OP_##name))

#define DEFINE_ROW(name, unit, r, s, arity, rounds) \
    DEFINE(name, UNIT_##unit, arity, (rounds) && TYPE_##r == TYPE_F32, TRAITS_##r, TRAITS_##s)
#define ADD_ROW(name, ...) engine->run[OP_##name] = choose_handler; engine->pick[OP_##name] = pick_##name;

// The forms that this file handles: their arity, and whether they make new NaNs. IF_LANEWISE tells
// them from the other forms by how many arguments they turn into.
#define LANEWISE_UNARY      1, true
#define LANEWISE_BINARY     2, true
#define LANEWISE_TERNARY    3, true
#define LANEWISE_QUATERNARY 4, true
#define LANEWISE_SIGN       1, false
#define LANEWISE_MOVE       1, false
#define LANEWISE_COMPARE    2, false
#define THIRD(a, b, c, ...) c
#define IGNORE(...)
#define IF_LANEWISE(ROW, name, unit, r, s, ...) THIRD(__VA_ARGS__, ROW, IGNORE, ~)(name, unit, r, s, __VA_ARGS__)

#define INSTRUCTION(name, opcode, modifier, version, op_class, unit, form, r, s, meaning) \
    IF_LANEWISE(DEFINE_ROW, name, unit, r, s, LANEWISE_##form)
#include "spec/instructions.def"
// clang-format on

void add_arithmetic(Engine *engine) {
#define INSTRUCTION(name, opcode, modifier, version, op_class, unit, form, r, s, meaning)          \
    IF_LANEWISE(ADD_ROW, name, unit, r, s, LANEWISE_##form)
#include "spec/instructions.def"
}
