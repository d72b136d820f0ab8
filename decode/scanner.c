#include "decode/scanner.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

enum { MAX_LITERAL_LENGTH = 1000 };

// Not <ctype.h>, whose answers change with the locale of a program that embeds us.
static int lower(char c) {
    return c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : (unsigned char)c;
}

static unsigned digit_value(char c) {
    if (c >= '0' && c <= '9')
        return c - '0';
    return lower(c) >= 'a' && lower(c) <= 'z' ? lower(c) - 'a' + 10U : UINT8_MAX;
}

static bool is_ascii_word(char c) {
    return digit_value(c) < 36 || c == '_' || c == '.' || c == '$';
}

static bool is_line_break(char c) {
    return c == '\n' || c == '\r';
}

int span_compare(Span span, const char *lower_case) {
    for (size_t i = 0; i < span.length; i++)
        if (!lower_case[i] || lower(span.start[i]) != lower_case[i])
            return lower(span.start[i]) < lower_case[i] ? -1 : 1;
    return lower_case[span.length] ? -1 : 0;
}

bool span_is(Span span, const char *lower_case) {
    return span_compare(span, lower_case) == 0;
}

unsigned span_find(Span span, const char *const *names, unsigned count) {
    unsigned i = 0;
    while (i < count && !span_is(span, names[i]))
        i++;
    return i;
}

Type span_find_type(Span span) {
    for (Type type = TYPE_FIRST_ELEMENT; type <= TYPE_LAST_ELEMENT; type++)
        if (span_is(span, isa_types[type].name))
            return type;
    return TYPE_NONE;
}

bool is_plain_name(const char *name) {
    const char *end = name;
    while (is_ascii_word(*end))
        end++;
    return end > name && !*end;
}

// Pasted text brings no-break spaces, and joined files bring byte order marks.
static size_t blank_length(const Scanner *scanner) {
    const char *at = scanner->at;
    size_t left = scanner->end - at;
    if (left >= 1 && (*at == ' ' || *at == '\t' || *at == '\f'))
        return 1;
    if (left >= 2 && memcmp(at, "\xc2\xa0", 2) == 0)
        return 2;
    return left >= 3 && memcmp(at, "\xef\xbb\xbf", 3) == 0 ? 3 : 0;
}

// The next character, where the end of the text is a line break.
static char peek(const Scanner *scanner) {
    if (scanner->at == scanner->end)
        return '\n';
    return *scanner->at;
}

static char skip_blanks(Scanner *scanner) {
    for (size_t length; (length = blank_length(scanner));)
        scanner->at += length;
    return peek(scanner);
}

bool scan_at_line_end(Scanner *scanner) {
    char next = skip_blanks(scanner);
    return is_line_break(next) || next == ';' || next == '#';
}

bool scan_character(Scanner *scanner, char character) {
    if (skip_blanks(scanner) != character)
        return false;
    scanner->at++;
    return true;
}

static Span scan_run(Scanner *scanner, bool signs) {
    char c = skip_blanks(scanner);
    const char *start = scanner->at;
    while (is_ascii_word(c) || (signs && (c == '-' || c == '+')) ||
           ((c & 0x80) && !blank_length(scanner))) {
        scanner->at++;
        c = peek(scanner);
    }
    return (Span){start, scanner->at - start};
}

Span scan_word(Scanner *scanner) {
    return scan_run(scanner, false);
}

Span scan_term(Scanner *scanner) {
    return scan_run(scanner, true);
}

static const char *hint_for_character(char c) {
    switch (c) {
    case '/': return " (comments start with ; or #)";
    case '#': return " (# starts a comment)";
    case '[': return " (operands have no brackets)";
    default: return "";
    }
}

void scan_expected(Scanner *scanner, const char *expected) {
    Span next = scan_term(scanner);
    diagnose(scanner->error, scanner->source, next, "error", "expected %s%s", expected,
             next.length ? "" : hint_for_character(peek(scanner)));
}

bool scan_next_line(Scanner *scanner) {
    while (!is_line_break(peek(scanner)))
        scanner->at++;
    if (scanner->at == scanner->end)
        return false;
    if (*scanner->at++ == '\r' && scanner->at < scanner->end && *scanner->at == '\n')
        scanner->at++;
    return true;
}

