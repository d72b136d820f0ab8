// Lane arithmetic that goes through doubles: the f64 instructions and integer division.
#ifndef SPEC_LANES_F64_H
#define SPEC_LANES_F64_H

#include "spec/lanes.h"

// A 64-bit value in each lane, as the two registers that hold it.
typedef struct {
    Vec low, high;
} Pair;

// The same lanes as two vectors of doubles. Each takes two lanes of every four, because shuffles
// that stay within 128 bits are the cheap ones.
typedef struct {
    VecD first, second;
} Doubles;

#define FIRST_WORDS(i) ((i) / 4 * 4 + (i) % 4 / 2 + (i) % 2 * VECTOR_LANES)
#define SECOND_WORDS(i) (FIRST_WORDS(i) + 2)
#define LOW_WORDS(i) ((i) / 4 * 4 + (i) % 2 * 2 + (i) % 4 / 2 * VECTOR_LANES)
#define HIGH_WORDS(i) (LOW_WORDS(i) + 1)

INLINE Doubles as_doubles(Pair a) {
    return (Doubles){(VecD)VEC_SHUFFLE(a.low, a.high, FIRST_WORDS),
                     (VecD)VEC_SHUFFLE(a.low, a.high, SECOND_WORDS)};
}

INLINE Pair as_pair(VecD first, VecD second) {
#ifdef X86
    return (Pair){(Vec)X86(shuffle_ps)((VecF)first, (VecF)second, 0x88),
                  (Vec)X86(shuffle_ps)((VecF)first, (VecF)second, 0xDD)};
#else
    return (Pair){VEC_SHUFFLE((Vec)first, (Vec)second, LOW_WORDS),
                  VEC_SHUFFLE((Vec)first, (Vec)second, HIGH_WORDS)};
#endif
}

// Evaluates an expression of the VecDs a, b and c for both halves of three Doubles.
#define ON_HALF(half, x, y, z, ...)                                                                \
    ({                                                                                             \
        __attribute__((unused)) VecD a = (x).half, b = (y).half, c = (z).half;                     \
        (VecD)(__VA_ARGS__);                                                                       \
    })
#define ON_DOUBLES(x, y, z, ...)                                                                   \
    as_pair(ON_HALF(first, x, y, z, __VA_ARGS__), ON_HALF(second, x, y, z, __VA_ARGS__))
#define ON_PAIRS(x, y, z, ...) ON_DOUBLES(as_doubles(x), as_doubles(y), as_doubles(z), __VA_ARGS__)

INLINE VecD canonical_f64(VecD a) {
    Vec64 is_nan = (Vec64)(a != a); // NOLINT(misc-redundant-expression)
    return (VecD)vec_select((VecI)is_nan, (Vec)((Vec64){0} + INT64_MAX), (Vec)a);
}

// clang-format off
#define F64_BINARY(name, body) \
    INLINE Pair lane_##name(Pair x, Pair y) { return ON_PAIRS(x, y, y, canonical_f64(body)); }
#define F64_COMPARE(name, body) \
    INLINE Vec lane_##name(Pair x, Pair y) { return ON_PAIRS(x, y, y, body).low; }

F64_BINARY(dadd, a + b)
F64_BINARY(dsub, a - b)
F64_BINARY(dmul, a * b)
F64_BINARY(ddiv, a / b)

F64_COMPARE(dcmp_eq,    a == b)
F64_COMPARE(dcmp_ne,    a != b)
F64_COMPARE(dcmp_lt,    a < b)
F64_COMPARE(dcmp_le,    a <= b)
F64_COMPARE(dcmp_gt,    a > b)
F64_COMPARE(dcmp_ge,    a >= b)
F64_COMPARE(dcmp_ord,   (a <= b) | (a > b))
F64_COMPARE(dcmp_unord, ~((a <= b) | (a > b)))
// clang-format on

INLINE Pair lane_dma(Pair x, Pair y, Pair z) {
    return ON_PAIRS(x, y, z, canonical_f64(vec_fma_double(a, b, c)));
}

INLINE Pair lane_dsqrt(Pair x) {
    return ON_PAIRS(x, x, x, canonical_f64(vec_sqrt_double(a)));
}

// Narrowing works on one vector of twice the width, which holds the lanes in order.
typedef double WideD __attribute__((vector_size(2 * VECTOR_BYTES)));
typedef union {
    WideD values;
    Vec words[2];
} InOrder;

