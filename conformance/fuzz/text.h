// A growing string. All zeros is empty, and free(text.items) releases it.
#ifndef CONFORMANCE_FUZZ_TEXT_H
#define CONFORMANCE_FUZZ_TEXT_H

#include "support/array.h"

typedef struct {
    char *items;
    size_t count, capacity;
    bool failed; // memory ran out, and something is missing
} Text;

void append(Text *text, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Also releases `tail`.
void append_text(Text *text, Text tail);

#endif
