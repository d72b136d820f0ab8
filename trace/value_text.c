#include "trace/value_text.h"

#include <string.h>

#include "spec/lanes_f16.h"
#include "trace/shortest.h"

// Powers of ten of the first digit, between which a float has no exponent.
enum { MIN_PLAIN_POWER = -4, MAX_PLAIN_POWER = 15 };

char *put_decimal(char *to, uint64_t value) {
    char *end = to + 1;
    for (uint64_t power = 10; end < to + 20 && value >= power; power *= 10)
        end++;
    for (char *digit = end; digit > to; value /= 10)
        *--digit = (char)('0' + value % 10);
    return end;
}

char *put_hex(char *to, uint64_t value, unsigned digits) {
    for (unsigned i = digits; i--; value >>= 4)
        to[i] = "0123456789abcdef"[value & 15];
    return to + digits;
}

static char *put_signed(char *to, int64_t value) {
    if (value < 0)
        *to++ = '-';
    return put_decimal(to, value < 0 ? -value : value);
}

static char *put_zeros(char *to, int count) {
    memset(to, '0', count);
    return to + count;
}

static char *put_magnitude(char *to, Decimal decimal) {
    for (; decimal.digits % 100 == 0; decimal.digits /= 100)
        decimal.exponent += 2;
    char digits[VALUE_TEXT_SIZE];
    int length = (int)(put_decimal(digits, decimal.digits) - digits);
    int power = decimal.exponent + length - 1;
    length -= digits[length - 1] == '0';

    if (power < MIN_PLAIN_POWER || power > MAX_PLAIN_POWER) {
        *to++ = digits[0];
        if (length > 1)
            to = mempcpy(mempcpy(to, ".", 1), digits + 1, length - 1);
        *to++ = 'e';
        return put_signed(to, power);
    }
    int whole = power + 1;
    if (whole <= 0)
        return mempcpy(put_zeros(mempcpy(to, "0.", 2), -whole), digits, length);
    if (whole >= length)
        return mempcpy(put_zeros(mempcpy(to, digits, length), whole - length), ".0", 2);
    return mempcpy(mempcpy(mempcpy(to, digits, whole), ".", 1), digits + whole, length - whole);
}

static char *put_float(char *to, uint64_t bits, bool is_f64) {
    uint64_t sign = is_f64 ? UINT64_C(1) << 63 : UINT64_C(1) << 31, magnitude = bits & ~sign;
    uint64_t infinity = is_f64 ? UINT64_C(0x7ff) << 52 : UINT64_C(0xff) << 23;
    if (magnitude > infinity)
        return mempcpy(to, "NaN", 3);
    if (bits & sign)
        *to++ = '-';
    if (magnitude == 0 || magnitude == infinity)
        return mempcpy(to, magnitude ? "inf" : "0.0", 3);
    return put_magnitude(to, is_f64 ? shortest_f64(magnitude) : shortest_f32(magnitude));
}

char *put_element(char *to, Type type, const uint8_t *element) {
    uint64_t bits = 0;
    for (unsigned i = isa_types[type].bytes; i--;)
        bits = bits << 8 | element[i];
    switch (type) {
    case TYPE_I8: return put_signed(to, (int8_t)bits);
    case TYPE_I16: return put_signed(to, (int16_t)bits);
    case TYPE_I32: return put_signed(to, (int32_t)bits);
    case TYPE_F16: return put_float(to, lane_cvt_f32_f16(vec_splat(bits))[0], false);
    case TYPE_BF16: return put_float(to, bits << 16, false);
    case TYPE_F32:
    case TYPE_F64: return put_float(to, bits, type == TYPE_F64);
    default: return put_decimal(to, bits);
    }
}
