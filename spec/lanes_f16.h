// Lane arithmetic on f16 and bf16. Results are canonical.
//
// A sum or product is worked out in f32, which has more than twice their precision, so rounding it
// again is rounding once. A multiply-add is first rounded to odd, which has the same effect.
#ifndef SPEC_LANES_F16_H
#define SPEC_LANES_F16_H

#include "spec/lanes_f64.h"

enum { HALF_NAN = 0x7FFF };

#if VECTOR_LANES == 16
typedef __m256i Halves;
#define PACK_HALVES(a) _mm512_cvtepi32_epi16((Native)(a))
#define HALVES_OF(a, part) _mm512_extracti64x4_epi64((Native)(a), part)
#define JOIN_HALVES(first, second) _mm512_inserti64x4(_mm512_castsi256_si512(first), second, 1)
#elif VECTOR_LANES == 8
typedef __m128i Halves;
#define HALVES_OF(a, part) _mm256_extracti128_si256((Native)(a), part)
#define LOW_HALVES _mm256_set1_epi64x(0x0D0C090805040100)
#define PACK_HALVES(a)                                                                             \
    HALVES_OF(_mm256_permute4x64_epi64(_mm256_shuffle_epi8((Native)(a), LOW_HALVES), 8), 0)
#define JOIN_HALVES(first, second) _mm256_set_m128i(second, first)
#endif

#ifdef X86
INLINE Halves narrow_to_halves(Vec a) {
    return X86(cvtps_ph)((VecF)canonical_f32(a), _MM_FROUND_TO_NEAREST_INT | _MM_FROUND_NO_EXC);
}

LANE1(cvt_f32_f16, X86(cvtph_ps)(PACK_HALVES(a)))
LANE1(cvt_f16_f32, X86(cvtepu16_epi32)(narrow_to_halves(a)))

// Every half of `a` as an f32, in an order that only narrow_f16x2 needs to know.
INLINE Pair widen_f16x2(Vec a) {
    return (Pair){(Vec)X86(cvtph_ps)(HALVES_OF(a, 0)), (Vec)X86(cvtph_ps)(HALVES_OF(a, 1))};
}

INLINE Vec narrow_f16x2(Vec low, Vec high) {
    return (Vec)JOIN_HALVES(narrow_to_halves(low), narrow_to_halves(high));
}
#else
INLINE Vec lane_cvt_f32_f16(Vec a) {
    Vec magnitude = a & 0x7FFF;
    Vec normal = (magnitude << 13) + ((127 - 15) << 23);
    Vec subnormal = (Vec)((VecF)lane_cvt_f32_i32(magnitude) * 0x1p-24F);
    Vec special = (Vec)((VecI)magnitude >= 0x7C00) & 0x7F800000;
    return vec_select((VecI)magnitude < 0x400, subnormal, normal | special) | (a & 0x8000) << 16;
}

INLINE Vec lane_cvt_f16_f32(Vec a) {
    Vec magnitude = lane_fabs(a);
    Vec normal = (magnitude - ((127 - 15) << 23) + 0xFFF + (magnitude >> 13 & 1)) >> 13;
    // The last place of 0.5 is that of a subnormal f16, so the addition does the rounding.
    Vec subnormal = (Vec)((VecF)magnitude + 0.5F) & 0x7FF;
    Vec finite = vec_select((VecF)magnitude < 0x1p-14F, subnormal, normal);
    Vec half = lane_imin(finite, vec_splat(0x7C00)) | (a >> 16 & 0x8000);
    return vec_select((VecI)lane_fcmp_ne(a, a), vec_splat(HALF_NAN), half);
}

INLINE Pair widen_f16x2(Vec a) {
    return (Pair){lane_cvt_f32_f16(a), lane_cvt_f32_f16(a >> 16)};
}

INLINE Vec narrow_f16x2(Vec low, Vec high) {
    return lane_cvt_f16_f32(low) | lane_cvt_f16_f32(high) << 16;
}
#endif

LANE1(cvt_f32_bf16, a << 16)

INLINE Vec lane_cvt_bf16_f32(Vec a) {
    Vec rounded = (a + 0x7FFF + (a >> 16 & 1)) >> 16;
    return vec_select((VecI)lane_fcmp_ne(a, a), vec_splat(HALF_NAN), rounded);
}

INLINE Pair widen_bf16x2(Vec a) {
    return (Pair){a << 16, a & 0xFFFF0000};
}

INLINE Vec narrow_bf16x2(Vec low, Vec high) {
    return lane_cvt_bf16_f32(low) | lane_cvt_bf16_f32(high) << 16;
}

// What the rounded sum of x and y lacks of the exact one (Knuth's two-sum).
#define SUM_ERROR(x, y, sum) (((x) - ((sum) - ((sum) - (x)))) + ((y) - ((sum) - (x))))

