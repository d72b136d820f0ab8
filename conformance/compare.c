#include "conformance/compare.h"

#include <inttypes.h>
#include <stdarg.h>
#include <string.h>

#include "trace/value_text.h"

enum { SHOWN_ELEMENTS = 4 };

static uint64_t infinity_bits(Type type) {
    switch (type) {
    case TYPE_F16: return 0x7c00;
    case TYPE_BF16: return 0x7f80;
    case TYPE_F32: return 0x7f800000;
    default: return UINT64_C(0x7ff) << 52;
    }
}

bool elements_match(Type type, uint64_t expected, uint64_t actual, uint64_t ulps) {
    if (expected == actual || !isa_types[type].is_float)
        return expected == actual;
    uint64_t sign = UINT64_C(1) << (8 * isa_types[type].bytes - 1), infinity = infinity_bits(type);
    uint64_t a = expected & ~sign, b = actual & ~sign;
    if (a >= infinity || b >= infinity)
        return a > infinity && b > infinity;
    if ((expected ^ actual) & sign)
        return a + b + 1 <= ulps;
    return (a > b ? a - b : b - a) <= ulps;
}

__attribute__((format(printf, 2, 3))) static void append(Error *why, const char *format, ...) {
    size_t used = strlen(why->message);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(why->message + used, sizeof why->message - used, format, arguments);
    va_end(arguments);
}

static void append_element(Error *why, const char *before, Type type, uint64_t bits) {
    char text[VALUE_TEXT_SIZE + 1];
    *put_element(text, type, (const uint8_t *)&bits) = '\0';
    append(why, "%s%s (0x%0*" PRIx64 ")", before, text, 2 * isa_types[type].bytes, bits);
}

bool value_matches(const Value *value, const char *name, uint32_t width, const uint8_t *actual,
                   Error *why) {
    const uint8_t *stated = value->expect_by_width[width_index(width)];
    if (!stated)
        stated = value->expect;
    const uint8_t *expected = stated ? stated : value->data.bytes;
    if (value->scratch || memcmp(expected, actual, value->data.size) == 0)
        return true;
    size_t bytes = isa_types[value->type].bytes, count = value->data.size / bytes, differing = 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t want = 0, got = 0;
        memcpy(&want, expected + i * bytes, bytes);
        memcpy(&got, actual + i * bytes, bytes);
        bool matches = stated ? elements_match(value->type, want, got, value->ulps) : want == got;
        if (matches || ++differing > SHOWN_ELEMENTS)
            continue;
        append(why, "\n%.100s[%zu]", name, i);
        append_element(why, " is ", value->type, got);
        append_element(why, stated ? ", expected " : ", and should have stayed ", value->type,
                       want);
    }
    if (differing)
        append(why, "\n%.100s differs in %zu of %zu %s elements", name, differing, count,
               isa_types[value->type].name);
    if (differing && stated && value->ulps)
        append(why, " by more than %" PRIu64 " ULP", value->ulps);
    return !differing;
}
