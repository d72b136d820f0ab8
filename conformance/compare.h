// Comparing a buffer's last contents with what a case expects.
#ifndef CONFORMANCE_COMPARE_H
#define CONFORMANCE_COMPARE_H

#include "conformance/case.h"

// By type: any two NaNs match, and other floats that are at most `ulps` apart.
bool elements_match(Type type, uint64_t expected, uint64_t actual, uint64_t ulps);

// If they differ, adds lines with the first differing elements to the message in `why`.
bool value_matches(const Value *value, const char *name, uint32_t width, const uint8_t *actual,
                   Error *why);

#endif
