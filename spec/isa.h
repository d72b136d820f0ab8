// The instruction table as data.
#ifndef SPEC_ISA_H
#define SPEC_ISA_H

#include <stdbool.h>
#include <stdint.h>

#include "spec/machine.h"

typedef enum {
#define INSTRUCTION(name, ...) OP_##name,
#include "spec/instructions.def"
    OP_COUNT
} Op;

typedef enum {
    CLASS_INTEGER,
    CLASS_FLOAT,
    CLASS_MEMORY,
    CLASS_CONTROL,
    CLASS_WAVE,
    CLASS_ATOMIC,
    CLASS_COUNT
} OpClass;

typedef enum {
    UNIT_ALU,
    UNIT_MUL,
    UNIT_FMA,
    UNIT_DOUBLE,
    UNIT_DIVIDE,
    UNIT_SFU,
    UNIT_CONVERT,
    UNIT_LOCAL,
    UNIT_DEVICE,
    UNIT_SHUFFLE,
    UNIT_BRANCH,
} Unit;

typedef enum {
    FORM_UNARY,
    FORM_BINARY,
    FORM_TERNARY,
    FORM_QUATERNARY,
    FORM_SIGN,    // unary, and passes a NaN's other bits through
    FORM_ROUTINE, // unary, and defined by a routine in spec/routines
    FORM_COMPARE,
    FORM_SELECT,
    FORM_MOVE,
    FORM_IMMEDIATE,
    FORM_SPECIAL,
    FORM_LOCAL_LOAD,
    FORM_LOCAL_STORE,
    FORM_DEVICE_LOAD,
    FORM_DEVICE_STORE,
    FORM_LOCAL_ATOMIC,
    FORM_LOCAL_CAS,
    FORM_DEVICE_ATOMIC,
    FORM_DEVICE_CAS,
    FORM_SHUFFLE,
    FORM_BALLOT,
    FORM_VOTE,
    FORM_SCAN,
    FORM_REDUCE,
    FORM_IF,        // takes no guard
    FORM_STRUCTURE, // takes no guard
    FORM_LEAVE,     // the predicate may be left out
    FORM_CALL,
    FORM_BARE,
    FORM_FENCE,
    FORM_FRAGMENT_LOAD,
    FORM_FRAGMENT_STORE,
    FORM_FRAGMENT_COMPUTE,
} Form;

// TYPE(identifier, name, bytes, is_float). B32 and its kin are plain bits.
#define ISA_TYPES(TYPE)                                                                            \
    TYPE(NONE, "", 0, false)                                                                       \
    TYPE(PRED, "pred", 0, false)                                                                   \
    TYPE(U8, "u8", 1, false)                                                                       \
    TYPE(I8, "i8", 1, false)                                                                       \
    TYPE(U16, "u16", 2, false)                                                                     \
    TYPE(I16, "i16", 2, false)                                                                     \
    TYPE(U32, "u32", 4, false)                                                                     \
    TYPE(I32, "i32", 4, false)                                                                     \
    TYPE(F16, "f16", 2, true)                                                                      \
    TYPE(BF16, "bf16", 2, true)                                                                    \
    TYPE(F32, "f32", 4, true)                                                                      \
    TYPE(F64, "f64", 8, true)                                                                      \
    TYPE(F16X2, "f16x2", 4, true)                                                                  \
    TYPE(BF16X2, "bf16x2", 4, true)                                                                \
    TYPE(B32, "b32", 4, false)                                                                     \
    TYPE(B64, "b64", 8, false)                                                                     \
    TYPE(B128, "b128", 16, false)

typedef enum {
#define TYPE(identifier, ...) TYPE_##identifier,
    ISA_TYPES(TYPE)
#undef TYPE
        TYPE_COUNT,
    // The types that parameters and buffers may have.
    TYPE_FIRST_ELEMENT = TYPE_U8,
    TYPE_LAST_ELEMENT = TYPE_F64,
} Type;

typedef struct {
    const char *name;
    uint8_t bytes;
    bool is_float;
} TypeInfo;

