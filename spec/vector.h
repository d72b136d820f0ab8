// A vector of 32-bit lanes, as wide as the including file's compiler flags allow, and the few
// operations on it that GNU C cannot spell. Each has a portable body, which is the baseline.
#ifndef SPEC_VECTOR_H
#define SPEC_VECTOR_H

#include <math.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

// EACH_LANE(F) is the list F(0), F(1), ..., for constant vectors and shuffles.
#define FOUR_LANES(F, n) F((n)), F(((n) + 1)), F(((n) + 2)), F(((n) + 3))
#if defined(__AVX512F__) && defined(__AVX512DQ__) && defined(__AVX512BW__)
#include <immintrin.h>
#define VECTOR_LANES 16
#define EACH_LANE(F) FOUR_LANES(F, 0), FOUR_LANES(F, 4), FOUR_LANES(F, 8), FOUR_LANES(F, 12)
#define X86(name) _mm512_##name
typedef __m512i Native;
#elif defined(__AVX2__) && defined(__FMA__) && defined(__F16C__)
#include <immintrin.h>
#define VECTOR_LANES 8
#define EACH_LANE(F) FOUR_LANES(F, 0), FOUR_LANES(F, 4)
#define X86(name) _mm256_##name
typedef __m256i Native;
#else
#define VECTOR_LANES 4
#define EACH_LANE(F) FOUR_LANES(F, 0)
#endif

// The engine's handlers are made by inlining general code with constant arguments. Without that, as
// under -O0 or -fno-inline, they are slow and quick to build.
#ifdef __NO_INLINE__
#define INLINE static inline
#define UNROLLED
#else
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED _Pragma("GCC unroll 8")
#endif
#define FOR_EACH_LANE(i) for (unsigned(i) = 0; (i) < VECTOR_LANES; (i)++)

enum { VECTOR_BYTES = 4 * VECTOR_LANES };

// Values are kept as Vec, and cast to the others for an operation. A comparison gives all ones or
// all zeros in each lane: a "condition" below.
typedef uint32_t Vec __attribute__((vector_size(VECTOR_BYTES)));
typedef int32_t VecI __attribute__((vector_size(VECTOR_BYTES)));
typedef float VecF __attribute__((vector_size(VECTOR_BYTES)));
typedef uint64_t Vec64 __attribute__((vector_size(VECTOR_BYTES)));
typedef double VecD __attribute__((vector_size(VECTOR_BYTES)));

// Lane i of the result is lane INDEX(i) of a followed by b.
#ifdef __clang__
#define VEC_SHUFFLE(a, b, INDEX) __builtin_shufflevector(a, b, EACH_LANE(INDEX))
#else
#define VEC_SHUFFLE(a, b, INDEX) __builtin_shuffle(a, b, (Vec){EACH_LANE(INDEX)})
#endif

#define SAME_LANE(i) (i)
#define VEC_IOTA ((Vec){EACH_LANE(SAME_LANE)})

INLINE Vec vec_splat(uint32_t value) {
    return (Vec){0} + value;
}

INLINE Vec vec_load(const void *from) {
    Vec value;
    memcpy(&value, from, sizeof value);
    return value;
}

// For a value with several uses, which GCC would otherwise load once for each.
INLINE Vec vec_load_once(const void *from) {
    Vec value = vec_load(from);
#ifdef X86
    __asm__("" : "+v"(value));
#endif
    return value;
}

INLINE void vec_store(void *to, Vec value) {
    memcpy(to, &value, sizeof value);
}

// An aligned store that passes by the caches. Other threads see it after vec_finish.
INLINE void vec_stream(void *to, Vec value) {
#if VECTOR_LANES == 16
    _mm512_stream_si512(to, (Native)value);
#elif VECTOR_LANES == 8
    _mm256_stream_si256(to, (Native)value);
#else
    vec_store(to, value);
#endif
}

// Call before going back to code that may be built without AVX.
INLINE void vec_finish(void) {
#ifdef X86
    _mm_sfence();
    _mm256_zeroupper();
#endif
}

INLINE Vec vec_select(VecI condition, Vec a, Vec b) {
#if VECTOR_LANES == 8
    return (Vec)_mm256_blendv_ps((VecF)b, (VecF)a, (VecF)condition);
#else
    return (a & (Vec)condition) | (b & ~(Vec)condition);
#endif
}

INLINE Vec vec_replace_nan(Vec a, Vec replacement) {
#if VECTOR_LANES == 16
    return (Vec)_mm512_mask_mov_ps((VecF)a, _mm512_cmpunord_ps_mask((VecF)a, (VecF)a),
                                   (VecF)replacement);
#else
    return vec_select((VecF)a != (VecF)a, replacement, a); // NOLINT(misc-redundant-expression)
#endif
}

