// A module back to assembly text.
#ifndef DECODE_DISASSEMBLE_H
#define DECODE_DISASSEMBLE_H

#include "decode/module.h"

enum { INSTRUCTION_TEXT_SIZE = 96 };

// One instruction of `kernel`, guard included, as in "@p1 fadd r2, r1, r1".
void format_instruction(const Kernel *kernel, const Instruction *instruction,
                        char text[INSTRUCTION_TEXT_SIZE]);

#endif
