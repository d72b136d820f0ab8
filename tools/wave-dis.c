#include <stdlib.h>

#include "decode/disassemble.h"
#include "decode/wbin.h"
#include "support/file.h"
#include "tools/command.h"

static const char help[] =
    "Usage: wave-dis [OPTION]... FILE.wbin\n"
    "Print a WAVE binary as assembly text that reassembles to the same bytes.\n"
    "\n"
    "  -o, --output FILE    write to FILE instead of standard output\n"
    "      --offsets        show each instruction's pc, in a comment\n"
    "      --raw            show each instruction's words, in a comment\n"
    "      --no-directives  print only labels and instructions, which do not reassemble\n"
    "  -h, --help           print this help\n"
    "  -V, --version        print the version\n";

static bool run(const char *input, const char *path, DisassemblyOptions options, Error *error) {
    char *bytes;
    size_t size;
    if (!file_check_distinct(input, path, error) ||
        !file_read(input, MAX_MODULE_FILE_BYTES, &bytes, &size, error))
        return false;
    Module module;
    Output output = {0};
    bool ok = wbin_read(input, bytes, size, &module, error) && output_open(&output, path, error) &&
              disassemble(&module, options, output.stream, error) && output_commit(&output, error);
    output_abandon(&output);
    module_free(&module);
    free(bytes);
    return ok;
}

int main(int argc, char **argv) {
    enum { OFFSETS = 256, RAW, NO_DIRECTIVES };
    static const struct option long_options[] = {
        {"output", required_argument, NULL, 'o'},
        {"offsets", no_argument, NULL, OFFSETS},
        {"raw", no_argument, NULL, RAW},
        {"no-directives", no_argument, NULL, NO_DIRECTIVES},
        COMMAND_OPTIONS,
    };
    command_start("wave-dis", help);
    const char *output = "-";
    DisassemblyOptions options = {0};
    for (int option; (option = command_option(argc, argv, "o:", long_options)) != -1;) {
        switch (option) {
        case 'o': output = optarg; break;
        case OFFSETS: options.offsets = true; break;
        case RAW: options.raw = true; break;
        case NO_DIRECTIVES: options.no_directives = true; break;
        }
    }
    Error error;
    return command_finish(run(command_input(argc, argv), output, options, &error), &error);
}
