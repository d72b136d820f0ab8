#include "conformance/fuzz/text.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void append(Text *text, const char *format, ...) {
    char *piece;
    va_list arguments;
    va_start(arguments, format);
    int size = vasprintf(&piece, format, arguments);
    va_end(arguments);
    if (size >= 0 && ARRAY_RESERVE(text, (size_t)size + 1)) {
        memcpy(text->items + text->count, piece, (size_t)size + 1);
        text->count += (size_t)size;
    } else {
        text->failed = true;
    }
    if (size >= 0)
        free(piece);
}

void append_text(Text *text, Text tail) {
    append(text, "%s", tail.items ?: "");
    text->failed |= tail.failed;
    free(tail.items);
}
