// Whatever the case reader accepts must be written as text that reads back to the same.
#include <stdlib.h>
#include <string.h>

#include "conformance/case.h"

enum { MAX_REPEAT_DIGITS = 4 };

// A long repeat is valid, and would only make the run slow.
static bool has_long_repeat(const uint8_t *data, size_t size) {
    for (size_t i = 0, digits = 0; i < size; i++) {
        digits = data[i] == '*' ? 1 : digits && data[i] >= '0' && data[i] <= '9' ? digits + 1 : 0;
        if (digits > 1 + MAX_REPEAT_DIGITS)
            return true;
    }
    return false;
}

// NULL if the text is refused.
static char *rewrite(const char *text, size_t size) {
    Cases cases = {0};
    Error error;
    char *written = NULL;
    if (cases_parse("input", text, size, &cases, &error)) {
        FILE *stream = open_memstream(&written, &size);
        if (!stream || !cases_write(stream, cases.items, cases.count, &error) || fclose(stream))
            abort();
    }
    cases_free(&cases);
    return written;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    char *first = has_long_repeat(data, size) ? NULL : rewrite((const char *)data, size);
    char *second = first ? rewrite(first, strlen(first)) : NULL;
    if (first && (!second || strcmp(first, second) != 0))
        abort();
    free(first);
    free(second);
    return 0;
}
