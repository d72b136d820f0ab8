#include "spec/isa.h"

// clang-format off
#define WRITE(type) {OPERAND_WRITE, type}
#define READ(type) {OPERAND_READ, type}
#define OLD(type) {OPERAND_OLD_VALUE, type}
#define LOCAL(type) {OPERAND_LOCAL_ADDRESS, type}
#define DEVICE(type) {OPERAND_DEVICE_ADDRESS, type}
#define PREDICATE_OUT {OPERAND_PREDICATE_WRITE, TYPE_PRED}
#define PREDICATE {OPERAND_PREDICATE_READ, TYPE_PRED}
#define FRAGMENT {OPERAND_FRAGMENT, TYPE_F32}
#define OTHER(kind) {OPERAND_##kind, TYPE_NONE}

// The operands of each form, given the row's result and source types.
#define OPERANDS_UNARY(r, s)            WRITE(r), READ(s)
#define OPERANDS_BINARY(r, s)           WRITE(r), READ(s), READ(s)
#define OPERANDS_TERNARY(r, s)          WRITE(r), READ(s), READ(s), READ(s)
#define OPERANDS_QUATERNARY(r, s)       WRITE(r), READ(s), READ(s), READ(s), READ(s)
#define OPERANDS_SIGN(r, s)             WRITE(r), READ(s)
#define OPERANDS_ROUTINE(r, s)          WRITE(r), READ(s)
#define OPERANDS_COMPARE(r, s)          PREDICATE_OUT, READ(s), READ(s)
#define OPERANDS_SELECT(r, s)           WRITE(r), PREDICATE, READ(s), READ(s)
#define OPERANDS_MOVE(r, s)             WRITE(r), READ(s)
#define OPERANDS_IMMEDIATE(r, s)        WRITE(r), OTHER(IMMEDIATE)
#define OPERANDS_SPECIAL(r, s)          WRITE(r), OTHER(SPECIAL)
#define OPERANDS_LOCAL_LOAD(r, s)       WRITE(r), LOCAL(r)
#define OPERANDS_LOCAL_STORE(r, s)      LOCAL(s), READ(s)
#define OPERANDS_DEVICE_LOAD(r, s)      WRITE(r), DEVICE(r)
#define OPERANDS_DEVICE_STORE(r, s)     DEVICE(s), READ(s)
#define OPERANDS_LOCAL_ATOMIC(r, s)     OLD(r), LOCAL(s), READ(s)
#define OPERANDS_LOCAL_CAS(r, s)        OLD(r), LOCAL(s), READ(s), READ(s)
#define OPERANDS_DEVICE_ATOMIC(r, s)    OLD(r), DEVICE(s), READ(s), OTHER(SCOPE)
#define OPERANDS_DEVICE_CAS(r, s)       OLD(r), DEVICE(s), READ(s), READ(s), OTHER(SCOPE)
#define OPERANDS_SHUFFLE(r, s)          WRITE(r), READ(s), READ(TYPE_U32)
#define OPERANDS_BALLOT(r, s)           WRITE(r), PREDICATE
#define OPERANDS_VOTE(r, s)             PREDICATE_OUT, PREDICATE
#define OPERANDS_SCAN(r, s)             WRITE(r), READ(s)
#define OPERANDS_REDUCE(r, s)           WRITE(r), READ(s)
#define OPERANDS_IF(r, s)               PREDICATE
#define OPERANDS_STRUCTURE(r, s)        OTHER(NONE)
#define OPERANDS_LEAVE(r, s)            PREDICATE
#define OPERANDS_CALL(r, s)             OTHER(TARGET)
#define OPERANDS_BARE(r, s)             OTHER(NONE)
#define OPERANDS_FENCE(r, s)            OTHER(SCOPE)
#define OPERANDS_FRAGMENT_LOAD(r, s)    FRAGMENT, LOCAL(s), READ(TYPE_U32)
#define OPERANDS_FRAGMENT_STORE(r, s)   LOCAL(s), READ(TYPE_U32), FRAGMENT
#define OPERANDS_FRAGMENT_COMPUTE(r, s) FRAGMENT, FRAGMENT, FRAGMENT

const OpInfo isa_ops[OP_COUNT] = {
#define INSTRUCTION(name, opcode, modifier, version, op_class, unit, form, result, source, meaning) \
    {#name, meaning, opcode, modifier, version, CLASS_##op_class, UNIT_##unit, FORM_##form,         \
     {OPERANDS_##form(TYPE_##result, TYPE_##source)}},
#include "spec/instructions.def"
};

const TypeInfo isa_types[TYPE_COUNT] = {
#define TYPE(identifier, name, bytes, is_float) {name, bytes, is_float},
    ISA_TYPES(TYPE)
};

const char *const isa_special_names[SR_COUNT] = {
#define SPECIAL(name, meaning) "sr_" #name,
    ISA_SPECIALS(SPECIAL)
};
// clang-format on

const char *const isa_scope_names[SCOPE_COUNT] = {"wave", "workgroup", "device", "system"};
