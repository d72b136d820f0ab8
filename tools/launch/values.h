// The numbers, types and fields that launch flags are made of. Failures are STATUS_USAGE.
#ifndef TOOLS_LAUNCH_VALUES_H
#define TOOLS_LAUNCH_VALUES_H

#include "emu/emu.h"
#include "support/diagnostic.h"

Span span_of(const char *text);
bool span_equals(Span span, const char *text);

// Cuts `text` at its first `room - 1` separators. Gives the number of fields.
size_t split_fields(Span text, char separator, Span *fields, size_t room);

// Decimal or 0x. `what` names the number in a message.
bool parse_unsigned(Span text, const char *what, uint64_t min, uint64_t max, uint64_t *value,
                    Error *error);

bool parse_type(Span text, Type *type, Error *error);

bool is_number(Span text);

// A number that fits `type`, as the bits of its one or two registers.
bool parse_scalar(Span text, Type type, uint64_t *bits, Error *error);

// Whatever mov_imm takes: an integer of either sign, or a float as f32 bits.
bool parse_register_value(Span text, uint32_t *bits, Error *error);

// A scale for elements_iota.
bool parse_scale(Span text, Type type, double *scale, Error *error);

// The values of the flags of these names.
bool parse_vectors(const char *text, Vectors *vectors, Error *error);
bool parse_threads(const char *text, unsigned *threads, Error *error);
bool parse_jobs(Span text, unsigned *jobs, Error *error);
bool parse_timeout(Span text, double *seconds, Error *error);

#endif
