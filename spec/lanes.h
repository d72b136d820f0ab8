// Lane arithmetic on 32-bit values: lane_NAME is what instruction NAME does to a vector of lanes.
// It needs the default floating-point environment and no contraction.
//
// An f32 result may be any NaN, and whoever looks at its bits applies canonical_f32 first.
#ifndef SPEC_LANES_H
#define SPEC_LANES_H

#include "spec/vector.h"

#define SIGN_BIT 0x80000000U
#define F32_NAN 0x7FFFFFFFU
#define F32_ONE 0x3F800000U

// clang-format off
#define LANE1(name, body) INLINE Vec lane_##name(Vec a) { return (Vec)(body); }
#define LANE2(name, body) INLINE Vec lane_##name(Vec a, Vec b) { return (Vec)(body); }
#define LANE3(name, body) INLINE Vec lane_##name(Vec a, Vec b, Vec c) { return (Vec)(body); }

LANE1(mov,    a)
LANE2(iadd,   a + b)
LANE2(isub,   a - b)
LANE2(imul,   a * b)
LANE3(imad,   a * b + c)
LANE1(ineg,   -a)
LANE2(imin,   vec_min_signed(a, b))
LANE2(imax,   vec_max_signed(a, b))
LANE2(umin,   vec_min_unsigned(a, b))
LANE2(umax,   vec_max_unsigned(a, b))
LANE1(iabs,   lane_imax(a, -a))
LANE3(iclamp, lane_imin(lane_imax(a, b), c))

LANE2(and,    a & b)
LANE2(or,     a | b)
LANE2(xor,    a ^ b)
LANE1(not,    ~a)
LANE2(shl,    a << (b & 31))
LANE2(shr,    a >> (b & 31))
LANE2(sar,    (VecI)a >> (VecI)(b & 31))

LANE2(icmp_eq, a == b)
LANE2(icmp_ne, a != b)
LANE2(icmp_lt, (VecI)a < (VecI)b)
LANE2(icmp_le, (VecI)a <= (VecI)b)
LANE2(icmp_gt, (VecI)a > (VecI)b)
LANE2(icmp_ge, (VecI)a >= (VecI)b)
LANE2(ucmp_lt, a < b)
LANE2(ucmp_le, a <= b)
LANE2(ucmp_gt, a > b)
LANE2(ucmp_ge, a >= b)

LANE2(fadd,   (VecF)a + (VecF)b)
LANE2(fsub,   (VecF)a - (VecF)b)
LANE2(fmul,   (VecF)a * (VecF)b)
LANE2(fdiv,   (VecF)a / (VecF)b)
LANE3(fma,    vec_fma((VecF)a, (VecF)b, (VecF)c))
LANE1(fneg,   a ^ SIGN_BIT)
LANE1(fabs,   a & ~SIGN_BIT)
LANE1(fsqrt,  vec_sqrt((VecF)a))
LANE1(frcp,   1.0F / (VecF)a)
LANE1(frsqrt, lane_frcp(lane_fsqrt(a)))
LANE1(ffloor, vec_floor((VecF)a))
LANE1(fceil,  vec_ceil((VecF)a))
LANE1(fround, vec_round_even((VecF)a))
LANE1(ftrunc, vec_trunc((VecF)a))
LANE1(ffract, lane_fsub(a, lane_ffloor(a)))

LANE2(fcmp_eq,    (VecF)a == (VecF)b)
LANE2(fcmp_ne,    (VecF)a != (VecF)b)
LANE2(fcmp_lt,    (VecF)a < (VecF)b)
LANE2(fcmp_le,    (VecF)a <= (VecF)b)
LANE2(fcmp_gt,    (VecF)a > (VecF)b)
LANE2(fcmp_ge,    (VecF)a >= (VecF)b)
LANE2(fcmp_ord,   lane_fcmp_eq(a, a) & lane_fcmp_eq(b, b))
LANE2(fcmp_unord, lane_fcmp_ne(a, a) | lane_fcmp_ne(b, b))

