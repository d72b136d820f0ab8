// Inlines the routines of spec/routines. A routine reads its argument from r0 and its variant from
// r1, and writes r2 once, last. Its other registers and its predicates are scratch.
#include <string.h>

#include "decode/assemble.h"
#include "decode/lower/builder.h"

enum { SINCOS, EXP2, LOG2 };

static const char sincos_text[] = {
#include "spec/routines/sincos.inc"
};
static const char exp2_text[] = {
#include "spec/routines/exp2.inc"
};
static const char log2_text[] = {
#include "spec/routines/log2.inc"
};
static const char *const sources[ROUTINE_SOURCES] = {sincos_text, exp2_text, log2_text};

static const struct {
    uint8_t source, variant;
} routines[OP_COUNT] = {
    [OP_fsin] = {SINCOS, 0},
    [OP_fcos] = {SINCOS, 1},
    [OP_fexp2] = {EXP2, 0},
    [OP_flog2] = {LOG2, 0},
};

void expand_routine(Builder *builder, const Instruction *instruction) {
    const char *text = sources[routines[instruction->op].source];
    Module *module = &builder->routines[routines[instruction->op].source];
    if (!module->kernels.count &&
        !assemble(isa_ops[instruction->op].mnemonic, text, strlen(text), module, builder->error)) {
        builder->failed = true;
        return;
    }

    Renaming renaming = {.first_predicate = PREDICATE_COUNT};
    for (unsigned i = 0; i < SCRATCH_REGISTERS; i++)
        renaming.registers[i] = FIRST_SCRATCH + i;
    renaming.registers[0] = instruction->operands[1];
    renaming.registers[2] = instruction->operands[0];
    emit_move(builder, renaming.registers[1],
              constant_register(builder, routines[instruction->op].variant));

    const Kernel *routine = &module->kernels.items[0];
    for (size_t i = 0; i < routine->code.count; i++)
        emit_simple(builder, &routine->code.items[i], &renaming);
}
