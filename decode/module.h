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

// Limits of the toolchain, far above real use; the machine's own are in spec/machine.h.
enum {
    MAX_MODULE_FILE_BYTES = 256 << 20,
    MAX_MODULE_INSTRUCTIONS = 2 << 20,
    MAX_MODULE_KERNELS = 1 << 18,
    MAX_NAME_BYTES = 4096,
};

typedef struct {
    Op op;
    uint8_t guard;     // PREDICATE_TRUE when there is none
    bool wide_address; // its device address is a pair of registers
    bool reachable;    // from the kernel's start; calls that are not may be recursive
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
    size_t instruction_count;
} Module;

// Reads a .wbin or assembly text, whichever the file holds, and verifies it. Text keeps its lines.
bool module_load(const char *path, Module *module, Error *error);
// Leaves the module empty. A call that fails to make a module leaves it empty too.
void module_free(Module *module);

// For building a module, from all zeros; verify_module then has to pass. An instruction is given
// its pc and goes to the last kernel.
bool module_add_kernel(Module *module, Error *error);
bool module_add_instruction(Module *module, Instruction instruction, Error *error);
void module_strip_names(Module *module);

// The pc of the instruction at `index`, which may be the end of the code.
uint32_t kernel_pc(const Kernel *kernel, size_t index);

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