LANE1(cvt_f32_i32, __builtin_convertvector((VecI)a, VecF))
LANE1(cvt_f32_u32, __builtin_convertvector(a, VecF))
// clang-format on

INLINE Vec canonical_f32(Vec a) {
    return vec_replace_nan(a, vec_splat(F32_NAN));
}

// Equal operands differ at most in the sign of zero, which the last step settles.
INLINE Vec lane_fmin(Vec a, Vec b) {
    Vec lesser = vec_select((VecI)(lane_fcmp_lt(a, b) | lane_fcmp_ne(b, b)), a, b);
    return lesser | (lane_fcmp_eq(a, b) & a);
}

INLINE Vec lane_fmax(Vec a, Vec b) {
    Vec greater = vec_select((VecI)(lane_fcmp_gt(a, b) | lane_fcmp_ne(b, b)), a, b);
    return greater & ~(lane_fcmp_eq(a, b) & ~a);
}

LANE3(fclamp, lane_fmin(lane_fmax(a, b), c))

INLINE Vec lane_fsat(Vec a) {
    return lane_imin(a & (Vec)((VecF)a > 0.0F), vec_splat(F32_ONE));
}

INLINE Vec lane_cvt_i32_f32(Vec a) {
    Vec fits = (Vec)((VecF)lane_fabs(a) < 0x1p31F);
    Vec inside = (Vec) __builtin_convertvector((VecF)(a & fits), VecI);
    return inside | ((Vec)((VecF)a >= 0x1p31F) >> 1) | ((Vec)((VecF)a <= -0x1p31F) << 31);
}

INLINE Vec lane_cvt_u32_f32(Vec a) {
    Vec too_large = (Vec)((VecF)a >= 0x1p32F);
    Vec inside = a & (Vec)((VecF)a > 0.0F) & ~too_large;
    return __builtin_convertvector((VecF)inside, Vec) | too_large;
}

INLINE Vec sign_fill(Vec a) {
    return (Vec)((VecI)a >> 31);
}

INLINE Vec lane_imul_hi(Vec a, Vec b) {
    Vec64 even = vec_multiply_halves((Vec64)a, (Vec64)b);
    Vec64 odd = vec_multiply_halves((Vec64)a >> 32, (Vec64)b >> 32);
    return (Vec)(even >> 32 | (odd & ~(uint64_t)UINT32_MAX));
}

LANE2(imul_hi_i32, lane_imul_hi(a, b) - (sign_fill(a) & b) - (sign_fill(b) & a))

INLINE Vec lane_bitcount(Vec a) {
    a -= a >> 1 & 0x55555555;
    a = (a & 0x33333333) + (a >> 2 & 0x33333333);
    return ((a + (a >> 4)) & 0x0F0F0F0F) * 0x01010101 >> 24;
}

// The lowest set bit is a power of two, so its index is its exponent as a float.
INLINE Vec lane_bitfind(Vec a) {
    return ((lane_cvt_f32_i32(a & -a) >> 23 & 0xFF) - 127) | (Vec)(a == 0);
}

INLINE Vec lane_bitrev(Vec a) {
    a = (a >> 1 & 0x55555555) | (a & 0x55555555) << 1;
    a = (a >> 2 & 0x33333333) | (a & 0x33333333) << 2;
    a = (a >> 4 & 0x0F0F0F0F) | (a & 0x0F0F0F0F) << 4;
    a = (a >> 8 & 0x00FF00FF) | (a & 0x00FF00FF) << 8;
    return a >> 16 | a << 16;
}

INLINE Vec low_bits(Vec count) {
    return ~lane_shl(vec_splat(UINT32_MAX), count);
}

LANE3(bfe, lane_shr(a, b) & low_bits(c))

INLINE Vec lane_bfi(Vec a, Vec b, Vec c, Vec d) {
    Vec field = lane_shl(low_bits(d), c);
    return (a & ~field) | (lane_shl(b, c) & field);
}

#endif
