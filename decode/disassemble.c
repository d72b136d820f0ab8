#include "decode/disassemble.h"

#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "decode/encoding.h"
#include "decode/scanner.h"

#define LABEL_FORMAT "L%04x"
enum { INDENT = 4, MAX_INDENT = 8 * INDENT, COMMENT_COLUMN = 48, LARGEST_DECIMAL = 65535 };

__attribute__((format(printf, 2, 3))) static void append(char text[INSTRUCTION_TEXT_SIZE],
                                                         const char *format, ...) {
    size_t length = strlen(text);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(text + length, INSTRUCTION_TEXT_SIZE - length, format, arguments);
    va_end(arguments);
}

static void append_predicate(char text[INSTRUCTION_TEXT_SIZE], uint32_t predicate) {
    append(text, "%sp%u", predicate & PREDICATE_NOT ? "!" : "", predicate & PREDICATE_NUMBER);
}

static void append_operand(char text[INSTRUCTION_TEXT_SIZE], const Kernel *kernel,
                           const Instruction *instruction, unsigned index) {
    OperandKind kind = isa_ops[instruction->op].operands[index].kind;
    uint32_t value = instruction->operands[index];
    switch (kind) {
    case OPERAND_PREDICATE_WRITE:
    case OPERAND_PREDICATE_READ: append_predicate(text, value); break;
    case OPERAND_IMMEDIATE:
        if (value <= LARGEST_DECIMAL || -value <= LARGEST_DECIMAL)
            append(text, "%d", (int32_t)value);
        else
            append(text, "0x%08x", value);
        break;
    case OPERAND_SPECIAL: append(text, "%s", isa_special_names[value]); break;
    case OPERAND_SCOPE: append(text, ".%s", isa_scope_names[value]); break;
    case OPERAND_TARGET: append(text, LABEL_FORMAT, kernel_pc(kernel, value)); break;
    default:
        append(text, "r%u", value);
        if (kind == OPERAND_DEVICE_ADDRESS && instruction->wide_address)
            append(text, ":r%u", value + 1);
    }
}

void format_instruction(const Kernel *kernel, const Instruction *instruction,
                        char text[INSTRUCTION_TEXT_SIZE]) {
    const OpInfo *info = &isa_ops[instruction->op];
    text[0] = '\0';
    if (instruction->guard != PREDICATE_TRUE) {
        append(text, "@");
        append_predicate(text, instruction->guard);
        append(text, " ");
    }
    append(text, "%s", info->mnemonic);
    const char *separator = " ";
    for (unsigned i = 0; i < MAX_OPERANDS && info->operands[i].kind != OPERAND_NONE; i++) {
        uint32_t value = instruction->operands[i];
        if ((info->operands[i].kind == OPERAND_OLD_VALUE && value == 0) ||
            (info->form == FORM_LEAVE && value == PREDICATE_TRUE))
            continue;
        append(text, "%s", separator);
        append_operand(text, kernel, instruction, i);
        separator = ", ";
    }
}

// NULL for the sources that are lettered in order.
static const char *placeholder(const OpInfo *info, unsigned index) {
    switch (info->operands[index].kind) {
    case OPERAND_WRITE:
    case OPERAND_OLD_VALUE: return "rd";
    case OPERAND_PREDICATE_WRITE: return "pd";
    case OPERAND_PREDICATE_READ: return "p";
    case OPERAND_LOCAL_ADDRESS:
    case OPERAND_DEVICE_ADDRESS: return "address";
    case OPERAND_IMMEDIATE: return "number";
    case OPERAND_SPECIAL: return "sr_name";
    case OPERAND_SCOPE: return "scope";
    case OPERAND_TARGET: return "label";
    case OPERAND_FRAGMENT: return info->form == FORM_FRAGMENT_COMPUTE ? NULL : "fragment";
    default: break;
    }
    if (info->form == FORM_LOCAL_CAS || info->form == FORM_DEVICE_CAS)
        return index == 2 ? "expected" : "new";
    if (info->form == FORM_FRAGMENT_LOAD || info->form == FORM_FRAGMENT_STORE)
        return "stride";
    return info->op_class == CLASS_MEMORY || info->op_class == CLASS_ATOMIC ? "value" : NULL;
}

void format_syntax(Op op, char text[INSTRUCTION_TEXT_SIZE]) {
    const OpInfo *info = &isa_ops[op];
    text[0] = '\0';
    append(text, "%s", info->mnemonic);
    char letter = 'a';
    const char *separator = " ";
    for (unsigned i = 0; i < MAX_OPERANDS && info->operands[i].kind != OPERAND_NONE; i++) {
        OperandKind kind = info->operands[i].kind;
        const char *name = placeholder(info, i);
        if (!name)
            append(text, "%s%c", separator, letter++);
        else if (kind == OPERAND_OLD_VALUE)
            append(text, " [%s,]", name);
        else if (kind == OPERAND_SCOPE || info->form == FORM_LEAVE)
            append(text, i ? "[, %s]" : " [%s]", name);
        else
            append(text, "%s%s", separator, name);
        separator = kind == OPERAND_OLD_VALUE ? " " : ", ";
    }
}

