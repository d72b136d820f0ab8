// Reading a whole file, and writing one so that a failure leaves the old one whole.
// The path "-" is standard input or output.
#ifndef SUPPORT_FILE_H
#define SUPPORT_FILE_H

#include <stddef.h>
#include <stdio.h>

#include "support/error.h"

// The caller frees *bytes. A file of more than `limit` bytes is STATUS_BAD_INPUT.
bool file_read(const char *path, size_t limit, char **bytes, size_t *size, Error *error);

bool file_write(const char *path, const void *bytes, size_t size, Error *error);

// Fails if writing `output` would replace the file `input`.
bool file_check_distinct(const char *input, const char *output, Error *error);

// A file being written. A regular file, also behind symbolic links, is replaced at the commit;
// devices, pipes and standard output are written in place.
typedef struct {
    FILE *stream;     // write here; the commit notices errors
    const char *path; // the caller's string
    char *target, *temporary;
} Output;

bool output_open(Output *output, const char *path, Error *error);
// Both end the output. Abandoning one that has ended, or is all zeros, does nothing.
bool output_commit(Output *output, Error *error);
void output_abandon(Output *output);

// Removes the temporaries of open outputs. For the handler of a signal that ends the process.
void output_remove_temporaries(void);

#endif
