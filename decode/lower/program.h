// A kernel in simpler instructions, on virtual registers.
//
// Routines and fragments are expanded. Constants and special registers are read-only registers.
// A guard becomes an if, except on break, continue, return and halt. The code ends in a halt.
#ifndef DECODE_LOWER_PROGRAM_H
#define DECODE_LOWER_PROGRAM_H

#include "decode/module.h"

enum {
    SCRATCH_REGISTERS = 64,
    PROGRAM_PREDICATES = 2 * PREDICATE_COUNT, // the kernel's, then the routines'
    MAX_CONSTANTS = 512,                      // further ones are made by mov_imm
    MAX_SOURCES = 6,
    MAX_PROGRAM_NESTING = 2 * MAX_NESTING, // guards and routines nest a little further
    MAX_PROGRAM_LENGTH = 1 << 22,
};

// The virtual registers. The kernel's own come first.
enum {
    FIRST_SCRATCH = MAX_REGISTERS,
    FIRST_PREDICATE = FIRST_SCRATCH + SCRATCH_REGISTERS,
    FIRST_SPECIAL = FIRST_PREDICATE + PROGRAM_PREDICATES,
    FIRST_CONSTANT = FIRST_SPECIAL + SR_COUNT,
    ZERO_REGISTER = FIRST_CONSTANT,
    FIRST_FRAGMENT = FIRST_CONSTANT + MAX_CONSTANTS,
};

// A memory instruction's sources: the address, its high word, then the values.
enum { SOURCE_ADDRESS, SOURCE_HIGH_WORD, SOURCE_VALUE };

enum {
    LOWERED_FIRST = 1 << 0,  // begins the instruction that it came from
    LOWERED_HIDDEN = 1 << 1, // an if, else or endif that the kernel did not write
    LOWERED_ENTRY = 1 << 2,  // a call target
    // What analyse_liveness finds out about the result:
    LOWERED_UNUSED = 1 << 3,    // nothing reads it
    LOWERED_KEEPS_OLD = 1 << 4, // a lane that is waiting elsewhere may read its own old value
    LOWERED_BITS_SEEN = 1 << 5, // which NaN it is may show
    LOWERED_STEERS = 1 << 6,    // an address or an integer comparison is worked out from it
};

// In last_reads: the same of its predicate, or of its guard if it has only that.
enum { LAST_PREDICATE_READ = 1 << MAX_SOURCES };

typedef struct {
    uint8_t op; // an Op
    uint8_t flags;
    uint8_t source_count, result_count;
    uint8_t predicate, guard; // as in an Instruction
    uint8_t last_reads;       // from analyse_liveness: bit i, nothing reads source i again
    uint16_t result;          // the first of result_count registers
    uint16_t sources[MAX_SOURCES];
    // mov_imm: the constant. Otherwise an index: for if, its else or endif; for else, its endif;
    // for loop, its endloop; for endloop, break and continue, their loop; for call, its target.
    uint32_t value;
    uint32_t origin; // index into the kernel's code; its length for the final halt
} Lowered;

typedef struct {
    ARRAY(Lowered) code;
    ARRAY(uint32_t) constants; // from FIRST_CONSTANT on
    uint32_t register_count;
    uint32_t first_entry; // no code before this runs inside a call
} Program;

// With `share_guards`, neighbours with one guard may share an if, and then all but the first begin
// inside it, where fewer lanes are active than reach them.
bool lower_kernel(const Kernel *kernel, bool share_guards, Program *program, Error *error);
void program_free(Program *program);

bool has_continue(const Program *program, uint32_t loop);

// Has instructions read the constant, special register or original that their source is a copy of.
bool propagate_copies(Program *program, Error *error);

static inline bool is_read_only(unsigned number) {
    return number >= FIRST_SPECIAL && number < FIRST_FRAGMENT;
}

// Whether the lanes that go on to the next instruction may differ from those that came.
static inline bool is_branch(Op op) {
    Form form = isa_ops[op].form;
    return form == FORM_IF || form == FORM_STRUCTURE || form == FORM_LEAVE || form == FORM_CALL ||
           op == OP_return || op == OP_halt;
}

// Whether an instruction is the first of a run in which the active lanes stay the same.
static inline bool starts_run(const Program *program, size_t index) {
    const Lowered *lowered = &program->code.items[index];
    return index == 0 || (lowered->flags & LOWERED_ENTRY) || is_branch(lowered[-1].op);
}

static inline bool is_load(Op op) {
    return isa_ops[op].form == FORM_LOCAL_LOAD || isa_ops[op].form == FORM_DEVICE_LOAD;
}

static inline bool touches_local(Op op) {
    return isa_ops[op].unit == UNIT_LOCAL;
}

static inline bool touches_memory(Op op) {
    return isa_ops[op].op_class == CLASS_MEMORY || isa_ops[op].op_class == CLASS_ATOMIC;
}

#endif
