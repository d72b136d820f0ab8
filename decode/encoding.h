// One instruction to and from its words. See spec/encoding.md.
#ifndef DECODE_ENCODING_H
#define DECODE_ENCODING_H

#include "decode/module.h"

enum { MAX_INSTRUCTION_WORDS = 2 };

unsigned instruction_words(Op op);

// The first .wbin version that can hold it.
unsigned instruction_version(const Instruction *instruction);

// `kernel_offset` is where the kernel starts in the code section. Returns the number of words.
unsigned encode_instruction(const Kernel *kernel, uint32_t kernel_offset,
                            const Instruction *instruction, uint32_t words[MAX_INSTRUCTION_WORDS]);

// Refuses bits that no operand accounts for, and leaves the operands' ranges to the verifier.
// A call's target stays as encoded. `count` is how many of the words exist.
bool decode_instruction(const uint32_t words[MAX_INSTRUCTION_WORDS], size_t count,
                        Instruction *instruction, Error *error);

#endif
