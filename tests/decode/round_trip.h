// The property that the tests and the fuzzers share.
#ifndef TESTS_DECODE_ROUND_TRIP_H
#define TESTS_DECODE_ROUND_TRIP_H

#include <stdlib.h>
#include <string.h>

#include "decode/assemble.h"
#include "decode/disassemble.h"
#include "decode/wbin.h"

// Whether the disassembly of `module` assembles to `bytes`.
static inline bool reassembles_to(const Module *module, const void *bytes, size_t size) {
    char *text = NULL, *again = NULL;
    size_t text_size = 0, again_size = 0;
    FILE *stream = open_memstream(&text, &text_size);
    if (!stream)
        return false;
    Error error;
    DisassemblyOptions options = {.offsets = size & 4, .raw = size & 8};
    bool ok = disassemble(module, options, stream, &error);
    fclose(stream);
    Module copy = {0};
    ok = ok &&
         assemble_with((Source){"copy", text, text_size}, &(AssemblyOptions){0}, &copy, &error) &&
         wbin_write(&copy, &again, &again_size, &error) && again_size == size &&
         memcmp(again, bytes, size) == 0;
    module_free(&copy);
    free(text);
    free(again);
    return ok;
}

#endif
