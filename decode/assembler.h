// What the parts of the assembler share. Not for use outside them.
#ifndef DECODE_ASSEMBLER_H
#define DECODE_ASSEMBLER_H

#include "decode/assemble.h"
#include "decode/statement.h"

typedef enum {
    DIRECTIVE_NO_SYMBOLS,
    DIRECTIVE_SOURCE,
    DIRECTIVE_KERNEL, // the last that stands outside kernels
    DIRECTIVE_REGISTERS,
    DIRECTIVE_LOCAL_MEMORY,
    DIRECTIVE_WORKGROUP_SIZE,
    DIRECTIVE_WORKGROUP_RESIZABLE,
    DIRECTIVE_ADDRESS_BITS,
    DIRECTIVE_PARAM, // the first that a kernel may repeat
    DIRECTIVE_LINE,
    DIRECTIVE_END,
    DIRECTIVE_COUNT
} Directive;

// Where a kernel's parts stand in the text.
typedef struct {
    Span arguments[DIRECTIVE_PARAM]; // all 0 for a directive that is not given
    size_t first_statement, first_parameter;
} KernelText;

typedef struct {
    Span name;
    uint32_t kernel, index; // of the instruction that follows it
} Label;

typedef struct {
    Source source;
    Scanner scanner;
    const AssemblyOptions *options;
    Module *module;
    Error *error;
    ARRAY(KernelText) kernels;
    ARRAY(const char *) statements; // where each instruction of the module starts
    ARRAY(Span) parameters;
    ARRAY(Label) labels;
    bool in_kernel, no_symbols;
    uint32_t declared_line; // by the last .line
    unsigned warnings;
} Assembler;

#define REFUSE_AT(assembler, span, ...) SCAN_FAIL(&(assembler)->scanner, span, __VA_ARGS__)

// Points the message of an error that has no place yet at `span`. Always false.
bool locate_error(Assembler *assembler, Span span);

// Parses an instruction again, which is cheaper than keeping the spans of them all.
Statement statement_at(const Assembler *assembler, size_t kernel, size_t index);

// With the scanner just after `word`.
bool parse_directive(Assembler *assembler, Span word);

bool resolve_calls(Assembler *assembler);

// For a verified module.
void give_warnings(Assembler *assembler);

#endif