// A condition as one bit a lane.
INLINE uint32_t vec_bits(VecI condition) {
#if VECTOR_LANES == 16
    return _mm512_movepi32_mask((Native)condition);
#elif VECTOR_LANES == 8
    return (uint32_t)_mm256_movemask_ps((VecF)condition);
#else
    Vec bits = (Vec)condition & (Vec){1, 2, 4, 8};
    uint64_t halves = ((Vec64)bits)[0] | ((Vec64)bits)[1];
    return (uint32_t)(halves | halves >> 32);
#endif
}

// The conditions of 32 lanes as one bit each.
INLINE uint32_t vec_block_bits(const Vec *conditions) {
#if VECTOR_LANES == 8
    const Native *parts = (const Native *)conditions;
    Native bytes = _mm256_packs_epi16(_mm256_packs_epi32(parts[0], parts[1]),
                                      _mm256_packs_epi32(parts[2], parts[3]));
    return (uint32_t)_mm256_movemask_epi8(
        _mm256_permutevar8x32_epi32(bytes, (Native)(Vec){0, 4, 1, 5, 2, 6, 3, 7}));
#else
    uint32_t bits = 0;
    UNROLLED for (unsigned i = 0; i < 32 / VECTOR_LANES; i++) {
        bits |= vec_bits((VecI)conditions[i]) << i * VECTOR_LANES;
    }
    return bits;
#endif
}

// These four act on lane i where bit `first + i` of `bits` is set.
#if VECTOR_LANES == 8
INLINE Native bits_as_signs(uint32_t bits, unsigned first) {
    return (Native)(vec_splat(bits) << (31 - first - VEC_IOTA));
}
#endif

INLINE Vec vec_select_bits(uint32_t bits, unsigned first, Vec a, Vec b) {
#if VECTOR_LANES == 16
    return (Vec)_mm512_mask_mov_epi32((Native)b, (__mmask16)(bits >> first), (Native)a);
#elif VECTOR_LANES == 8
    return (Vec)_mm256_blendv_ps((VecF)b, (VecF)a, (VecF)bits_as_signs(bits, first));
#else
    return vec_select((vec_splat(bits >> first) & (Vec){1, 2, 4, 8}) == 0, b, a);
#endif
}

// The other lanes come from `old`, and their memory is not touched.
INLINE Vec vec_gather_bits(uint32_t bits, unsigned first, uintptr_t origin, Vec offsets, Vec old) {
#if VECTOR_LANES == 16
    // The instruction's offsets are signed.
    const uint32_t half = UINT32_C(1) << 31;
    return (Vec)_mm512_mask_i32gather_epi32((Native)old, (__mmask16)(bits >> first),
                                            (Native)(offsets ^ half), (const void *)(origin + half),
                                            1);
#else
    FOR_EACH_LANE (i)
        if (bits >> (first + i) & 1)
            old[i] = *(const uint32_t *)(origin + offsets[i]);
    return old;
#endif
}

INLINE Vec vec_load_bits(uint32_t bits, unsigned first, const void *from, Vec old) {
#if VECTOR_LANES == 16
    return (Vec)_mm512_mask_loadu_epi32((Native)old, (__mmask16)(bits >> first), from);
#elif VECTOR_LANES == 8
    Vec loaded = (Vec)_mm256_maskload_epi32(from, bits_as_signs(bits, first));
    return vec_select_bits(bits, first, loaded, old);
#else
    return vec_gather_bits(bits, first, (uintptr_t)from, VEC_IOTA * 4, old);
#endif
}

INLINE void vec_store_bits(uint32_t bits, unsigned first, void *to, Vec value) {
#if VECTOR_LANES == 16
    _mm512_mask_storeu_epi32(to, (__mmask16)(bits >> first), (Native)value);
#elif VECTOR_LANES == 8
    _mm256_maskstore_epi32(to, bits_as_signs(bits, first), (Native)value);
#else
    FOR_EACH_LANE (i)
        if (bits >> (first + i) & 1)
            *(uint32_t *)((uintptr_t)to + sizeof(uint32_t) * i) = value[i];
#endif
}

