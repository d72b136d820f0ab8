// Giulietti's Schubfach method: scale the interval that rounds to the float by a power of ten, so
// that it holds at least one integer and at most one multiple of ten, and pick among those.
#include "trace/shortest.h"

#include <stdbool.h>

typedef unsigned __int128 Wide;

enum { MIN_POWER = -292, MAX_POWER = 324, LIMBS = 15 };

// The leading 128 bits of 10^power, rounded up. They are those of 5^power.
static Wide compute_power_of_ten(int power) {
    uint64_t limbs[LIMBS] = {0};
    limbs[power < 0 ? LIMBS - 1 : 2] = 1;
    for (int step = 0; step < power; step++) {
        Wide carry = 0;
        for (int i = 0; i < LIMBS; i++, carry >>= 64)
            limbs[i] = (uint64_t)(carry += (Wide)limbs[i] * 5);
    }
    for (int step = 0; step > power; step--) {
        Wide rest = 0;
        for (int i = LIMBS - 1; i >= 0; i--, rest %= 5)
            limbs[i] = (uint64_t)((rest = rest << 64 | limbs[i]) / 5);
    }
    int top = LIMBS - 1;
    while (!limbs[top])
        top--;
    int shift = __builtin_clzll(limbs[top]);
    Wide leading = ((Wide)limbs[top] << 64 | limbs[top - 1]) << shift;
    leading |= (Wide)limbs[top - 2] << shift >> 64;
    bool exact = power >= 0 && power <= 55; // 5^55 is the last that fits 128 bits
    return leading + !exact;
}

static Wide power_of_ten(int power) {
    static _Thread_local Wide known[MAX_POWER - MIN_POWER + 1];
    Wide *entry = &known[power - MIN_POWER];
    if (!*entry)
        *entry = compute_power_of_ten(power);
    return *entry;
}

// scale * value / 2^128, made odd if it is inexact, so that comparisons with it stay exact.
static uint64_t multiply_to_odd(Wide scale, uint64_t value) {
    Wide product = (scale >> 64) * value + ((Wide)(uint64_t)scale * value >> 64);
    return (uint64_t)(product >> 64) | ((uint64_t)product > 1);
}

static inline Decimal shortest(uint64_t bits, int fraction_bits, int bias) {
    uint64_t one = UINT64_C(1) << fraction_bits, fraction = bits & (one - 1);
    int biased = (int)(bits >> fraction_bits);
    uint64_t significand = biased ? one | fraction : fraction;
    int binary = (biased ? biased : 1) - bias - fraction_bits;
    bool narrow_below = fraction == 0 && biased > 1;

    // The constants are log10(2), log10(4/3) and log2(10) in fixed point.
    int decimal = (binary * 1262611 - (narrow_below ? 524031 : 0)) >> 22;
    int shift = binary + (-decimal * 1741647 >> 19) + 1;
    Wide scale = power_of_ten(-decimal);

    // In quarters. The ends of the interval round to this float only if it is even.
    uint64_t quarters = 4 * significand, open = significand & 1;
    uint64_t low = multiply_to_odd(scale, (quarters - 2 + narrow_below) << shift) + open;
    uint64_t value = multiply_to_odd(scale, quarters << shift);
    uint64_t high = multiply_to_odd(scale, (quarters + 2) << shift) - open;

    uint64_t units = value / 4, tens = units / 10;
    bool below = low <= 40 * tens, above = 40 * (tens + 1) <= high;
    if (tens && below != above)
        return (Decimal){tens + above, decimal + 1};
    below = low <= 4 * units;
    above = 4 * (units + 1) <= high;
    return (Decimal){units + (below != above ? above : value >= 4 * units + 2), decimal};
}

Decimal shortest_f32(uint32_t bits) {
    return shortest(bits, 23, 127);
}

Decimal shortest_f64(uint64_t bits) {
    return shortest(bits, 52, 1023);
}