#define EVEN_LANES(i) (2 * (i))
#define ODD_LANES(i) (2 * (i) + 1)
#define ZIP_FIRST(i) ((i) / 2 + (i) % 2 * VECTOR_LANES)
#define ZIP_SECOND(i) (ZIP_FIRST(i) + VECTOR_LANES / 2)

// Two vectors' words, taken alternately, and the reverse.
INLINE Pair unzip_words(Vec first, Vec second) {
#if VECTOR_LANES == 8
    // Half the work of what compilers make of the portable form.
    Pair mixed = as_pair((VecD)first, (VecD)second);
    return (Pair){(Vec)_mm256_permute4x64_epi64((Native)mixed.low, 0xD8),
                  (Vec)_mm256_permute4x64_epi64((Native)mixed.high, 0xD8)};
#else
    return (Pair){VEC_SHUFFLE(first, second, EVEN_LANES), VEC_SHUFFLE(first, second, ODD_LANES)};
#endif
}

INLINE void zip_words(Pair a, Vec words[2]) {
    words[0] = VEC_SHUFFLE(a.low, a.high, ZIP_FIRST);
    words[1] = VEC_SHUFFLE(a.low, a.high, ZIP_SECOND);
}

#define WIDEN(value)                                                                               \
    ({                                                                                             \
        union {                                                                                    \
            __typeof__(value) whole;                                                               \
            __typeof__((value)[0]) __attribute__((vector_size(VECTOR_BYTES / 2))) halves[2];       \
        } parts = {value};                                                                         \
        unzip_words((Vec) __builtin_convertvector(parts.halves[0], VecD),                          \
                    (Vec) __builtin_convertvector(parts.halves[1], VecD));                         \
    })
#define NARROW(pair, type)                                                                         \
    ({                                                                                             \
        InOrder wide;                                                                              \
        zip_words(pair, wide.words);                                                               \
        (Vec) __builtin_convertvector(wide.values, type);                                          \
    })

INLINE Pair lane_cvt_f64_f32(Vec a) {
    Pair wide = WIDEN((VecF)canonical_f32(a));
    return (Pair){wide.low | lane_fcmp_ne(a, a), wide.high};
}

INLINE Pair lane_cvt_f64_i32(Vec a) {
    return WIDEN((VecI)a);
}

INLINE Vec lane_cvt_f32_f64(Pair a) {
    return NARROW(a, VecF);
}

// 2^52 has a last place of 1, so its low word is an integer that it has been added to.
INLINE Doubles unsigned_doubles(Vec a) {
    Doubles biased = as_doubles((Pair){a, vec_splat(0x43300000)});
    return (Doubles){biased.first - 0x1p52, biased.second - 0x1p52};
}

INLINE Pair lane_cvt_f64_u32(Vec a) {
    Doubles value = unsigned_doubles(a);
    return as_pair(value.first, value.second);
}

// NaN gives 0.
INLINE VecD clamp_f64(VecD a, double least, double most) {
    Vec64 inside = (Vec64)((a >= least) & (a <= most));
    return (VecD)(((Vec64)a & inside) | ((Vec64)((VecD){0} + least) & (Vec64)(a < least)) |
                  ((Vec64)((VecD){0} + most) & (Vec64)(a > most)));
}

INLINE Vec lane_cvt_i32_f64(Pair x) {
    return NARROW(ON_PAIRS(x, x, x, clamp_f64(a, INT32_MIN, INT32_MAX)), VecI);
}

INLINE Vec lane_cvt_u32_f64(Pair x) {
    return NARROW(ON_PAIRS(x, x, x, clamp_f64(a, 0, UINT32_MAX)), Vec);
}

// (a + 1/2) / b - 1/2 is nearer to the quotient than to any other integer, by a margin far above a
// double's error, and the last addition rounds it into the low word. A loop with one divisor needs
// its reciprocal only once.
INLINE Vec lane_udiv(Vec x, Vec y) {
    Doubles dividend = unsigned_doubles(x), divisor = unsigned_doubles(y);
    Pair quotient = ON_DOUBLES(dividend, divisor, divisor, (a + 0.5) * (1 / b) - 0.5 + 0x1.8p52);
    return quotient.low & (Vec)(y != 0);
}

INLINE Vec lane_idiv(Vec a, Vec b) {
    Vec negative = sign_fill(a ^ b);
    return (lane_udiv(lane_iabs(a), lane_iabs(b)) ^ negative) - negative;
}

LANE2(umod, (a - lane_udiv(a, b) * b) & (Vec)(b != 0))
LANE2(imod, (a - lane_idiv(a, b) * b) & (Vec)(b != 0))

#endif
