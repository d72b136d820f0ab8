// Turns a kernel into a Program.
#include <stdlib.h>

#include "decode/lower/builder.h"

// Scratch register 0 stands for a routine's argument, so it is otherwise free.
enum { SPARE_REGISTER = FIRST_SCRATCH };

static void fail_no_memory(Builder *builder) {
    builder->failed = !FAIL_NO_MEMORY(builder->error);
}

void emit(Builder *builder, Lowered lowered) {
    lowered.origin = builder->origin;
    if (!builder->failed && !ARRAY_PUSH(&builder->program->code, lowered))
        fail_no_memory(builder);
}

void emit_move(Builder *builder, unsigned result, unsigned source) {
    emit(builder, LOWERED(OP_mov, .result = result, .result_count = 1, .sources = {source},
                          .source_count = 1));
}

unsigned constant_register(Builder *builder, uint32_t value) {
    Program *program = builder->program;
    size_t count = program->constants.count;
    for (size_t i = 0; i < count; i++)
        if (program->constants.items[i] == value)
            return FIRST_CONSTANT + i;
    if (count == MAX_CONSTANTS) {
        emit(builder,
             LOWERED(OP_mov_imm, .result = SPARE_REGISTER, .result_count = 1, .value = value));
        return SPARE_REGISTER;
    }
    if (!ARRAY_PUSH(&program->constants, value))
        fail_no_memory(builder);
    return FIRST_CONSTANT + count;
}

static bool keeps_guard(Op op) {
    return isa_ops[op].form == FORM_LEAVE || op == OP_return || op == OP_halt;
}

void emit_simple(Builder *builder, const Instruction *instruction, const Renaming *renaming) {
    Lowered lowered = LOWERED(instruction->op, .flags = 0);
    unsigned first_predicate = renaming ? renaming->first_predicate : 0;
    if (renaming && is_branch(instruction->op))
        lowered.flags = LOWERED_HIDDEN;
    if (keeps_guard(instruction->op))
        lowered.guard = instruction->guard;

    for (unsigned i = 0; i < MAX_OPERANDS; i++) {
        OperandKind kind = isa_ops[instruction->op].operands[i].kind;
        uint32_t value = instruction->operands[i];
        unsigned count = operand_registers(instruction, i);
        if (count && renaming)
            value = renaming->registers[value];
        switch (kind) {
        case OPERAND_WRITE:
        case OPERAND_OLD_VALUE:
            lowered.result = value;
            lowered.result_count = count;
            break;
        case OPERAND_PREDICATE_WRITE:
            lowered.result = FIRST_PREDICATE + first_predicate + value;
            lowered.result_count = 1;
            break;
        case OPERAND_PREDICATE_READ: lowered.predicate = value + first_predicate; break;
        case OPERAND_READ:
        case OPERAND_LOCAL_ADDRESS:
        case OPERAND_DEVICE_ADDRESS:
            for (unsigned word = 0; word < count; word++)
                lowered.sources[lowered.source_count++] = value + word;
            if (kind != OPERAND_READ && count == 1)
                lowered.sources[lowered.source_count++] = ZERO_REGISTER;
            break;
        case OPERAND_IMMEDIATE:
            emit_move(builder, lowered.result, constant_register(builder, value));
            return;
        case OPERAND_SPECIAL: emit_move(builder, lowered.result, FIRST_SPECIAL + value); return;
        case OPERAND_TARGET: lowered.value = value; break;
        case OPERAND_NONE:
        case OPERAND_SCOPE:
        case OPERAND_FRAGMENT: break;
        }
    }
    emit(builder, lowered);
}

static bool needs_if(const Instruction *instruction) {
    return instruction->guard != PREDICATE_TRUE && !keeps_guard(instruction->op);
}

static bool can_share_if(const Instruction *first, const Instruction *second) {
    return needs_if(first) && needs_if(second) && first->guard == second->guard &&
           isa_ops[first->op].operands[0].kind != OPERAND_PREDICATE_WRITE;
}

static bool has_calls(const Kernel *kernel) {
    for (size_t i = 0; i < kernel->code.count; i++)
        if (kernel->code.items[i].op == OP_call)
            return true;
    return false;
}