typedef enum {
    OPERAND_NONE,
    OPERAND_WRITE, // a register, or as many in a row as its type needs
    OPERAND_READ,
    OPERAND_OLD_VALUE, // an atomic's result; register 0 stands for none
    OPERAND_PREDICATE_WRITE,
    OPERAND_PREDICATE_READ,
    OPERAND_LOCAL_ADDRESS,
    OPERAND_DEVICE_ADDRESS, // one register, or a pair
    OPERAND_FRAGMENT,       // written as a register, and is none
    OPERAND_IMMEDIATE,
    OPERAND_SPECIAL,
    OPERAND_SCOPE,
    OPERAND_TARGET,
} OperandKind;

typedef struct {
    OperandKind kind;
    Type type; // for an address, the type of what is accessed
} Operand;

enum { MAX_OPERANDS = 5 };

typedef struct {
    const char *mnemonic;
    const char *meaning;
    uint8_t opcode, modifier, version;
    OpClass op_class;
    Unit unit;
    Form form;
    Operand operands[MAX_OPERANDS]; // in assembly order; the unused ones are OPERAND_NONE
} OpInfo;

// SPECIAL(name, meaning), in order of encoding.
#define ISA_SPECIALS(SPECIAL)                                                                      \
    SPECIAL(thread_id_x, "the thread's x within its workgroup")                                    \
    SPECIAL(thread_id_y, "the thread's y within its workgroup")                                    \
    SPECIAL(thread_id_z, "the thread's z within its workgroup")                                    \
    SPECIAL(wave_id, "the wave's number within its workgroup")                                     \
    SPECIAL(lane_id, "the thread's number within its wave")                                        \
    SPECIAL(workgroup_id_x, "the workgroup's x within the grid")                                   \
    SPECIAL(workgroup_id_y, "the workgroup's y within the grid")                                   \
    SPECIAL(workgroup_id_z, "the workgroup's z within the grid")                                   \
    SPECIAL(workgroup_size_x, "threads of a workgroup along x")                                    \
    SPECIAL(workgroup_size_y, "threads of a workgroup along y")                                    \
    SPECIAL(workgroup_size_z, "threads of a workgroup along z")                                    \
    SPECIAL(grid_size_x, "workgroups of the grid along x")                                         \
    SPECIAL(grid_size_y, "workgroups of the grid along y")                                         \
    SPECIAL(grid_size_z, "workgroups of the grid along z")                                         \
    SPECIAL(wave_width, "lanes of a full wave")                                                    \
    SPECIAL(num_waves, "waves of a workgroup, a partial one included")                             \
    SPECIAL(mma_supported, "1")                                                                    \
    SPECIAL(mma_m, "4, the rows of A and C fragments")                                             \
    SPECIAL(mma_n, "4, the columns of B and C fragments")                                          \
    SPECIAL(mma_k, "4, the columns of A and rows of B fragments")

typedef enum {
#define SPECIAL(name, meaning) SR_##name,
    ISA_SPECIALS(SPECIAL)
#undef SPECIAL
        SR_COUNT
} Special;

typedef enum { SCOPE_WAVE, SCOPE_WORKGROUP, SCOPE_DEVICE, SCOPE_SYSTEM, SCOPE_COUNT } Scope;

extern const OpInfo isa_ops[OP_COUNT];
extern const TypeInfo isa_types[TYPE_COUNT];
extern const char *const isa_special_names[SR_COUNT]; // with their sr_ prefix
extern const char *const isa_scope_names[SCOPE_COUNT];

// How many registers in a row hold a value of this type.
static inline unsigned isa_type_registers(Type type) {
    return (isa_types[type].bytes + 3U) / 4;
}

// Whether sources a and b can change places.
static inline bool commutes(Op op) {
    switch (op) {
    case OP_iadd:
    case OP_imul:
    case OP_imad:
    case OP_imin:
    case OP_imax:
    case OP_umin:
    case OP_umax:
    case OP_and:
    case OP_or:
    case OP_xor:
    case OP_fadd:
    case OP_fmul:
    case OP_fma:
    case OP_fmin:
    case OP_fmax:
    case OP_hadd:
    case OP_hmul:
    case OP_hma:
    case OP_hadd2:
    case OP_hmul2:
    case OP_hma2:
    case OP_icmp_eq:
    case OP_icmp_ne: return true;
    default: return false;
    }
}

#endif
