// How library calls fail: they fill an Error and return false. They never print or exit.
#ifndef SUPPORT_ERROR_H
#define SUPPORT_ERROR_H

#include <stdbool.h>

// The values are the commands' exit statuses.
typedef enum {
    STATUS_OK = 0,
    STATUS_BAD_INPUT = 1, // the input or the kernel is at fault
    STATUS_USAGE = 2,     // usage, I/O, or the host is out of a resource
    STATUS_LIMIT = 3,     // the instruction limit
    STATUS_UNAVAILABLE = 77,
} Status;

typedef struct {
    Status status;
    char message[2048]; // may span lines; has no final newline
    bool located;       // the message begins "file:line:column: error: "
} Error;

void error_set(Error *error, Status status, const char *format, ...)
    __attribute__((format(printf, 3, 4)));

// For `return FAIL(...)`. A macro, so that analysers see that it is false.
#define FAIL(error, ...) (error_set(error, __VA_ARGS__), false)
#define FAIL_NO_MEMORY(error) FAIL(error, STATUS_USAGE, "out of memory")

#endif
