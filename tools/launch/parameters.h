// Binding --param to a kernel's parameters.
#ifndef TOOLS_LAUNCH_PARAMETERS_H
#define TOOLS_LAUNCH_PARAMETERS_H

#include "runtime/npy.h"
#include "tools/launch/flags.h"

typedef enum { CONTENTS_ZEROS, CONTENTS_IOTA, CONTENTS_RANDOM, CONTENTS_FILE } Contents;

typedef struct {
    const Parameter *parameter;
    const Request *request;
    unsigned position, first_register; // among the kernel's parameters and registers
    NpyHeader layout;                  // of a new buffer, only the shape and the size
    Contents contents;
    FILE *file;     // at its first element
    uint8_t *bytes; // once memory is mapped
} Buffer;

typedef ARRAY(Buffer) Buffers;

// Puts scalars into `arguments`, and describes the buffers, in the kernel's order, without making
// them. Free the buffers even after a failure.
bool parameters_bind(const Kernel *kernel, const LaunchFlags *flags, uint32_t *arguments,
                     Buffers *buffers, Error *error);

// The buffer that a --print or --save names, or NULL.
const Buffer *buffers_find(const Buffers *buffers, const Kernel *kernel, Span name, Error *error);

bool buffer_fill(const Buffer *buffer, unsigned threads, Error *error);

void buffers_free(Buffers *buffers);

// fopen, for reading.
FILE *open_input(const char *path, Error *error);

bool is_npy_path(const char *path);

#endif
