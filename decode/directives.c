#include <stdlib.h>

#include "decode/assembler.h"
#include "decode/verify.h"
#include "support/suggest.h"

enum { MIN_IMPLICIT_REGISTERS = 32 };

static const char *const directive_names[DIRECTIVE_COUNT] = {
    [DIRECTIVE_NO_SYMBOLS] = ".no_symbols",
    [DIRECTIVE_SOURCE] = ".source",
    [DIRECTIVE_KERNEL] = ".kernel",
    [DIRECTIVE_REGISTERS] = ".registers",
    [DIRECTIVE_LOCAL_MEMORY] = ".local_memory",
    [DIRECTIVE_WORKGROUP_SIZE] = ".workgroup_size",
    [DIRECTIVE_WORKGROUP_RESIZABLE] = ".workgroup_resizable",
    [DIRECTIVE_ADDRESS_BITS] = ".address_bits",
    [DIRECTIVE_PARAM] = ".param",
    [DIRECTIVE_LINE] = ".line",
    [DIRECTIVE_END] = ".end",
};

static bool parse_count(Scanner *scanner, Span *span, uint32_t *count) {
    *span = scan_term(scanner);
    if (span->length == 0)
        return SCAN_FAIL_EXPECTED(scanner, "a number");
    LiteralKind kind;
    return parse_literal(scanner, *span, count, &kind) &&
           ((kind != LITERAL_FLOAT && span->start[0] != '-') ||
            SCAN_FAIL(scanner, *span, "expected a whole number that is not negative"));
}

static bool parse_workgroup(Scanner *scanner, Span *all, uint32_t size[3]) {
    size[1] = size[2] = 1;
    for (unsigned i = 0; i == 0 || (i < 3 && scan_character(scanner, ',')); i++) {
        Span span;
        if (!parse_count(scanner, &span, &size[i]))
            return false;
        if (size[i] == 0)
            return SCAN_FAIL(scanner, span, "a workgroup's size cannot be 0");
        if (i == 0)
            all->start = span.start;
        all->length = scanner->at - all->start;
    }
    return scan_at_line_end(scanner) ||
           SCAN_FAIL_EXPECTED(scanner, "the end of the line: a size is X, Y, Z, with commas");
}

static bool parse_address_bits(Scanner *scanner, Span *span, Kernel *kernel) {
    uint32_t bits = 0;
    if (!parse_count(scanner, span, &bits))
        return false;
    kernel->wide_buffers = bits == 64;
    return bits == 32 || bits == 64 || SCAN_FAIL(scanner, *span, "addresses have 32 or 64 bits");
}

// type = element ["[" "]"]
static bool parse_type(Scanner *scanner, Parameter *parameter) {
    Span word = scan_word(scanner);
    parameter->type = span_find_type(word);
    if (parameter->type == TYPE_NONE)
        return SCAN_FAIL(scanner, word,
                         "expected a type: " ELEMENT_TYPE_NAMES ", with [] for a buffer");
    parameter->is_buffer = scan_character(scanner, '[');
    return !parameter->is_buffer || scan_character(scanner, ']') ||
           SCAN_FAIL_EXPECTED(scanner, "']': a buffer's length is given at launch");
}

// .param name ":" type
static bool parse_parameter(Assembler *assembler, Kernel *kernel) {
    Scanner *scanner = &assembler->scanner;
    if (!ARRAY_PUSH(&kernel->parameters, (Parameter){0}) ||
        !ARRAY_PUSH(&assembler->parameters, (Span){0}))
        return FAIL_NO_MEMORY(assembler->error);
    Parameter *parameter = &kernel->parameters.items[kernel->parameters.count - 1];
    Span *span = &assembler->parameters.items[assembler->parameters.count - 1];
    if (!scan_name(scanner, "the parameter's name", span, &parameter->name))
        return false;
    if (kernel->parameters.count > MAX_REGISTERS)
        return SCAN_FAIL(scanner, *span, "a kernel has at most %d parameters", MAX_REGISTERS);
    if (!scan_character(scanner, ':'))
        return SCAN_FAIL_EXPECTED(scanner, "a colon and a type, as in '.param x: f32[]'");
    return parse_type(scanner, parameter);
}

