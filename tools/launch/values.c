#include "tools/launch/values.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "decode/scanner.h"
#include "runtime/elements.h"

Span span_of(const char *text) {
    return (Span){text, strlen(text)};
}

bool span_equals(Span span, const char *text) {
    return strlen(text) == span.length && memcmp(span.start, text, span.length) == 0;
}

size_t split_fields(Span text, char separator, Span *fields, size_t room) {
    size_t count = 0;
    for (const char *cut; count + 1 < room && (cut = memchr(text.start, separator, text.length));) {
        size_t length = cut - text.start;
        fields[count++] = (Span){text.start, length};
        text = (Span){cut + 1, text.length - length - 1};
    }
    fields[count++] = text;
    return count;
}

// The C library may read past a span, but no separator of fields continues a number.
static bool ends_span(const char *end, Span text) {
    return end > text.start && end + strspn(end, " ") == text.start + text.length;
}

static bool is_hex(const char *text) {
    return strncasecmp(text, "0x", 2) == 0;
}

bool parse_unsigned(Span text, const char *what, uint64_t min, uint64_t max, uint64_t *value,
                    Error *error) {
    const char *digits = text.start + strspn(text.start, " +");
    char *end;
    errno = 0;
    *value = strtoull(digits, &end, is_hex(digits) ? 16 : 10);
    if (!isdigit((unsigned char)*digits) || !ends_span(end, text))
        return FAIL(error, STATUS_USAGE, "%s must be a whole number, decimal or 0x, not '%.*s'",
                    what, SPAN_ARGUMENTS(text));
    return (errno == 0 && *value >= min && *value <= max) ||
           FAIL(error, STATUS_USAGE, "%s must be from %" PRIu64 " to %" PRIu64 ", not %.*s", what,
                min, max, SPAN_ARGUMENTS(text));
}

bool parse_type(Span text, Type *type, Error *error) {
    *type = span_find_type(text);
    return *type != TYPE_NONE ||
           FAIL(error, STATUS_USAGE, "unknown type '%.*s'; write " ELEMENT_TYPE_NAMES,
                SPAN_ARGUMENTS(text));
}

bool is_number(Span text) {
    char *end;
    strtod(text.start, &end);
    return ends_span(end, text);
}

// A double holds every integer of the element types exactly. An f32 is rounded straight from the
// text. Only "inf" itself gives an infinity.
static bool parse_number(Span text, Type type, double *value, Error *error) {
    if (!is_number(text))
        return FAIL(error, STATUS_USAGE, "'%.*s' is not a number", SPAN_ARGUMENTS(text));
    errno = 0;
    *value = type == TYPE_F32 ? strtof(text.start, NULL) : strtod(text.start, NULL);
    double overflow = type == TYPE_F16 ? 0x1.ffep15 : type == TYPE_BF16 ? 0x1.ffp127 : INFINITY;
    if (isa_types[type].is_float && (isinf(*value) ? errno == ERANGE : fabs(*value) >= overflow))
        return FAIL(error, STATUS_USAGE, "%.*s is too large for %s", SPAN_ARGUMENTS(text),
                    isa_types[type].name);
    return true;
}

static bool parse_integer(Span text, const char *holder, int64_t min, int64_t max, int64_t *integer,
                          Error *error) {
    double value;
    if (!parse_number(text, TYPE_I32, &value, error))
        return false;
    if (!(value >= (double)min && value <= (double)max) || (double)(int64_t)value != value)
        return FAIL(error, STATUS_USAGE,
                    "%.*s does not fit %s, which takes whole numbers from %" PRId64 " to %" PRId64,
                    SPAN_ARGUMENTS(text), holder, min, max);
    *integer = (int64_t)value;
    return true;
}

bool parse_scalar(Span text, Type type, uint64_t *bits, Error *error) {
    if (isa_types[type].is_float) {
        double value;
        if (!parse_number(text, type, &value, error))
            return false;
        *bits = element_round(type, value);
        return true;
    }
    int64_t values = INT64_C(1) << 8 * isa_types[type].bytes, integer;
    int64_t min = isa_types[type].name[0] == 'i' ? -values / 2 : 0;
    if (!parse_integer(text, isa_types[type].name, min, min + values - 1, &integer, error))
        return false;
    *bits = (uint32_t)integer;
    return true;
}

bool parse_register_value(Span text, uint32_t *bits, Error *error) {
    Source source = {"", text.start, text.length};
    LiteralKind kind;
    return parse_literal(&(Scanner){.source = &source, .error = error}, text, bits, &kind) ||
           FAIL(error, STATUS_USAGE,
                "VALUE must be an integer that fits 32 bits, or a float that fits f32");
}

bool parse_scale(Span text, Type type, double *scale, Error *error) {
    if (isa_types[type].is_float)
        return parse_number(text, type == TYPE_F32 ? TYPE_F32 : TYPE_F64, scale, error) &&
               (isfinite(*scale) || FAIL(error, STATUS_USAGE, "SCALE must be finite"));
    int64_t integer;
    if (!parse_integer(text, "the SCALE of integers", INT32_MIN, UINT32_MAX, &integer, error))
        return false;
    *scale = (double)integer;
    return true;
}

bool parse_vectors(const char *text, Vectors *vectors, Error *error) {
    static const char *const names[] = {
        [VECTORS_BASELINE] = "baseline", [VECTORS_AVX2] = "avx2", [VECTORS_AVX512] = "avx512"};
    for (*vectors = VECTORS_BASELINE; *vectors < COUNT_OF(names); ++*vectors)
        if (strcmp(text, names[*vectors]) == 0)
            return true;
    return FAIL(error, STATUS_USAGE, "--vectors must be avx512, avx2 or baseline, not '%s'", text);
}

bool parse_threads(const char *text, unsigned *threads, Error *error) {
    uint64_t count;
    if (!parse_unsigned(span_of(text), "--threads", 0, MAX_THREADS, &count, error))
        return false;
    *threads = count;
    return true;
}

bool parse_jobs(Span text, unsigned *jobs, Error *error) {
    enum { MAX_JOBS = 512 };
    uint64_t value;
    if (!parse_unsigned(text, "--jobs", 1, MAX_JOBS, &value, error))
        return false;
    *jobs = (unsigned)value;
    return true;
}

bool parse_timeout(Span text, double *seconds, Error *error) {
    *seconds = is_number(text) ? strtod(text.start, NULL) : 0;
    return *seconds > 0 ||
           FAIL(error, STATUS_USAGE, "--timeout takes seconds above 0, not '%s'", text.start);
}
