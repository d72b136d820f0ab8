// A module back to assembly text.
#ifndef DECODE_DISASSEMBLE_H
#define DECODE_DISASSEMBLE_H

#include <stdio.h>

#include "decode/module.h"

enum { INSTRUCTION_TEXT_SIZE = 96 };

// One instruction of `kernel`, guard included, as in "@p1 fadd r2, r1, r1".
void format_instruction(const Kernel *kernel, const Instruction *instruction,
                        char text[INSTRUCTION_TEXT_SIZE]);

// How an instruction is written, as in "iadd rd, a, b".
void format_syntax(Op op, char text[INSTRUCTION_TEXT_SIZE]);

typedef struct {
    bool offsets, raw;  // each instruction's pc and words, in a comment
    bool no_directives; // without them, the text does not reassemble
} DisassemblyOptions;

// Text that assembles to the module's own bytes. The caller checks the stream for errors.
bool disassemble(const Module *module, DisassemblyOptions options, FILE *stream, Error *error);

#endif
