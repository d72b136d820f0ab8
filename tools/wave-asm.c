#include <stdlib.h>
#include <string.h>

#include "decode/assemble.h"
#include "decode/disassemble.h"
#include "decode/wbin.h"
#include "support/file.h"
#include "tools/command.h"

static const char help[] =
    "Usage: wave-asm [OPTION]... FILE.wave\n"
    "Assemble WAVE assembly text into a binary.\n"
    "\n"
    "  -o, --output FILE  write to FILE (default: the input, ending in .wbin)\n"
    "  -g                 keep source lines, for fault messages\n"
    "      --no-symbols   leave out the kernels' names\n"
    "  -W, --warn MODE    all (the default), none, or error to fail on a warning\n"
    "      --dump-hex     print each instruction with its pc and words\n"
    "      --dump-ast     print what was parsed, as a tree\n"
    "  -v, --verbose      say what was written\n"
    "  -h, --help         print this help\n"
    "  -V, --version      print the version\n";

typedef struct {
    const char *input, *output;
    AssemblyOptions assembly;
    bool no_symbols, dump_hex, dump_ast, verbose;
    Warnings warnings;
} Job;

static bool print_tree(Kernel *kernel, Error *error) {
    printf("kernel %s\n", kernel->name ? kernel->name : "(no name)");
    printf("  registers %u\n  local_memory %u\n  workgroup_size %u, %u, %u%s\n", kernel->registers,
           kernel->local_bytes, kernel->workgroup[0], kernel->workgroup[1], kernel->workgroup[2],
           kernel->resizable ? " (resizable)" : "");
    unsigned first = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const Parameter *parameter = &kernel->parameters.items[i];
        printf("  parameter %s: %s%s in r%u\n", parameter->name, isa_types[parameter->type].name,
               parameter->is_buffer ? "[]" : "", first);
        first += parameter_registers(kernel, parameter);
    }
    printf("  code\n");
    Module alone = {.kernels = {kernel, 1, 1}};
    DisassemblyOptions code_only = {.no_directives = true, .offsets = true};
    return disassemble(&alone, code_only, stdout, error);
}

static bool write_module(const Job *job, Module *module, Error *error) {
    if (!command_check_warnings(&job->warnings, error))
        return false;
    for (size_t k = 0; job->dump_ast && k < module->kernels.count; k++)
        if (!print_tree(&module->kernels.items[k], error))
            return false;
    DisassemblyOptions listing = {.offsets = true, .raw = true};
    if (job->dump_hex && !disassemble(module, listing, stdout, error))
        return false;
    if (!command_flush(error))
        return false;
    if (job->no_symbols)
        module_strip_names(module);
    char *bytes;
    size_t size;
    if (!wbin_write(module, &bytes, &size, error))
        return false;
    bool ok = file_write(job->output, bytes, size, error);
    free(bytes);
    if (ok && job->verbose)
        fprintf(stderr,
                "wave-asm: wrote %s: version %u, kernels %zu, instructions %zu, bytes %zu\n",
                job->output, wbin_version(module), module->kernels.count, module->instruction_count,
                size);
    return ok;
}

static bool run(const Job *job, Error *error) {
    char *text;
    size_t size;
    if (!file_read(job->input, MAX_MODULE_FILE_BYTES, &text, &size, error))
        return false;
    Module module;
    bool ok = assemble_with((Source){job->input, text, size}, &job->assembly, &module, error) &&
              file_check_distinct(job->input, job->output, error) &&
              write_module(job, &module, error);
    module_free(&module);
    free(text);
    return ok;
}

static bool run_to_default_output(Job *job, Error *error) {
    if (strcmp(job->input, "-") == 0)
        command_usage_error("standard input has no name for the output to follow; give -o");
    const char *name = basename(job->input), *dot = strrchr(name, '.');
    size_t stem = dot && dot > name ? (size_t)(dot - job->input) : strlen(job->input);
    char *output;
    if (asprintf(&output, "%.*s.wbin", (int)stem, job->input) < 0)
        return FAIL_NO_MEMORY(error);
    job->output = output;
    bool ok = run(job, error);
    free(output);
    return ok;
}

int main(int argc, char **argv) {
    enum { NO_SYMBOLS = 256, DUMP_HEX, DUMP_AST };
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"warn", required_argument, NULL, 'W'},
        {"verbose", no_argument, NULL, 'v'},
        {"no-symbols", no_argument, NULL, NO_SYMBOLS},
        {"dump-hex", no_argument, NULL, DUMP_HEX},
        {"dump-ast", no_argument, NULL, DUMP_AST},
        COMMAND_OPTIONS,
    };
    command_start("wave-asm", help);
    Job job = {.assembly = {.warn = command_warn, .context = &job.warnings}};
    for (int option; (option = command_option(argc, argv, "o:W:vg", options)) != -1;) {
        switch (option) {
        case 'o': job.output = optarg; break;
        case 'W': command_set_warning_mode(&job.warnings, optarg); break;
        case 'v': job.verbose = true; break;
        case 'g': job.assembly.keep_lines = true; break;
        case NO_SYMBOLS: job.no_symbols = true; break;
        case DUMP_HEX: job.dump_hex = true; break;
        case DUMP_AST: job.dump_ast = true; break;
        }
    }
    job.input = command_input(argc, argv);
    Error error;
    return command_finish(job.output ? run(&job, &error) : run_to_default_output(&job, &error),
                          &error);
}
