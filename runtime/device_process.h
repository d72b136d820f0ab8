// For devices that start other programs: running one without a shell, and a folder for its files.
#ifndef RUNTIME_DEVICE_PROCESS_H
#define RUNTIME_DEVICE_PROCESS_H

#include <limits.h>

#include "support/array.h"
#include "support/error.h"

typedef struct {
    int status;          // as from waitpid
    ARRAY(char) output;  // ends in a NUL, which is not counted; the caller frees it, come what may
    char messages[1024]; // the start of its standard error
} Finished;

// Fails with STATUS_UNAVAILABLE if the program cannot be started, and kills one that prints more
// than `output_limit` bytes.
bool process_run(char *const *arguments, size_t output_limit, Finished *finished, Error *error);

// As in "exited with status 2" or "was killed by signal 11 (Segmentation fault)".
enum { STATUS_TEXT_SIZE = 96 };
const char *process_status_text(int status, char text[STATUS_TEXT_SIZE]);

// A new folder under TMPDIR, and its removal with all that it holds.
bool scratch_create(char path[PATH_MAX], Error *error);
void scratch_remove(const char *path);

#endif
