// A verified module: what the assembler and the .wbin loader give, and everything else takes.
#ifndef DECODE_MODULE_H
#define DECODE_MODULE_H

#include <stddef.h>
#include <stdint.h>

#include "spec/isa.h"
#include "support/array.h"
#include "support/error.h"

// A guard or a predicate that is read: its number, or PREDICATE_TRUE, with or without NOT.
enum { PREDICATE_NUMBER = 0x3f, PREDICATE_TRUE = 0x40, PREDICATE_NOT = 0x80 };

typedef struct {
    Op op;
    uint8_t guard;     // PREDICATE_TRUE when there is none
    bool wide_address; // its device address is a pair of registers
    // In the order of isa_ops[op].operands. A target is an index into the kernel's code.
    uint32_t operands[MAX_OPERANDS];
    uint32_t pc;   // bytes from the start of the kernel
    uint32_t line; // in the module's source file; 0 when unknown
} Instruction;

typedef struct {
    char *name;
    Type type;      // of the value, or of a buffer's elements
    bool is_buffer; // the argument is its address
} Parameter;

typedef struct {
    char *name; // NULL when stripped
    uint32_t registers;
    uint32_t local_bytes;  // 0 when not declared
    uint32_t workgroup[3]; // all 0 when not declared
    bool resizable;        // a launch may give another workgroup size
    bool wide_buffers;     // buffer parameters are 64-bit addresses
    ARRAY(Parameter) parameters;
    ARRAY(Instruction) code;
} Kernel;

typedef struct {
    ARRAY(Kernel) kernels;
    char *source_name; // the file that lines refer to; NULL when there are no lines
} Module;

// Reads a .wbin or assembly text, whichever the file holds, and verifies it. Text keeps its lines.
bool module_load(const char *path, Module *module, Error *error);
void module_free(Module *module);

// Parameters take registers in order from r0: two for 64 bits, else one.
static inline unsigned parameter_registers(const Kernel *kernel, const Parameter *parameter) {
    if (parameter->is_buffer)
        return kernel->wide_buffers ? 2 : 1;
    return isa_type_registers(parameter->type);
}

// How many registers in a row an operand names; 0 if it names none.
static inline unsigned operand_registers(const Instruction *instruction, unsigned index) {
    Operand operand = isa_ops[instruction->op].operands[index];
    switch (operand.kind) {
    case OPERAND_WRITE:
    case OPERAND_READ: return isa_type_registers(operand.type);
    case OPERAND_OLD_VALUE: return instruction->operands[index] != 0;
    case OPERAND_LOCAL_ADDRESS: return 1;
    case OPERAND_DEVICE_ADDRESS: return instruction->wide_address ? 2 : 1;
    default: return 0;
    }
}

#endif
