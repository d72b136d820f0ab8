// Pairs of steps that run as one, so that the first one's result never goes through memory.
#include "emu/vector/lanewise.h"

// clang-format off
#define INTO_EACH(DO, first, a, b, c) DO(first, a) DO(first, b) DO(first, c)
// The first's result is the second's source 0.
#define WORD_PAIRS(DO) \
    INTO_EACH(DO, shl,  iadd, or,   xor) \
    INTO_EACH(DO, shr,  and,  or,   xor) \
    INTO_EACH(DO, shr,  iadd, imul, shl) \
    INTO_EACH(DO, and,  iadd, imul, shl) \
    INTO_EACH(DO, iadd, iadd, and,  xor) \
    INTO_EACH(DO, xor,  iadd, imul, xor) \
    DO(imul, iadd) DO(imul, xor) DO(iadd, shl) DO(iadd, imul) DO(and, xor) DO(imax, imin)
#define FLOAT_PAIRS(DO) \
    INTO_EACH(DO, fmul, fadd, fsub, fmul) \
    INTO_EACH(DO, fadd, fadd, fsub, fmul) \
    DO(fsub, fadd) DO(fsub, fmul)
#define COMPARE_PAIRS(DO) \
    INTO_EACH(DO, fadd, fcmp_lt, fcmp_le, fcmp_gt) \
    DO(and, icmp_eq) DO(and, icmp_ne)

#define DEFINE_PAIR(first, second, results, makes_nan) \
    INLINE void apply_##first##_##second(const Vec *in, Vec *out) { \
        out[0] = lane_##second(lane_##first(in[0], in[1]), in[2]); \
    } \
    DEFINE_SPANS(first##_##second, ((Operation){apply_##first##_##second, 3, results, makes_nan, 2}), 0x55)
#define DEFINE_WORD_PAIR(first, second) DEFINE_PAIR(first, second, 1, false)
#define DEFINE_FLOAT_PAIR(first, second) DEFINE_PAIR(first, second, 1, true)
#define DEFINE_COMPARE_PAIR(first, second) DEFINE_PAIR(first, second, 0, false)
WORD_PAIRS(DEFINE_WORD_PAIR)
FLOAT_PAIRS(DEFINE_FLOAT_PAIR)
COMPARE_PAIRS(DEFINE_COMPARE_PAIR)

// Two steps of a polynomial: the addends are uniform, and so is the leading coefficient.
INLINE void apply_horner(const Vec *in, Vec *out) {
    out[0] = lane_fma(lane_fma(in[0], in[1], in[2]), in[3], in[4]);
}
#define HORNER_SPANS(DO) \
    EACH_WRITING(DO, 20, horner, ((Operation){apply_horner, 5, 1, true, 3}), ~0U) \
    EACH_WRITING(DO, 22, horner, ((Operation){apply_horner, 5, 1, true, 3}), ~0U)
HORNER_SPANS(SPAN_HANDLER)

INLINE Handler *span_horner(unsigned variant) {
    switch (variant) {
    HORNER_SPANS(SPAN_CASE)
    default: return NULL;
    }
}

#define PAIR_CASE(first, second) \
    case OP_##first * OP_COUNT + OP_##second: return span_##first##_##second(variant);
// clang-format on

Handler *pick_pair(Op first, Op second, unsigned variant) {
    // With narrow vectors the gain is not worth the code.
    if (VECTOR_LANES < 8)
        return NULL;
    switch (first * OP_COUNT + second) {
        WORD_PAIRS(PAIR_CASE)
        FLOAT_PAIRS(PAIR_CASE)
        COMPARE_PAIRS(PAIR_CASE)
    case OP_fma *OP_COUNT + OP_fma: return span_horner(variant);
    default: return NULL;
    }
}

static bool has_pair(Op first, Op second) {
    return pick_pair(first, second, SPAN_VARIANT(first == OP_fma ? 20 : 0, WRITE_RAW)) != NULL;
}

void add_pairs(Engine *engine) {
    engine->has_pair = has_pair;
}
