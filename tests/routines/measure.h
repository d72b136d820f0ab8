// Runs one instruction over many inputs on the emulator, and measures the error of a result.
#ifndef TESTS_ROUTINES_MEASURE_H
#define TESTS_ROUTINES_MEASURE_H

#include "emu/emu.h"

#define ALLOWED_ULP 2.0
#define SIGN_BIT 0x80000000U

// The number of values must be a multiple of this.
enum { VALUES_PER_WORKGROUP = 256 };

// Replaces each value with the result of the instruction on it.
bool apply_to_all(const char *mnemonic, float *values, size_t count, Vectors vectors, Error *error);

// The distance in units of the spacing of f32 at `exact`. It is infinite for a wrong sign, and
// unless a NaN is canonical and a zero or an overflow is exact.
double ulp_error(float result, double exact);

static inline uint32_t bits_of(float value) {
    union {
        float value;
        uint32_t bits;
    } word = {.value = value};
    return word.bits;
}

static inline float float_of(uint32_t bits) {
    union {
        uint32_t bits;
        float value;
    } word = {.bits = bits};
    return word.value;
}

#endif
