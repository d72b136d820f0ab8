// What the parts of lowering share: a program that is being written.
#ifndef DECODE_LOWER_BUILDER_H
#define DECODE_LOWER_BUILDER_H

#include "decode/lower/program.h"

enum { ROUTINE_SOURCES = 3, FRAGMENT_KINDS = 3 };

typedef struct {
    Program *program;
    Error *error;
    bool failed;     // the error is set, and further output is dropped
    uint32_t origin; // of the instruction being lowered
    Module routines[ROUTINE_SOURCES];
    uint16_t fragments[FRAGMENT_KINDS][MAX_REGISTERS]; // first registers; 0 until used
} Builder;

// Maps a register of the kernel or of a routine to a virtual one.
typedef struct {
    uint16_t registers[SCRATCH_REGISTERS];
    uint8_t first_predicate;
} Renaming;

void emit(Builder *builder, Lowered lowered);
void emit_move(Builder *builder, unsigned result, unsigned source);
// A register that holds `value` at least until the next call.
unsigned constant_register(Builder *builder, uint32_t value);
// Emits an instruction that needs no expansion, with its guard left to the caller.
void emit_simple(Builder *builder, const Instruction *instruction, const Renaming *renaming);

void expand_routine(Builder *builder, const Instruction *instruction);
void expand_fragment(Builder *builder, const Instruction *instruction);

#define LOWERED(name, ...)                                                                         \
    ((Lowered){.op = (name), .predicate = PREDICATE_TRUE, .guard = PREDICATE_TRUE, __VA_ARGS__})

#endif