// `lack` is an f32 with the sign of the exact value less `nearest`; a NaN counts as zero.
INLINE Vec round_to_odd(Vec nearest, Vec lack) {
    VecI inexact = (VecF)lane_fabs(lack) > 0.0F;
    return vec_select(inexact, (nearest + sign_fill(nearest ^ lack)) | 1, nearest);
}

#if VECTOR_LANES == 16
// Of the results rounded down and up, one is odd unless they are equal.
INLINE Vec fma_to_odd(Vec a, Vec b, Vec c) {
    VecF down =
        _mm512_fmadd_round_ps((VecF)a, (VecF)b, (VecF)c, _MM_FROUND_TO_NEG_INF | _MM_FROUND_NO_EXC);
    VecF up =
        _mm512_fmadd_round_ps((VecF)a, (VecF)b, (VecF)c, _MM_FROUND_TO_POS_INF | _MM_FROUND_NO_EXC);
    return (Vec)_mm512_mask_mov_ps(up, _mm512_test_epi32_mask((Native)down, (Native)vec_splat(1)),
                                   down);
}
#define fma_for_f16 fma_to_odd
#define fma_for_bf16 fma_to_odd
#else
// Has the sign of product + addend - nearest.
INLINE VecD excess(VecD product, VecD addend, VecD nearest) {
    VecD sum = product + addend;
    return (sum - nearest) + SUM_ERROR(product, addend, sum);
}

// The product of two f16 is exact in f32.
INLINE Vec fma_for_f16(Vec a, Vec b, Vec c) {
    VecF product = (VecF)a * (VecF)b, sum = product + (VecF)c;
    return round_to_odd((Vec)sum, (Vec)SUM_ERROR(product, (VecF)c, sum));
}

// So is that of two bf16, unless it nears the ends of the range. Then the error is found in
// doubles.
INLINE Vec fma_for_bf16(Vec x, Vec y, Vec z) {
    VecF size = (VecF)lane_fabs(lane_fmul(x, y));
    VecI is_tiny = (size < 0x1p-100F) & ((VecF)x != 0.0F) & ((VecF)y != 0.0F);
    if (__builtin_expect(!vec_bits(is_tiny | (size > 0x1p126F)), true))
        return fma_for_f16(x, y, z);
    Vec nearest = lane_fma(x, y, z);
    Pair product = lane_dmul(WIDEN((VecF)x), WIDEN((VecF)y));
    Pair addend = WIDEN((VecF)z), rounded = WIDEN((VecF)nearest);
    // Read as an f32, a double's high word has its sign, and is a NaN unless it is finite.
    return round_to_odd(nearest, ON_PAIRS(product, addend, rounded, excess(a, b, c)).high);
}
#endif

// clang-format off
#define SINGLE2(name, type, operation) \
    LANE2(name, lane_cvt_##type##_f32(operation(lane_cvt_f32_##type(a), lane_cvt_f32_##type(b))))
#define SINGLE3(name, type, operation) \
    LANE3(name, lane_cvt_##type##_f32( \
        operation(lane_cvt_f32_##type(a), lane_cvt_f32_##type(b), lane_cvt_f32_##type(c))))
#define PACKED2(name, type, operation) \
    INLINE Vec lane_##name(Vec a, Vec b) { \
        Pair x = widen_##type(a), y = widen_##type(b); \
        return narrow_##type(operation(x.low, y.low), operation(x.high, y.high)); \
    }
#define PACKED3(name, type, operation) \
    INLINE Vec lane_##name(Vec a, Vec b, Vec c) { \
        Pair x = widen_##type(a), y = widen_##type(b), z = widen_##type(c); \
        return narrow_##type(operation(x.low, y.low, z.low), operation(x.high, y.high, z.high)); \
    }

SINGLE2(hadd,  f16,    lane_fadd)
SINGLE2(hsub,  f16,    lane_fsub)
SINGLE2(hmul,  f16,    lane_fmul)
SINGLE3(hma,   f16,    fma_for_f16)
PACKED2(hadd2, f16x2,  lane_fadd)
PACKED2(hmul2, f16x2,  lane_fmul)
PACKED3(hma2,  f16x2,  fma_for_f16)
SINGLE2(badd,  bf16,   lane_fadd)
SINGLE2(bsub,  bf16,   lane_fsub)
SINGLE2(bmul,  bf16,   lane_fmul)
SINGLE3(bma,   bf16,   fma_for_bf16)
PACKED2(badd2, bf16x2, lane_fadd)
PACKED2(bmul2, bf16x2, lane_fmul)
PACKED3(bma2,  bf16x2, fma_for_bf16)
// clang-format on

#endif
