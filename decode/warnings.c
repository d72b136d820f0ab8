// Code that is valid and very probably not what its writer meant.
#include <string.h>

#include "decode/assembler.h"

// `span` is evaluated only for a warning that is given.
#define WARN(assembler, span, ...)                                                                 \
    do {                                                                                           \
        if ((assembler)->warnings++ < MAX_WARNINGS) {                                              \
            Error warning;                                                                         \
            diagnose(&warning, &(assembler)->source, span, "warning", __VA_ARGS__);                \
            (assembler)->options->warn((assembler)->options->context, warning.message);            \
        }                                                                                          \
    } while (0)

static bool writes_registers(OperandKind kind) {
    return kind == OPERAND_WRITE || kind == OPERAND_OLD_VALUE;
}

// What some instruction or argument of a kernel gives a value.
typedef struct {
    bool registers[MAX_REGISTERS], predicates[PREDICATE_COUNT];
} Written;

static Written find_written(const Kernel *kernel) {
    Written written = {0};
    // Without declared parameters, any register may hold an argument.
    size_t arguments = kernel->parameters.count ? 0 : MAX_REGISTERS;
    for (size_t i = 0; i < kernel->parameters.count; i++)
        arguments += parameter_registers(kernel, &kernel->parameters.items[i]);
    memset(written.registers, true, arguments);
    for (size_t at = 0; at < kernel->code.count; at++) {
        const Instruction *instruction = &kernel->code.items[at];
        OperandKind kind = isa_ops[instruction->op].operands[0].kind;
        uint32_t first = instruction->operands[0];
        if (writes_registers(kind))
            memset(&written.registers[first], true, operand_registers(instruction, 0));
        else if (kind == OPERAND_PREDICATE_WRITE)
            written.predicates[first] = true;
    }
    return written;
}

// True once for each predicate that is never written.
static bool first_unwritten(Written *written, uint32_t predicate) {
    if (predicate == PREDICATE_TRUE || written->predicates[predicate & PREDICATE_NUMBER])
        return false;
    written->predicates[predicate & PREDICATE_NUMBER] = true;
    return true;
}

static void warn_of_unwritten(Assembler *assembler, const Kernel *kernel, size_t k) {
#define NEVER_SET "p%u is never set, so it is always false"
    Written written = find_written(kernel);
    for (size_t at = 0; at < kernel->code.count; at++) {
        const Instruction *instruction = &kernel->code.items[at];
        if (first_unwritten(&written, instruction->guard))
            WARN(assembler, statement_at(assembler, k, at).guard, NEVER_SET,
                 instruction->guard & PREDICATE_NUMBER);
        for (unsigned i = 0; i < MAX_OPERANDS; i++) {
            uint32_t value = instruction->operands[i];
            if (isa_ops[instruction->op].operands[i].kind == OPERAND_PREDICATE_READ &&
                first_unwritten(&written, value))
                WARN(assembler, statement_at(assembler, k, at).operands[i], NEVER_SET,
                     value & PREDICATE_NUMBER);
            for (uint32_t r = value; r - value < operand_registers(instruction, i); r++) {
                if (!written.registers[r])
                    WARN(assembler, statement_at(assembler, k, at).operands[i],
                         "r%u is not a parameter and is never written", r);
                written.registers[r] = true;
            }
        }
    }
}

// What a register holds, as far as a number's spelling shows the intent.
typedef struct {
    enum { CONSTANT_UNKNOWN, CONSTANT_SMALL_INTEGER, CONSTANT_F32 } kind;
    int32_t value;
} Constant;

static Constant constant_at(const Assembler *assembler, const Instruction *instruction, size_t k,
                            size_t at) {
    int32_t value = (int32_t)instruction->operands[1];
    if (instruction->op != OP_mov_imm || value == 0)
        return (Constant){0};
    LiteralKind literal = statement_at(assembler, k, at).literal;
    if (literal == LITERAL_FLOAT)
        return (Constant){CONSTANT_F32, value};
    // As f32 bits, integers this small are subnormals or NaNs.
    if (literal == LITERAL_DECIMAL && value > -(1 << 23) && value < 1 << 23)
        return (Constant){CONSTANT_SMALL_INTEGER, value};
    return (Constant){0};
}

// Follows constants only until lanes can arrive from elsewhere.
static void warn_of_mistyped_constants(Assembler *assembler, const Kernel *kernel, size_t k) {
    Constant constants[MAX_REGISTERS] = {0};
    for (size_t at = 0; at < kernel->code.count; at++) {
        const Instruction *instruction = &kernel->code.items[at];
        const OpInfo *info = &isa_ops[instruction->op];
        for (unsigned i = 0; i < MAX_OPERANDS; i++) {
            uint32_t r = instruction->operands[i];
            Type type = info->operands[i].type;
            if (info->operands[i].kind != OPERAND_READ || !isa_types[type].is_float)
                continue;
            if (type == TYPE_F32 && constants[r].kind == CONSTANT_SMALL_INTEGER)
                WARN(assembler, statement_at(assembler, k, at).operands[i],
                     "r%u holds the integer %d and is read as an f32; write %d.0 in its mov_imm", r,
                     constants[r].value, constants[r].value);
            else if (type != TYPE_F32 && constants[r].kind == CONSTANT_F32)
                WARN(assembler, statement_at(assembler, k, at).operands[i],
                     "r%u holds an f32 from mov_imm and is read as %s; convert it first, or give "
                     "its bits in hex",
                     r, isa_types[type].name);
            else
                continue;
            constants[r] = (Constant){0};
        }
        uint32_t first = instruction->operands[0];
        if (writes_registers(info->operands[0].kind))
            for (unsigned i = 0; i < operand_registers(instruction, 0); i++)
                constants[first + i] = constant_at(assembler, instruction, k, at);
        Op op = instruction->op;
        if (op == OP_else || op == OP_call || op == OP_return || op == OP_halt)
            memset(constants, 0, sizeof constants);
    }
}

static void warn_of_unreachable(Assembler *assembler, const Kernel *kernel, size_t k) {
    for (size_t at = 1; at < kernel->code.count; at++)
        if (!kernel->code.items[at].reachable && kernel->code.items[at - 1].reachable)
            WARN(assembler, statement_at(assembler, k, at).mnemonic, "this code is unreachable");
}

static void warn_of_endless_loops(Assembler *assembler, const Kernel *kernel, size_t k) {
    struct {
        size_t start;
        bool broken;
    } loops[MAX_NESTING + 1] = {0};
    size_t depth = 0, last_way_out = 0;
    for (size_t at = 0; at < kernel->code.count; at++) {
        Op op = kernel->code.items[at].op;
        if (op == OP_loop) {
            loops[++depth].start = at;
            loops[depth].broken = false;
        } else if (op == OP_break) {
            loops[depth].broken = true;
        } else if (op == OP_return || op == OP_halt || op == OP_call) {
            last_way_out = at;
        } else if (op == OP_endloop) {
            if (!loops[depth].broken && last_way_out <= loops[depth].start)
                WARN(assembler, statement_at(assembler, k, loops[depth].start).mnemonic,
                     "this loop never ends: it has no break, return or halt");
            depth--;
        }
    }
}

void give_warnings(Assembler *assembler) {
    for (size_t k = 0; k < assembler->module->kernels.count; k++) {
        const Kernel *kernel = &assembler->module->kernels.items[k];
        warn_of_unwritten(assembler, kernel, k);
        warn_of_mistyped_constants(assembler, kernel, k);
        warn_of_endless_loops(assembler, kernel, k);
        warn_of_unreachable(assembler, kernel, k);
    }
}
