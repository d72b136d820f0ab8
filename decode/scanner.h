// The words, numbers and names of assembly text. Nothing here passes the end of a line but
// scan_next_line.
#ifndef DECODE_SCANNER_H
#define DECODE_SCANNER_H

#include <stdbool.h>
#include <stdint.h>

#include "spec/isa.h"
#include "support/diagnostic.h"

typedef struct {
    const Source *source;
    const char *at, *end;
    Error *error;
} Scanner;

#define SCAN_FAIL(scanner, span, ...)                                                              \
    FAIL_AT((scanner)->error, (scanner)->source, span, __VA_ARGS__)

// In any letter case.
bool span_is(Span span, const char *lower_case);
int span_compare(Span span, const char *lower_case);
// The index of the name that it is, or `count`.
unsigned span_find(Span span, const char *const *names, unsigned count);

// The element type that it names, or TYPE_NONE.
Type span_find_type(Span span);
#define ELEMENT_TYPE_NAMES "u8, i8, u16, i16, u32, i32, f16, bf16, f32 or f64"

// Whether a name can be written without quotes.
bool is_plain_name(const char *name);

// Each of these skips blanks first.
bool scan_at_line_end(Scanner *scanner);
bool scan_character(Scanner *scanner, char character);
Span scan_word(Scanner *scanner); // empty if none is next
Span scan_term(Scanner *scanner); // a word that may also hold signs, as numbers do
// A word, or a string in quotes. The caller frees *name.
bool scan_name(Scanner *scanner, const char *expected, Span *span, char **name);

// Fails with "expected ...", at whatever is next.
void scan_expected(Scanner *scanner, const char *expected);
#define SCAN_FAIL_EXPECTED(scanner, expected) (scan_expected(scanner, expected), false)

// Skips the rest of the line. False at the end of the text.
bool scan_next_line(Scanner *scanner);

typedef enum { LITERAL_DECIMAL, LITERAL_BITS, LITERAL_FLOAT } LiteralKind;

// An integer from -2^31 to 2^32 - 1, or a float, as 32 bits.
bool parse_literal(const Scanner *scanner, Span span, uint32_t *bits, LiteralKind *kind);

#endif
