// Results as text. Each function stops at the first failed write, and leaves errno as that set it.
#ifndef TOOLS_LAUNCH_PRINT_H
#define TOOLS_LAUNCH_PRINT_H

#include <stdio.h>

#include "emu/emu.h"

bool print_elements(FILE *stream, Type type, const uint8_t *elements, size_t count);
bool print_hex_dump(FILE *stream, uint64_t address, const uint8_t *bytes, size_t size);
bool print_stats(FILE *stream, const Stats *stats);

#endif
