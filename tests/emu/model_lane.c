#include "tests/emu/model_lane.h"

#include <mpfr.h>
#include <stdlib.h>

#include "conformance/fuzz/format.h"

#define EXACT(name) MPFR_DECL_INIT(name, 64)

static void unpack(mpfr_t number, uint64_t bits, Type type) {
    if (!isa_types[type].is_float) {
        mpfr_set_sj(number, type == TYPE_I32 ? (int32_t)bits : (intmax_t)bits, MPFR_RNDN);
        return;
    }
    Format f = format_of(type);
    uint64_t magnitude = bits % f.sign, fraction = bits % f.unit;
    intmax_t exponent = (intmax_t)(magnitude / f.unit), scale = f.bias + f.fraction_bits;
    if (magnitude > f.infinity)
        mpfr_set_nan(number);
    else if (magnitude == f.infinity)
        mpfr_set_inf(number, 1);
    else if (exponent == 0)
        mpfr_set_uj_2exp(number, fraction, 1 - scale, MPFR_RNDN);
    else
        mpfr_set_uj_2exp(number, f.unit + fraction, exponent - scale, MPFR_RNDN);
    if (bits & f.sign)
        mpfr_neg(number, number, MPFR_RNDN);
}

// `number` has the format's precision; `inexact` says which way it was rounded to get there.
static uint64_t pack(mpfr_t number, int inexact, Format f) {
    mpfr_exp_t least = mpfr_get_emin(), most = mpfr_get_emax();
    mpfr_set_emin(2 - f.bias - f.fraction_bits);
    mpfr_set_emax(f.bias + 1);
    mpfr_subnormalize(number, mpfr_check_range(number, inexact, MPFR_RNDN), MPFR_RNDN);
    mpfr_set_emin(least);
    mpfr_set_emax(most);

    if (mpfr_nan_p(number))
        return f.sign - 1;
    uint64_t sign = mpfr_signbit(number) ? f.sign : 0;
    if (!mpfr_regular_p(number))
        return sign | (mpfr_inf_p(number) ? f.infinity : 0);
    long exponent = mpfr_get_exp(number) - 1 + f.bias;
    if (exponent < 1)
        exponent = 1;
    mpfr_abs(number, number, MPFR_RNDN);
    mpfr_mul_2si(number, number, f.fraction_bits + f.bias - exponent, MPFR_RNDN);
    return sign | ((uint64_t)(exponent - 1) * f.unit + mpfr_get_uj(number, MPFR_RNDN));
}

// clang-format off
static int operate(Op op, mpfr_t r, mpfr_t a, mpfr_t b, mpfr_t c) {
    switch (op) {
    case OP_fadd: case OP_hadd: case OP_hadd2: case OP_badd: case OP_badd2: case OP_dadd:
        return mpfr_add(r, a, b, MPFR_RNDN);
    case OP_fsub: case OP_hsub: case OP_bsub: case OP_dsub:
        return mpfr_sub(r, a, b, MPFR_RNDN);
    case OP_fmul: case OP_hmul: case OP_hmul2: case OP_bmul: case OP_bmul2: case OP_dmul:
        return mpfr_mul(r, a, b, MPFR_RNDN);
    case OP_fma: case OP_hma: case OP_hma2: case OP_bma: case OP_bma2: case OP_dma:
        return mpfr_fma(r, a, b, c, MPFR_RNDN);
    case OP_fdiv: case OP_ddiv: return mpfr_div(r, a, b, MPFR_RNDN);
    case OP_fsqrt: case OP_dsqrt: return mpfr_sqrt(r, a, MPFR_RNDN);
    case OP_fmin: return mpfr_min(r, a, b, MPFR_RNDN);
    case OP_fmax: return mpfr_max(r, a, b, MPFR_RNDN);
    case OP_ffloor: return mpfr_rint_floor(r, a, MPFR_RNDN);
    case OP_fceil: return mpfr_rint_ceil(r, a, MPFR_RNDN);
    case OP_fround: return mpfr_rint_roundeven(r, a, MPFR_RNDN);
    case OP_ftrunc: return mpfr_rint_trunc(r, a, MPFR_RNDN);
    case OP_cvt_f32_i32: case OP_cvt_f32_u32: case OP_cvt_f64_i32: case OP_cvt_f64_u32:
    case OP_cvt_f32_f16: case OP_cvt_f16_f32: case OP_cvt_f32_bf16: case OP_cvt_bf16_f32:
    case OP_cvt_f32_f64: case OP_cvt_f64_f32:
        return mpfr_set(r, a, MPFR_RNDN);
    default: abort();
    }
}

static bool compare(Op op, mpfr_t a, mpfr_t b) {
    switch (op) {
    case OP_icmp_eq: case OP_fcmp_eq: case OP_dcmp_eq: return mpfr_equal_p(a, b);
    case OP_icmp_ne: case OP_fcmp_ne: case OP_dcmp_ne: return !mpfr_equal_p(a, b);
    case OP_icmp_lt: case OP_ucmp_lt: case OP_fcmp_lt: case OP_dcmp_lt: return mpfr_less_p(a, b);
    case OP_icmp_gt: case OP_ucmp_gt: case OP_fcmp_gt: case OP_dcmp_gt: return mpfr_less_p(b, a);
    case OP_icmp_le: case OP_ucmp_le: case OP_fcmp_le: case OP_dcmp_le:
        return mpfr_lessequal_p(a, b);
    case OP_icmp_ge: case OP_ucmp_ge: case OP_fcmp_ge: case OP_dcmp_ge:
        return mpfr_lessequal_p(b, a);
    case OP_fcmp_ord: case OP_dcmp_ord: return !mpfr_unordered_p(a, b);
    case OP_fcmp_unord: case OP_dcmp_unord: return mpfr_unordered_p(a, b);
    default: abort();
    }
}
// clang-format on

