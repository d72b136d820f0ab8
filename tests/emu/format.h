// The layout of the binary floating-point types.
#ifndef TESTS_EMU_FORMAT_H
#define TESTS_EMU_FORMAT_H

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

// For a packed type, that of each half.
static inline Format format_of(Type type) {
    switch (type) {
    case TYPE_F16:
    case TYPE_F16X2: return make_format(5, 10);
    case TYPE_BF16:
    case TYPE_BF16X2: return make_format(8, 7);
    case TYPE_F64: return make_format(11, 52);
    default: return make_format(8, 23);
    }
}

static inline bool is_packed(Type type) {
    return type == TYPE_F16X2 || type == TYPE_BF16X2;
}

#endif