// Lane i of the result is lane index[i] % VECTOR_LANES of `value`.
INLINE Vec vec_permute(Vec value, Vec index) {
#if VECTOR_LANES == 16
    return (Vec)_mm512_permutexvar_epi32((Native)index, (Native)value);
#elif VECTOR_LANES == 8
    return (Vec)_mm256_permutevar8x32_epi32((Native)value, (Native)index);
#else
    Vec result;
    FOR_EACH_LANE (i)
        result[i] = value[index[i] % VECTOR_LANES];
    return result;
#endif
}

// The same, for indices that stay within each set of four lanes.
INLINE Vec vec_permute_fours(Vec value, Vec index) {
#ifdef X86
    return (Vec)X86(permutevar_ps)((VecF)value, (Native)index);
#else
    return vec_permute(value, index);
#endif
}

// Lane i of the result is lane i ^ distance of `value`, for a constant power of two.
INLINE Vec vec_butterfly(Vec value, unsigned distance) {
#define XOR_1(i) ((i) ^ 1)
#define XOR_2(i) ((i) ^ 2)
#define XOR_4(i) ((i) ^ 4)
#define XOR_8(i) (((i) ^ 8) % VECTOR_LANES)
    switch (distance) {
    case 1: return VEC_SHUFFLE(value, value, XOR_1);
    case 2: return VEC_SHUFFLE(value, value, XOR_2);
    case 4: return VEC_SHUFFLE(value, value, XOR_4);
    default: return VEC_SHUFFLE(value, value, XOR_8);
    }
}

#ifdef X86
#define DEFINE_EXTREME(name, intrinsic, type, beats)                                               \
    INLINE Vec name(Vec a, Vec b) {                                                                \
        return (Vec)X86(intrinsic)((Native)a, (Native)b);                                          \
    }
#else
#define DEFINE_EXTREME(name, intrinsic, type, beats)                                               \
    INLINE Vec name(Vec a, Vec b) {                                                                \
        return vec_select((type)a beats(type) b, a, b);                                            \
    }
#endif
DEFINE_EXTREME(vec_min_signed, min_epi32, VecI, <)
DEFINE_EXTREME(vec_max_signed, max_epi32, VecI, >)
DEFINE_EXTREME(vec_min_unsigned, min_epu32, Vec, <)
DEFINE_EXTREME(vec_max_unsigned, max_epu32, Vec, >)

// The 64-bit products of the low halves.
INLINE Vec64 vec_multiply_halves(Vec64 a, Vec64 b) {
#ifdef X86
    return (Vec64)X86(mul_epu32)((Native)a, (Native)b);
#else
    return (a & UINT32_MAX) * (b & UINT32_MAX);
#endif
}

#ifdef X86
#define LANE_BY_LANE(a, intrinsic, portable) return intrinsic
#else
#define LANE_BY_LANE(a, intrinsic, portable)                                                       \
    for (unsigned i = 0; i < sizeof(a) / sizeof((a)[0]); i++)                                      \
        (a)[i] = portable;                                                                         \
    return a
#endif
#if VECTOR_LANES == 16
#define X86_ROUND(a, mode) _mm512_roundscale_ps(a, _MM_FROUND_TO_##mode | _MM_FROUND_NO_EXC)
#else
#define X86_ROUND(a, mode) _mm256_round_ps(a, _MM_FROUND_TO_##mode | _MM_FROUND_NO_EXC)
#endif

INLINE VecF vec_fma(VecF a, VecF b, VecF c) {
    LANE_BY_LANE(a, X86(fmadd_ps)(a, b, c), fmaf(a[i], b[i], c[i]));
}

INLINE VecD vec_fma_double(VecD a, VecD b, VecD c) {
    LANE_BY_LANE(a, X86(fmadd_pd)(a, b, c), fma(a[i], b[i], c[i]));
}

INLINE VecF vec_sqrt(VecF a) {
    LANE_BY_LANE(a, X86(sqrt_ps)(a), sqrtf(a[i]));
}

INLINE VecD vec_sqrt_double(VecD a) {
    LANE_BY_LANE(a, X86(sqrt_pd)(a), sqrt(a[i]));
}

INLINE VecF vec_floor(VecF a) {
    LANE_BY_LANE(a, X86_ROUND(a, NEG_INF), floorf(a[i]));
}

INLINE VecF vec_ceil(VecF a) {
    LANE_BY_LANE(a, X86_ROUND(a, POS_INF), ceilf(a[i]));
}

INLINE VecF vec_trunc(VecF a) {
    LANE_BY_LANE(a, X86_ROUND(a, ZERO), truncf(a[i]));
}

INLINE VecF vec_round_even(VecF a) {
    LANE_BY_LANE(a, X86_ROUND(a, NEAREST_INT), rintf(a[i]));
}

#endif
