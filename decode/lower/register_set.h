// A set of the virtual registers that analyses follow: the kernel's, the scratch and the
// predicates.
#ifndef DECODE_LOWER_REGISTER_SET_H
#define DECODE_LOWER_REGISTER_SET_H

#include "decode/lower/program.h"

enum { TRACKED_REGISTERS = FIRST_SPECIAL, SET_WORDS = (TRACKED_REGISTERS + 63) / 64 };

typedef struct {
    uint64_t words[SET_WORDS];
} RegisterSet;

static inline bool set_has(const RegisterSet *set, unsigned number) {
    return number < TRACKED_REGISTERS && (set->words[number / 64] >> number % 64 & 1);
}

static inline void set_add(RegisterSet *set, unsigned number) {
    if (number < TRACKED_REGISTERS)
        set->words[number / 64] |= UINT64_C(1) << number % 64;
}

static inline void set_remove(RegisterSet *set, unsigned number) {
    if (number < TRACKED_REGISTERS)
        set->words[number / 64] &= ~(UINT64_C(1) << number % 64);
}

// Returns whether the set grew.
static inline bool set_join(RegisterSet *set, const RegisterSet *other) {
    uint64_t added = 0;
    for (unsigned i = 0; i < SET_WORDS; i++) {
        added |= other->words[i] & ~set->words[i];
        set->words[i] |= other->words[i];
    }
    return added != 0;
}

#endif
