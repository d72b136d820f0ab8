// What each atomic instruction does to a word.
#ifndef SPEC_ATOMICS_H
#define SPEC_ATOMICS_H

#include "spec/isa.h"
#include "spec/lanes.h"

// ATOMIC(name, identity, the new word). `second` is the new value of a compare-and-swap.
#define ISA_ATOMICS(ATOMIC)                                                                        \
    ATOMIC(add, 0, word + value)                                                                   \
    ATOMIC(sub, 0, word - value)                                                                   \
    ATOMIC(min, UINT32_MAX, value < word ? value : word)                                           \
    ATOMIC(max, 0, value > word ? value : word)                                                    \
    ATOMIC(and, UINT32_MAX, (word & value))                                                        \
    ATOMIC(or, 0, word | value)                                                                    \
    ATOMIC(xor, 0, word ^ value)                                                                   \
    ATOMIC(exchange, 0, value)                                                                     \
    ATOMIC(cas, 0, word == value ? second : word)                                                  \
    ATOMIC(imin, INT32_MAX, (int32_t)value < (int32_t)word ? value : word)                         \
    ATOMIC(imax, SIGN_BIT, (int32_t)value > (int32_t)word ? value : word)                          \
    ATOMIC(fadd, SIGN_BIT, canonical_f32(lane_fadd(vec_splat(word), vec_splat(value)))[0])

// `op` is the device form of the instruction, here and below.
INLINE uint32_t atomic_result(Op op, uint32_t word, uint32_t value, uint32_t second) {
    switch (op) {
#define ATOMIC(name, identity, result)                                                             \
    case OP_atomic_##name: return result;
        ISA_ATOMICS(ATOMIC)
#undef ATOMIC
    default: __builtin_unreachable();
    }
}

// The word after atomics with each of `values` in turn; not for cas.
INLINE uint32_t atomic_fold(Op op, uint32_t word, const uint32_t *values, size_t count) {
    if (op != OP_atomic_fadd) {
        for (size_t i = 0; i < count; i++)
            word = atomic_result(op, word, values[i], 0);
        return word;
    }
    // A NaN stays one, so the sum need not leave its register to be made canonical each time.
    Vec sum = vec_splat(word);
    for (size_t i = 0; i < count; i++)
        sum = lane_fadd(sum, vec_splat(values[i]));
    return canonical_f32(sum)[0];
}

// The value that leaves any word as it is; exchange and cas have none.
INLINE uint32_t atomic_identity(Op op) {
    static const uint32_t identities[] = {
#define ATOMIC(name, identity, result) [OP_atomic_##name - OP_atomic_add] = (identity),
        ISA_ATOMICS(ATOMIC)
#undef ATOMIC
    };
    return identities[op - OP_atomic_add];
}

#endif
