// Which values may still be read, and how.
#ifndef DECODE_LOWER_LIVENESS_H
#define DECODE_LOWER_LIVENESS_H

#include "decode/lower/register_set.h"

// Sets each instruction's last_reads and the flags about its result. Fragments and the registers in
// `watched` count as read everywhere. `at_start` gets the others whose first value may be read.
bool analyse_liveness(Program *program, const RegisterSet *watched, RegisterSet *at_start,
                      Error *error);

// An instruction that can be left out: it has no effect but a result that nothing reads.
static inline bool is_dead(const Lowered *lowered) {
    return (lowered->flags & LOWERED_UNUSED) && !touches_memory(lowered->op);
}

#endif
