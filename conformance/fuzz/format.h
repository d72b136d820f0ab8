// The layout of the binary floating-point types, and the instructions that work on them.
#ifndef CONFORMANCE_FUZZ_FORMAT_H
#define CONFORMANCE_FUZZ_FORMAT_H

#include "spec/isa.h"

typedef struct {
    int fraction_bits, bias;
    uint64_t sign, infinity, one, unit; // `unit` is the smallest normal number
} Format;

static inline Format make_format(int exponent_bits, int fraction_bits) {
    int bias = (1 << (exponent_bits - 1)) - 1;
    uint64_t unit = UINT64_C(1) << fraction_bits, sign = unit << exponent_bits;
    return (Format){fraction_bits, bias, sign, sign - unit, (uint64_t)bias * unit, unit};
}

static inline bool is_packed(Type type) {
    return type == TYPE_F16X2 || type == TYPE_BF16X2;
}

// That of each half, for a packed type.
static inline Type element_type(Type type) {
    return type == TYPE_F16X2 ? TYPE_F16 : type == TYPE_BF16X2 ? TYPE_BF16 : type;
}

// For a packed type, that of each half.
static inline Format format_of(Type type) {
    switch (element_type(type)) {
    case TYPE_F16: return make_format(5, 10);
    case TYPE_BF16: return make_format(8, 7);
    case TYPE_F64: return make_format(11, 52);
    default: return make_format(8, 23);
    }
}

// Whether it does arithmetic on registers: a NaN that it gives may have any bits.
static inline bool is_float_arithmetic(Op op) {
    const OpInfo *info = &isa_ops[op];
    if (info->form == FORM_REDUCE)
        return isa_types[info->operands[0].type].is_float;
    return info->op_class == CLASS_FLOAT && info->form != FORM_SIGN &&
           info->form != FORM_FRAGMENT_COMPUTE;
}

#endif