static void lower_instruction(Builder *builder, const Instruction *instruction, bool in_open_if,
                              bool leaves_if_open) {
    if (needs_if(instruction) && !in_open_if) {
        Lowered guard = LOWERED(OP_if, .flags = LOWERED_HIDDEN);
        guard.predicate = instruction->guard;
        emit(builder, guard);
    }
    switch (isa_ops[instruction->op].form) {
    case FORM_ROUTINE: expand_routine(builder, instruction); break;
    case FORM_FRAGMENT_LOAD:
    case FORM_FRAGMENT_STORE:
    case FORM_FRAGMENT_COMPUTE: expand_fragment(builder, instruction); break;
    default: emit_simple(builder, instruction, NULL);
    }
    if (needs_if(instruction) && !leaves_if_open)
        emit(builder, LOWERED(OP_endif, .flags = LOWERED_HIDDEN));
}

// Fills in the indices that branches hold. `starts` maps the kernel's code to the program's.
static void link_branches(Program *program, const uint32_t *starts) {
    uint32_t open[MAX_PROGRAM_NESTING] = {0}, loops[MAX_PROGRAM_NESTING] = {0};
    unsigned depth = 0, loop_depth = 0;
    Lowered *code = program->code.items;
    program->first_entry = program->code.count;
    for (uint32_t i = 0; i < program->code.count; i++) {
        switch (code[i].op) {
        case OP_if: open[++depth] = i; break;
        case OP_else:
            code[open[depth]].value = i;
            open[depth] = i;
            break;
        case OP_endif: code[open[depth--]].value = i; break;
        case OP_loop: loops[++loop_depth] = i; break;
        case OP_break:
        case OP_continue: code[i].value = loops[loop_depth]; break;
        case OP_endloop:
            code[i].value = loops[loop_depth--];
            code[code[i].value].value = i;
            break;
        case OP_call:
            code[i].value = starts[code[i].value];
            code[code[i].value].flags |= LOWERED_ENTRY;
            if (code[i].value < program->first_entry)
                program->first_entry = code[i].value;
            break;
        default: break;
        }
    }
}

bool lower_kernel(const Kernel *kernel, bool share_guards, Program *program, Error *error) {
    *program = (Program){.register_count = FIRST_FRAGMENT};
    size_t length = kernel->code.count;
    uint32_t *starts = calloc(length + 1, sizeof *starts);
    if (!starts)
        return FAIL_NO_MEMORY(error);
    Builder builder = {.program = program, .error = error};
    constant_register(&builder, 0);

    share_guards = share_guards && !has_calls(kernel); // a call could land inside the if
    for (bool is_open = false; builder.origin < length && !builder.failed; builder.origin++) {
        const Instruction *instruction = &kernel->code.items[builder.origin];
        bool shares = share_guards && builder.origin + 1 < length &&
                      can_share_if(instruction, instruction + 1);
        lower_instruction(&builder, instruction, is_open, shares);
        is_open = shares;
        if (builder.failed)
            break;
        program->code.items[starts[builder.origin]].flags |= LOWERED_FIRST;
        starts[builder.origin + 1] = program->code.count;
        if (program->code.count > MAX_PROGRAM_LENGTH)
            builder.failed = !FAIL(error, STATUS_BAD_INPUT,
                                   "the kernel is too large: with its routines and fragments "
                                   "expanded, it has more than %d instructions",
                                   MAX_PROGRAM_LENGTH);
    }
    emit(&builder, LOWERED(OP_halt, .flags = 0));
    if (builder.failed)
        program_free(program);
    else
        link_branches(program, starts);

    for (unsigned i = 0; i < ROUTINE_SOURCES; i++)
        module_free(&builder.routines[i]);
    free(starts);
    return !builder.failed;
}

bool has_continue(const Program *program, uint32_t loop) {
    for (uint32_t i = loop + 1; i < program->code.items[loop].value; i++) {
        if (program->code.items[i].op == OP_continue)
            return true;
        if (program->code.items[i].op == OP_loop)
            i = program->code.items[i].value;
    }
    return false;
}

void program_free(Program *program) {
    free(program->code.items);
    free(program->constants.items);
    *program = (Program){0};
}
