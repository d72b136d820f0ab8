// The mma instructions, in simpler ones. A fragment is sixteen virtual registers, row by row.
#include "decode/lower/builder.h"

enum { KIND_A, KIND_B, KIND_C };
enum { ROW_ADDRESS = FIRST_SCRATCH + 1, ELEMENT_ADDRESS, PRODUCT, SUM };

static unsigned fragment(Builder *builder, unsigned kind, unsigned number) {
    uint16_t *first = &builder->fragments[kind][number];
    if (!*first) {
        *first = builder->program->register_count;
        builder->program->register_count += FRAGMENT_SIDE * FRAGMENT_SIDE;
    }
    return *first;
}

static void emit_binary(Builder *builder, Op op, unsigned result, unsigned a, unsigned b) {
    emit(builder,
         LOWERED(op, .result = result, .result_count = 1, .sources = {a, b}, .source_count = 2));
}

static void transfer(Builder *builder, Op op, unsigned element, unsigned address, unsigned stride) {
    for (unsigned row = 0; row < FRAGMENT_SIDE; row++) {
        if (row) {
            emit_binary(builder, OP_iadd, ROW_ADDRESS, address, stride);
            address = ROW_ADDRESS;
        }
        for (unsigned column = 0; column < FRAGMENT_SIDE; column++, element++) {
            emit_binary(builder, OP_iadd, ELEMENT_ADDRESS, address,
                        constant_register(builder, column * sizeof(float)));
            bool loads = is_load(op);
            emit(builder, LOWERED(op, .result = element, .result_count = loads,
                                  .sources = {ELEMENT_ADDRESS, ZERO_REGISTER, element},
                                  .source_count = loads ? SOURCE_VALUE : SOURCE_VALUE + 1));
        }
    }
}

static void multiply_add(Builder *builder, unsigned a, unsigned b, unsigned c) {
    for (unsigned row = 0; row < FRAGMENT_SIDE; row++)
        for (unsigned column = 0; column < FRAGMENT_SIDE; column++, c++)
            for (unsigned k = 0; k < FRAGMENT_SIDE; k++) {
                emit_binary(builder, OP_fmul, PRODUCT, a + row * FRAGMENT_SIDE + k,
                            b + k * FRAGMENT_SIDE + column);
                emit_binary(builder, OP_fadd, k + 1 < FRAGMENT_SIDE ? SUM : c, k ? SUM : c,
                            PRODUCT);
            }
}

void expand_fragment(Builder *builder, const Instruction *instruction) {
    const uint32_t *operands = instruction->operands;
    if (instruction->op == OP_mma_compute) {
        unsigned a = fragment(builder, KIND_A, operands[0]);
        unsigned b = fragment(builder, KIND_B, operands[1]);
        multiply_add(builder, a, b, fragment(builder, KIND_C, operands[2]));
    } else if (instruction->op == OP_mma_store_c) {
        transfer(builder, OP_local_store_u32, fragment(builder, KIND_C, operands[2]), operands[0],
                 operands[1]);
    } else {
        unsigned kind = instruction->op == OP_mma_load_a ? KIND_A : KIND_B;
        transfer(builder, OP_local_load_u32, fragment(builder, kind, operands[0]), operands[1],
                 operands[2]);
    }
}
