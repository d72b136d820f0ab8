// What one lane computes, from plain C integers and MPFR. It shares nothing with the emulator.
#ifndef TESTS_EMU_MODEL_LANE_H
#define TESTS_EMU_MODEL_LANE_H

#include "spec/isa.h"

enum { MAX_SOURCES = 4 };

typedef struct {
    uint64_t at[MAX_SOURCES];
} Sources;

// Whether model_lane() takes the instruction: arithmetic and comparisons, but not the routines.
static inline bool is_lane_arithmetic(Op op) {
    Form form = isa_ops[op].form;
    return form == FORM_UNARY || form == FORM_BINARY || form == FORM_TERNARY ||
           form == FORM_QUATERNARY || form == FORM_SIGN || form == FORM_COMPARE;
}

static inline unsigned source_count(Op op) {
    unsigned count = 0;
    while (count < MAX_SOURCES && isa_ops[op].operands[count + 1].kind == OPERAND_READ)
        count++;
    return count;
}

// A comparison gives 0 or 1.
uint64_t model_lane(Op op, Sources sources);

static inline uint32_t model_binary(Op op, uint32_t a, uint32_t b) {
    return (uint32_t)model_lane(op, (Sources){{a, b}});
}

#endif