static uint32_t saturate(mpfr_t number, long least, long most) {
    if (mpfr_nan_p(number))
        return 0;
    if (mpfr_cmp_si(number, least) < 0)
        return (uint32_t)least;
    return (uint32_t)(mpfr_cmp_si(number, most) > 0 ? most : mpfr_get_si(number, MPFR_RNDZ));
}

static uint64_t by_mpfr(Op op, uint64_t a_bits, uint64_t b_bits, uint64_t c_bits) {
    Type result = isa_ops[op].operands[0].type, source = isa_ops[op].operands[1].type;
    EXACT(a);
    EXACT(b);
    EXACT(c);
    unpack(a, a_bits, source);
    unpack(b, b_bits, source);
    unpack(c, c_bits, source);
    if (result == TYPE_PRED)
        return compare(op, a, b);
    if (result == TYPE_I32)
        return saturate(a, INT32_MIN, INT32_MAX);
    if (result == TYPE_U32)
        return saturate(a, 0, UINT32_MAX);
    Format format = format_of(result);
    mp_limb_t limbs[64 / GMP_NUMB_BITS];
    mpfr_t rounded;
    mpfr_custom_init_set(rounded, MPFR_NAN_KIND, 0, format.fraction_bits + 1, limbs);
    return pack(rounded, operate(op, rounded, a, b, c), format);
}

static uint32_t by_bits(Op op, uint32_t a, uint32_t b, uint32_t c, uint32_t d) {
    uint32_t result = op == OP_bitfind ? UINT32_MAX : 0;
    for (uint32_t bit = 32; bit-- > 0;) {
        uint32_t set = a >> bit & 1;
        if (op == OP_bitcount)
            result += set;
        else if (op == OP_bitfind)
            result = set ? bit : result;
        else if (op == OP_bitrev)
            result |= set << (31 - bit);
        else if (op == OP_bfe)
            result |= bit >= b % 32 && bit < b % 32 + c % 32 ? set << (bit - b % 32) : 0;
        else
            result |= (bit >= c % 32 && bit < c % 32 + d % 32 ? b >> (bit - c % 32) & 1 : set)
                      << bit;
    }
    return result;
}

uint64_t model_lane(Op op, Sources sources) {
    enum { ONE = 0x3F800000 };
    uint32_t a = (uint32_t)sources.at[0], b = (uint32_t)sources.at[1], c = (uint32_t)sources.at[2];
    int64_t sa = (int32_t)a, sb = (int32_t)b;
    switch (op) {
    case OP_iadd: return a + b;
    case OP_isub: return a - b;
    case OP_imul: return (uint32_t)(a * b);
    case OP_imad: return a * b + c;
    case OP_imul_hi: return (uint64_t)a * b >> 32;
    case OP_imul_hi_i32: return (uint64_t)(sa * sb) >> 32;
    case OP_idiv: return b ? (uint32_t)(sa / sb) : 0;
    case OP_imod: return b ? (uint32_t)(sa % sb) : 0;
    case OP_udiv: return b ? a / b : 0;
    case OP_umod: return b ? a % b : 0;
    case OP_ineg: return -a;
    case OP_iabs: return sa < 0 ? -a : a;
    case OP_imin: return sa < sb ? a : b;
    case OP_imax: return sa > sb ? a : b;
    case OP_umin: return a < b ? a : b;
    case OP_umax: return a > b ? a : b;
    case OP_iclamp: return model_binary(OP_imin, model_binary(OP_imax, a, b), c);
    case OP_and: return a & b;
    case OP_or: return a | b;
    case OP_xor: return a ^ b;
    case OP_not: return ~a;
    case OP_shl: return a << b % 32;
    case OP_shr: return a >> b % 32;
    case OP_sar: return (uint32_t)((uint64_t)sa >> b % 32);
    case OP_bitcount:
    case OP_bitfind:
    case OP_bitrev:
    case OP_bfe:
    case OP_bfi: return by_bits(op, a, b, c, (uint32_t)sources.at[3]);
    case OP_fneg: return a ^ 0x80000000;
    case OP_fabs: return a & 0x7FFFFFFF;
    case OP_fclamp: return model_binary(OP_fmin, model_binary(OP_fmax, a, b), c);
    case OP_fsat: return model_binary(OP_fmin, model_binary(OP_fmax, a, 0), ONE);
    case OP_frcp: return model_binary(OP_fdiv, ONE, a);
    case OP_frsqrt: return model_binary(OP_fdiv, ONE, model_binary(OP_fsqrt, a, 0));
    case OP_ffract: return model_binary(OP_fsub, a, model_binary(OP_ffloor, a, 0));
    default: break;
    }
    uint64_t result = by_mpfr(op, sources.at[0], sources.at[1], sources.at[2]);
    if (is_packed(isa_ops[op].operands[0].type))
        result |= by_mpfr(op, a >> 16, b >> 16, c >> 16) << 16;
    return result;
}