static bool begin_kernel(Assembler *assembler, Span word) {
    KernelText text = {.first_statement = assembler->statements.count,
                       .first_parameter = assembler->parameters.count};
    if (!module_add_kernel(assembler->module, assembler->error))
        return locate_error(assembler, word);
    Kernel *kernel = &assembler->module->kernels.items[assembler->kernels.count];
    assembler->in_kernel = true;
    assembler->declared_line = 0;
    return scan_name(&assembler->scanner, "the kernel's name", &text.arguments[DIRECTIVE_KERNEL],
                     &kernel->name) &&
           (ARRAY_PUSH(&assembler->kernels, text) || FAIL_NO_MEMORY(assembler->error));
}

static void end_kernel(Assembler *assembler, Kernel *kernel, const KernelText *text) {
    assembler->in_kernel = false;
    if (text->arguments[DIRECTIVE_REGISTERS].start)
        return;
    // Past the last register, the verifier can point at the operand that goes there.
    uint32_t used = kernel_registers_used(kernel);
    used = used < MAX_REGISTERS ? used : MAX_REGISTERS;
    kernel->registers = used > MIN_IMPLICIT_REGISTERS ? used : MIN_IMPLICIT_REGISTERS;
}

static bool parse_outside_kernel(Assembler *assembler, Directive directive, Span word) {
    if (assembler->in_kernel)
        return REFUSE_AT(assembler, word, "%s cannot stand inside a kernel; is .end missing?",
                         directive_names[directive]);
    if (directive == DIRECTIVE_KERNEL)
        return begin_kernel(assembler, word);
    if (directive == DIRECTIVE_NO_SYMBOLS) {
        assembler->no_symbols = true;
        return true;
    }
    if (assembler->kernels.count || assembler->module->source_name)
        return REFUSE_AT(assembler, word, ".source stands once, before the first kernel");
    return scan_name(&assembler->scanner, "a file name in quotes", &word,
                     &assembler->module->source_name);
}

static bool parse_inside_kernel(Assembler *assembler, Directive directive, Span word) {
    if (!assembler->in_kernel)
        return REFUSE_AT(assembler, word, "%s is outside any kernel; begin one with .kernel NAME",
                         directive_names[directive]);
    Scanner *scanner = &assembler->scanner;
    Kernel *kernel = &assembler->module->kernels.items[assembler->kernels.count - 1];
    KernelText *text = &assembler->kernels.items[assembler->kernels.count - 1];
    Span *argument = &word;
    if (directive < DIRECTIVE_PARAM) {
        argument = &text->arguments[directive];
        if (argument->start)
            return SCAN_FAIL(scanner, word, "this kernel already has %s",
                             directive_names[directive]);
        *argument = word;
    }
    switch (directive) {
    case DIRECTIVE_REGISTERS: return parse_count(scanner, argument, &kernel->registers);
    case DIRECTIVE_LOCAL_MEMORY: return parse_count(scanner, argument, &kernel->local_bytes);
    case DIRECTIVE_WORKGROUP_SIZE: return parse_workgroup(scanner, argument, kernel->workgroup);
    case DIRECTIVE_WORKGROUP_RESIZABLE: kernel->resizable = true; return true;
    case DIRECTIVE_ADDRESS_BITS: return parse_address_bits(scanner, argument, kernel);
    case DIRECTIVE_PARAM: return parse_parameter(assembler, kernel);
    case DIRECTIVE_LINE:
        if (!assembler->module->source_name)
            return SCAN_FAIL(scanner, word, ".line needs a .source before the first kernel");
        return parse_count(scanner, argument, &assembler->declared_line);
    default: end_kernel(assembler, kernel, text); return true;
    }
}

bool parse_directive(Assembler *assembler, Span word) {
    Directive directive = span_find(word, directive_names, DIRECTIVE_COUNT);
    if (directive <= DIRECTIVE_KERNEL)
        return parse_outside_kernel(assembler, directive, word);
    if (directive < DIRECTIVE_COUNT)
        return parse_inside_kernel(assembler, directive, word);
    Suggestion suggestion = suggestion_for(word.start, word.length);
    for (unsigned i = 0; i < DIRECTIVE_COUNT; i++)
        suggestion_consider(&suggestion, directive_names[i]);
    return REFUSE_AT(assembler, word, "unknown directive '%.*s'%s", SPAN_ARGUMENTS(word),
                     suggestion_text(&suggestion));
}
