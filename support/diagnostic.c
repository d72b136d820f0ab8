#include "support/diagnostic.h"

#include <locale.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <wchar.h>

// A long line is shown only this many bytes to either side of the span's start.
enum { CONTEXT = 100, TAB_STOP = 8, EXCERPT_SIZE = 2 * CONTEXT * TAB_STOP + 16 };

typedef struct {
    char line[EXCERPT_SIZE], marks[EXCERPT_SIZE];
    size_t bytes, columns;
} Excerpt;

static bool is_line_end(char c) {
    return c == '\n' || c == '\r';
}

static bool is_continuation(char c) {
    return (c & 0xc0) == 0x80;
}

static void append(Excerpt *excerpt, const char *text, size_t bytes, size_t columns, char mark) {
    memcpy(excerpt->line + excerpt->bytes, text, bytes);
    memset(excerpt->marks + excerpt->columns, mark, columns);
    excerpt->bytes += bytes;
    excerpt->columns += columns;
}

// Tabs become spaces and what cannot be printed becomes '?', so the marks line up on any terminal.
static size_t append_character(Excerpt *excerpt, const char *at, size_t available, char mark) {
    wchar_t character = 0;
    size_t bytes = mbrtowc(&character, at, available, &(mbstate_t){0});
    if (bytes == 0 || bytes > available)
        bytes = 1;
    int columns = character ? wcwidth(character) : -1;
    size_t to_tab_stop = TAB_STOP - excerpt->columns % TAB_STOP;
    if (character == '\t')
        append(excerpt, "        ", to_tab_stop, to_tab_stop, mark);
    else if (columns < 0 || (columns == 0 && mark != ' '))
        append(excerpt, "?", 1, 1, mark);
    else
        append(excerpt, at, bytes, columns, mark);
    return bytes;
}

static void make_excerpt(Excerpt *excerpt, const char *line, const char *end, Span span) {
    const char *at = line;
    if (span.start - line > CONTEXT) {
        for (at = span.start - CONTEXT; at < span.start && is_continuation(*at);)
            at++;
        append(excerpt, "...", 3, 3, ' ');
    }
    locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    while (at < span.start)
        at += append_character(excerpt, at, span.start - at, ' ');
    size_t caret = excerpt->columns, marked = caret + 1;
    while (at < end && !is_line_end(*at) && at - span.start < CONTEXT) {
        bool inside = (size_t)(at - span.start) < span.length;
        at += append_character(excerpt, at, end - at, inside ? '~' : ' ');
        if (inside)
            marked = excerpt->columns;
    }
    uselocale(previous);
    if (utf8)
        freelocale(utf8);
    if (at < end && !is_line_end(*at))
        append(excerpt, "...", 3, 3, ' ');
    excerpt->marks[caret] = '^';
    excerpt->marks[marked] = '\0';
}

void diagnose(Error *error, const Source *source, Span span, const char *severity,
              const char *format, ...) {
    char message[sizeof error->message / 2];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);

    const char *line = source->text, *end = source->text + source->size;
    size_t number = 1, column = 1;
    for (const char *at = line; at < span.start; at++) {
        column += !is_continuation(*at);
        if (is_line_end(*at)) {
            number += !(*at == '\n' && at > source->text && at[-1] == '\r');
            line = at + 1;
            column = 1;
        }
    }
    Excerpt excerpt = {0};
    make_excerpt(&excerpt, line, end, span);
    int margin = snprintf(NULL, 0, "%5zu", number);
    error_set(error, STATUS_BAD_INPUT, "%s:%zu:%zu: %s: %s\n%5zu | %s\n%*s | %s", source->name,
              number, column, severity, message, number, excerpt.line, margin, "", excerpt.marks);
    error->located = true;
}
