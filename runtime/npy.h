// NumPy's .npy files. Errors in a file's contents are STATUS_BAD_INPUT.
#ifndef RUNTIME_NPY_H
#define RUNTIME_NPY_H

#include <stdio.h>

#include "spec/isa.h"
#include "support/error.h"

enum { MAX_RANK = 64 }; // NumPy's own limit

typedef struct {
    unsigned rank;
    uint64_t extents[MAX_RANK];
} Shape;

// False if the array's size overflows.
bool shape_bytes(const Shape *shape, unsigned item_bytes, uint64_t *bytes);

typedef struct {
    char kind; // NumPy's letter: b, i, u, f, c, or V for plain bytes
    unsigned item_bytes;
    bool big_endian, fortran_order;
    Shape shape;
    uint64_t bytes; // of all the elements
} NpyHeader;

// Leaves `stream` at the first element. `name` is for messages.
bool npy_read_header(FILE *stream, const char *name, NpyHeader *header, Error *error);

// Stores the elements little-endian and in C order, without a second copy of them.
bool npy_read_elements(FILE *stream, const char *name, const NpyHeader *header, uint8_t *elements,
                       unsigned threads, Error *error);

// Fails, with the NumPy call that mends the file, unless its elements are `type`'s.
bool npy_check_type(const NpyHeader *header, const char *name, Type type, Error *error);

// bf16, which NumPy lacks, is written as its bits in uint16. The caller checks the stream.
void npy_write(FILE *stream, Type type, const Shape *shape, const uint8_t *elements, size_t bytes);

#endif