static void print_quoted(FILE *stream, const char *string) {
    fputc('"', stream);
    for (const unsigned char *at = (const unsigned char *)string; *at; at++) {
        if (*at < ' ' || *at == 0x7f)
            fprintf(stream, "\\x%02x", *at);
        else
            fprintf(stream, *at == '"' || *at == '\\' ? "\\%c" : "%c", *at);
    }
    fputc('"', stream);
}

static void print_name(FILE *stream, const char *name) {
    if (is_plain_name(name))
        fputs(name, stream);
    else
        print_quoted(stream, name);
}

static void print_declarations(FILE *stream, const Kernel *kernel) {
    fprintf(stream, ".registers %u\n", kernel->registers);
    if (kernel->workgroup[0])
        fprintf(stream, ".workgroup_size %u, %u, %u\n", kernel->workgroup[0], kernel->workgroup[1],
                kernel->workgroup[2]);
    if (kernel->resizable)
        fputs(".workgroup_resizable\n", stream);
    if (kernel->local_bytes)
        fprintf(stream, ".local_memory %u\n", kernel->local_bytes);
    if (kernel->wide_buffers)
        fputs(".address_bits 64\n", stream);
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const Parameter *parameter = &kernel->parameters.items[i];
        fputs(".param ", stream);
        print_name(stream, parameter->name);
        fprintf(stream, ": %s%s\n", isa_types[parameter->type].name,
                parameter->is_buffer ? "[]" : "");
    }
}

typedef struct {
    FILE *stream;
    DisassemblyOptions options;
    uint32_t offset; // of the kernel, in the code section
} Printer;

static void print_instruction(const Printer *printer, const Kernel *kernel,
                              const Instruction *instruction, int indent) {
    FILE *stream = printer->stream;
    char text[INSTRUCTION_TEXT_SIZE];
    format_instruction(kernel, instruction, text);
    int column = fprintf(stream, "%*s%s", indent < MAX_INDENT ? indent : MAX_INDENT, "", text);
    if (printer->options.offsets || printer->options.raw)
        fprintf(stream, "%*s;", column < COMMENT_COLUMN ? COMMENT_COLUMN - column : 1, "");
    if (printer->options.offsets)
        fprintf(stream, " 0x%04x%s", instruction->pc, printer->options.raw ? ":" : "");
    if (printer->options.raw) {
        uint32_t words[MAX_INSTRUCTION_WORDS];
        unsigned count = encode_instruction(kernel, printer->offset, instruction, words);
        for (unsigned i = 0; i < count; i++)
            fprintf(stream, " %08x", words[i]);
    }
    fputc('\n', stream);
}

static bool print_code(const Printer *printer, const Kernel *kernel, Error *error) {
    const Instruction *code = kernel->code.items;
    bool *called = calloc(kernel->code.count + 1, sizeof *called);
    if (!called)
        return FAIL_NO_MEMORY(error);
    for (size_t i = 0; i < kernel->code.count; i++)
        if (code[i].op == OP_call)
            called[code[i].operands[0]] = true;
    int depth = 1;
    for (size_t i = 0;; i++) {
        if (called[i])
            fprintf(printer->stream, LABEL_FORMAT ":\n", kernel_pc(kernel, i));
        if (i == kernel->code.count)
            break;
        if (!printer->options.no_directives && code[i].line != (i ? code[i - 1].line : 0))
            fprintf(printer->stream, ".line %u\n", code[i].line);
        Op op = code[i].op;
        depth -= op == OP_else || op == OP_endif || op == OP_endloop;
        print_instruction(printer, kernel, &code[i], depth * INDENT);
        depth += op == OP_else || op == OP_if || op == OP_loop;
    }
    free(called);
    return true;
}

static void print_heading(FILE *stream, const Module *module, size_t k) {
    const Kernel *kernel = &module->kernels.items[k];
    if (k == 0 && !kernel->name)
        fputs(".no_symbols\n", stream);
    if (k == 0 && module->source_name) {
        fputs(".source ", stream);
        print_quoted(stream, module->source_name);
        fputc('\n', stream);
    }
    fputs(".kernel ", stream);
    if (kernel->name)
        print_name(stream, kernel->name);
    else
        fprintf(stream, "kernel_%zu", k);
    fputc('\n', stream);
    print_declarations(stream, kernel);
}

bool disassemble(const Module *module, DisassemblyOptions options, FILE *stream, Error *error) {
    Printer printer = {stream, options, 0};
    for (size_t k = 0; k < module->kernels.count; k++) {
        const Kernel *kernel = &module->kernels.items[k];
        if (k > 0)
            fputc('\n', stream);
        if (!options.no_directives)
            print_heading(stream, module, k);
        if (!print_code(&printer, kernel, error))
            return false;
        if (!options.no_directives)
            fputs(".end\n", stream);
        printer.offset += kernel_pc(kernel, kernel->code.count);
    }
    return true;
}
