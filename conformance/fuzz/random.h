// Seeded random numbers, and operands that lean toward the edges of their type.
// C leaves the order of operands and arguments open, so no expression may draw in two of them.
#ifndef CONFORMANCE_FUZZ_RANDOM_H
#define CONFORMANCE_FUZZ_RANDOM_H

#include "spec/isa.h"
#include "support/array.h"

typedef struct {
    uint64_t state;
} Random;

uint64_t random_bits(Random *random);

static inline uint32_t below(Random *random, uint32_t bound) {
    return (uint32_t)(random_bits(random) % bound);
}

static inline bool one_in(Random *random, uint32_t odds) {
    return below(random, odds) == 0;
}

#define PICK(random, array) ((array)[below(random, COUNT_OF(array))])
#define ONE_OF(random, ...) PICK(random, ((const uint32_t[]){__VA_ARGS__}))

enum { EDGE_COUNT = 24 };
uint64_t edge_operand(Type type, unsigned index);
uint64_t random_operand(Random *random, Type type);

#endif
