// Whatever the loader accepts must disassemble to text that gives the same bytes.
#include "tests/decode/round_trip.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    Module module;
    Error error;
    if (wbin_read("input", data, size, &module, &error) && !reassembles_to(&module, data, size))
        abort();
    module_free(&module);
    return 0;
}
