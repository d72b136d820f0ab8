// Making the elements of buffers. `to` need not be aligned, and runtime/parallel.h explains
// `threads`.
#ifndef RUNTIME_ELEMENTS_H
#define RUNTIME_ELEMENTS_H

#include <stddef.h>

#include "spec/isa.h"

// The bits of a float type's value nearest to `value`.
uint64_t element_round(Type type, double value);

// Element i is i * scale. The product is rounded once to a float type, and wraps in an integer
// type, for which `scale` must be whole and fit 33 bits.
void elements_iota(uint8_t *to, Type type, size_t count, double scale, unsigned threads);

// Uniform in [0, 1) for floats, and over the whole range for integers. Element i is the top bits of
// output i of SplitMix64, so it is the same on every host.
void elements_random(uint8_t *to, Type type, size_t count, uint64_t seed, unsigned threads);

#endif
