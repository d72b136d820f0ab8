// The shortest decimal that reads back as a given binary float.
#ifndef TRACE_SHORTEST_H
#define TRACE_SHORTEST_H

#include <stdint.h>

// digits * 10^exponent; the digits may end in zeros.
typedef struct {
    uint64_t digits;
    int exponent;
} Decimal;

// Both take the bits of a finite value above zero. Of equally short decimals they give the nearest,
// and of two equally near the larger.
Decimal shortest_f32(uint32_t bits);
Decimal shortest_f64(uint64_t bits);

#endif
