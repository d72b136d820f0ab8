// Numbers as text, several times faster than printf. Each function writes no NUL, and returns the
// end of what it wrote.
#ifndef TRACE_VALUE_TEXT_H
#define TRACE_VALUE_TEXT_H

#include "spec/isa.h"

enum { VALUE_TEXT_SIZE = 32 }; // room for any one value

char *put_decimal(char *to, uint64_t value);

// The low `digits` digits, with no prefix.
char *put_hex(char *to, uint64_t value, unsigned digits);

// A buffer's element, which need not be aligned. A float is the shortest text that reads back as
// the same f32, or f64 if it is one: 1.0, 0.1, 1e-7, 1e16, inf, NaN.
char *put_element(char *to, Type type, const uint8_t *element);

#endif
