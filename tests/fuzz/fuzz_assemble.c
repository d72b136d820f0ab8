// Whatever the assembler accepts must load as a .wbin, and survive disassembly unchanged.
#include "tests/decode/round_trip.h"

static void check_warning(void *context, const char *message) {
    (void)context;
    if (!strchr(message, '^'))
        abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    AssemblyOptions options = {.keep_lines = size % 2, .warn = check_warning};
    Module module, loaded;
    Error error;
    if (!assemble_with((Source){"input", (const char *)data, size}, &options, &module, &error))
        return 0;
    char *bytes;
    if (!wbin_write(&module, &bytes, &size, &error) ||
        !wbin_read("output", bytes, size, &loaded, &error) || !reassembles_to(&loaded, bytes, size))
        abort();
    free(bytes);
    module_free(&loaded);
    module_free(&module);
    return 0;
}
