// The .wbin file. See spec/wbin.md.
#ifndef DECODE_WBIN_H
#define DECODE_WBIN_H

#include "decode/module.h"

// Whether the bytes are better taken for a .wbin, perhaps a damaged one, than for text.
bool wbin_resembles(const void *bytes, size_t size);

// Verifies what it reads, and accepts only bytes that wbin_write would give. `name` is for
// messages.
bool wbin_read(const char *name, const void *bytes, size_t size, Module *module, Error *error);

// The caller frees *bytes.
bool wbin_write(const Module *module, char **bytes, size_t *size, Error *error);

// The first version that can hold the module.
unsigned wbin_version(const Module *module);

#endif