// Replaces \\, \" and \xNN in place. `text` is a copy of `span`.
static bool unescape(const Scanner *scanner, Span span, char *text) {
    char *to = text;
    for (const char *from = text; *from; from++) {
        if (*from != '\\') {
            *to++ = *from;
        } else if (from[1] == '\\' || from[1] == '"') {
            *to++ = *++from;
        } else if (from[1] == 'x' && digit_value(from[2]) < 16 && digit_value(from[3]) < 16 &&
                   digit_value(from[2]) + digit_value(from[3]) > 0) {
            *to++ = (char)(digit_value(from[2]) * 16 + digit_value(from[3]));
            from += 3;
        } else {
            Span escape = {span.start + (from - text), 2};
            return SCAN_FAIL(scanner, escape, "the escapes are \\\\, \\\" and \\x01 to \\xff");
        }
    }
    *to = '\0';
    return true;
}

bool scan_name(Scanner *scanner, const char *expected, Span *span, char **name) {
    Span inside = *span = scan_word(scanner);
    if (inside.length == 0) {
        if (!scan_character(scanner, '"'))
            return SCAN_FAIL_EXPECTED(scanner, expected);
        for (bool escaped = false; escaped || peek(scanner) != '"'; scanner->at++) {
            if (is_line_break(peek(scanner)) || peek(scanner) == '\0')
                return SCAN_FAIL(scanner, *span, "this string has no closing quote");
            escaped = !escaped && peek(scanner) == '\\';
        }
        span->length = ++scanner->at - span->start;
        inside = (Span){span->start + 1, span->length - 2};
    }
    *name = strndup(inside.start, inside.length);
    if (!*name)
        return FAIL_NO_MEMORY(scanner->error);
    return unescape(scanner, inside, *name);
}

// Values past 32 bits stay past them without wrapping.
static bool parse_digits(const char *digits, unsigned base, uint64_t *value) {
    *value = 0;
    for (const char *at = digits; *at; at++) {
        if (digit_value(*at) >= base)
            return false;
        if (*value <= UINT32_MAX)
            *value = *value * base + digit_value(*at);
    }
    return *digits != '\0';
}

static bool parse_float(const Scanner *scanner, Span span, const char *text, uint32_t *bits) {
    locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
    if (!c_locale)
        return FAIL_NO_MEMORY(scanner->error);
    char *end;
    errno = 0;
    float value = strtof_l(text, &end, c_locale);
    bool overflowed = errno == ERANGE && isinf(value);
    freelocale(c_locale);
    if (end == text || *end)
        return SCAN_FAIL(scanner, span, "expected a number, not '%.*s'", SPAN_ARGUMENTS(span));
    if (overflowed)
        return SCAN_FAIL(scanner, span, "%.*s is too large for an f32", SPAN_ARGUMENTS(span));
    memcpy(bits, &value, sizeof *bits);
    return true;
}

bool parse_literal(const Scanner *scanner, Span span, uint32_t *bits, LiteralKind *kind) {
    if (span.length > MAX_LITERAL_LENGTH)
        return SCAN_FAIL(scanner, span, "a number has at most %d characters", MAX_LITERAL_LENGTH);
    char text[MAX_LITERAL_LENGTH + 1] = "";
    size_t length = 0;
    for (size_t i = 0; i < span.length; i++)
        if (span.start[i] != '_' || i == 0)
            text[length++] = span.start[i];

    bool negative = text[0] == '-';
    const char *digits = text + (negative || text[0] == '+');
    unsigned base = 10;
    if (digits[0] == '0' && (lower(digits[1]) == 'x' || lower(digits[1]) == 'b')) {
        base = lower(digits[1]) == 'x' ? 16 : 2;
        digits += 2;
    }
    uint64_t value;
    if (!parse_digits(digits, base, &value)) {
        *kind = LITERAL_FLOAT;
        return parse_float(scanner, span, text, bits);
    }
    if (value > (negative ? UINT64_C(1) << 31 : UINT32_MAX))
        return SCAN_FAIL(scanner, span, "%.*s does not fit in 32 bits", SPAN_ARGUMENTS(span));
    *kind = base == 10 ? LITERAL_DECIMAL : LITERAL_BITS;
    *bits = negative ? -value : value;
    return true;
}
