// Filling memory on several threads. For a streaming kernel that takes longer than the run itself.
// `threads` is an upper limit, the caller included.
#ifndef RUNTIME_PARALLEL_H
#define RUNTIME_PARALLEL_H

#include <stdbool.h>
#include <stdio.h>

// Calls `work` on parts that together cover bytes 0 to `size`. Each starts at a multiple of 4096.
void in_parts(size_t size, unsigned threads, void (*work)(void *context, size_t start, size_t end),
              void *context);

// Like fread, but only says whether it read everything.
bool read_in_parts(FILE *stream, void *to, size_t size, unsigned threads);

#endif
