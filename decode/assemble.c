#include <stdlib.h>
#include <string.h>

#include "decode/assembler.h"
#include "decode/verify.h"
#include "decode/wbin.h"

bool locate_error(Assembler *assembler, Span span) {
    // The message is formatted before it is replaced.
    return assembler->error->status == STATUS_BAD_INPUT &&
           REFUSE_AT(assembler, span, "%s", assembler->error->message);
}

Statement statement_at(const Assembler *assembler, size_t kernel, size_t index) {
    Scanner scanner = assembler->scanner;
    scanner.at =
        assembler->statements.items[assembler->kernels.items[kernel].first_statement + index];
    Statement statement;
    parse_statement(&scanner, &statement);
    return statement;
}

static bool add_label(Assembler *assembler, Span name) {
    if (!assembler->in_kernel)
        return REFUSE_AT(assembler, name, "this label is outside any kernel");
    if (assembler->labels.count == MAX_MODULE_INSTRUCTIONS)
        return REFUSE_AT(assembler, name, "a module holds at most %d labels",
                         MAX_MODULE_INSTRUCTIONS);
    size_t k = assembler->kernels.count - 1;
    Label label = {name, k, assembler->module->kernels.items[k].code.count};
    return ARRAY_PUSH(&assembler->labels, label) || FAIL_NO_MEMORY(assembler->error);
}

static bool add_instruction(Assembler *assembler, uint32_t line) {
    const char *start = assembler->scanner.at;
    Statement statement;
    if (!parse_statement(&assembler->scanner, &statement))
        return false;
    if (!assembler->in_kernel)
        return REFUSE_AT(assembler, statement.mnemonic,
                         "this instruction is outside any kernel; begin one with .kernel NAME");
    if (assembler->module->source_name)
        statement.instruction.line = assembler->declared_line;
    else if (assembler->options->keep_lines)
        statement.instruction.line = line;
    if (!module_add_instruction(assembler->module, statement.instruction, assembler->error))
        return locate_error(assembler, statement.mnemonic);
    return ARRAY_PUSH(&assembler->statements, start) || FAIL_NO_MEMORY(assembler->error);
}

// line = {word ":"} [directive | instruction] [comment]
static bool parse_line(Assembler *assembler, uint32_t line) {
    Scanner *scanner = &assembler->scanner;
    while (!scan_at_line_end(scanner)) {
        Span word = scan_word(scanner);
        if (word.length && scan_character(scanner, ':')) {
            if (!add_label(assembler, word))
                return false;
        } else if (word.length && word.start[0] == '.') {
            return parse_directive(assembler, word) &&
                   (scan_at_line_end(scanner) ||
                    SCAN_FAIL_EXPECTED(scanner, "the end of the line"));
        } else {
            scanner->at = word.start;
            return add_instruction(assembler, line);
        }
    }
    return true;
}

static bool parse_text(Assembler *assembler) {
    uint32_t line = 1;
    do {
        if (!parse_line(assembler, line++))
            return false;
    } while (scan_next_line(&assembler->scanner));
    if (assembler->kernels.count == 0)
        return FAIL(assembler->error, STATUS_BAD_INPUT, "%s holds no kernel",
                    assembler->source.name);
    const KernelText *last = &assembler->kernels.items[assembler->kernels.count - 1];
    return !assembler->in_kernel ||
           REFUSE_AT(assembler, last->arguments[DIRECTIVE_KERNEL], "this kernel has no .end");
}

static Span span_of_site(const Assembler *assembler, Site site) {
    const KernelText *text = &assembler->kernels.items[site.kernel];
    switch (site.part) {
    case SITE_REGISTERS: return text->arguments[DIRECTIVE_REGISTERS];
    case SITE_LOCAL_MEMORY: return text->arguments[DIRECTIVE_LOCAL_MEMORY];
    case SITE_WORKGROUP: return text->arguments[DIRECTIVE_WORKGROUP_SIZE];
    case SITE_PARAMETER: return assembler->parameters.items[text->first_parameter + site.index];
    case SITE_GUARD: return statement_at(assembler, site.kernel, site.index).guard;
    case SITE_MNEMONIC: return statement_at(assembler, site.kernel, site.index).mnemonic;
    case SITE_OPERAND:
        return statement_at(assembler, site.kernel, site.index).operands[site.operand];
    case SITE_NAME: break;
    }
    return text->arguments[DIRECTIVE_KERNEL];
}

static bool build_module(Assembler *assembler) {
    Module *module = assembler->module;
    if (!parse_text(assembler) || !resolve_calls(assembler))
        return false;
    Site site = {0};
    if (!verify_module(module, &site, assembler->error))
        return locate_error(assembler, span_of_site(assembler, site));
    if (assembler->options->warn)
        give_warnings(assembler);
    if (assembler->no_symbols)
        module_strip_names(module);
    if (module->source_name || !assembler->options->keep_lines)
        return true;
    module->source_name = strdup(assembler->source.name);
    return module->source_name || FAIL_NO_MEMORY(assembler->error);
}

static bool begins_with(Source source, const char *bytes) {
    return source.size >= strlen(bytes) && memcmp(source.text, bytes, strlen(bytes)) == 0;
}

bool assemble_with(Source source, const AssemblyOptions *options, Module *module, Error *error) {
    *module = (Module){0};
    if (begins_with(source, "\xff\xfe") || begins_with(source, "\xfe\xff"))
        return FAIL(error, STATUS_BAD_INPUT, "%s is in UTF-16; save it as UTF-8", source.name);
    if (wbin_resembles(source.text, source.size))
        return FAIL(error, STATUS_BAD_INPUT, "%s is not assembly text; is it already a .wbin?",
                    source.name);
    // A byte order mark takes no column.
    if (begins_with(source, "\xef\xbb\xbf"))
        source = (Source){source.name, source.text + 3, source.size - 3};

    Assembler assembler = {.source = source, .options = options, .module = module, .error = error};
    assembler.scanner = (Scanner){&assembler.source, source.text, source.text + source.size, error};
    bool ok = build_module(&assembler);
    free(assembler.kernels.items);
    free(assembler.statements.items);
    free(assembler.parameters.items);
    free(assembler.labels.items);
    if (!ok)
        module_free(module);
    return ok;
}

bool assemble(const char *name, const char *text, size_t size, Module *module, Error *error) {
    return assemble_with((Source){name, text, size}, &(AssemblyOptions){.keep_lines = true}, module,
                         error);
}
