// Messages that point into a text: file:line:column, the line itself, and a caret under it.
#ifndef SUPPORT_DIAGNOSTIC_H
#define SUPPORT_DIAGNOSTIC_H

#include <stddef.h>

#include "support/error.h"

typedef struct {
    const char *name;
    const char *text; // UTF-8; lines end in LF, CR LF or CR
    size_t size;
} Source;

// A stretch of a source's text. Whatever lies past the end of its first line is not marked.
typedef struct {
    const char *start;
    size_t length;
} Span;

// For printf's "%.*s", cut short so that a huge word cannot crowd out the rest of a message.
#define SPAN_ARGUMENTS(span) (int)((span).length < 100 ? (span).length : 100), (span).start

// Fills `error` with STATUS_BAD_INPUT. `severity` is "error" or "warning". Takes time in proportion
// to the text before the span.
void diagnose(Error *error, const Source *source, Span span, const char *severity,
              const char *format, ...) __attribute__((format(printf, 5, 6)));

#define FAIL_AT(error, source, span, ...)                                                          \
    (diagnose(error, source, span, "error", __VA_ARGS__), false)

#endif
