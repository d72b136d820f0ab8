// Reading the fields of a case file, with errors that name the file and the field. A reader of a
// field that is absent, and so NULL, succeeds and changes nothing.
#ifndef CONFORMANCE_FIELDS_H
#define CONFORMANCE_FIELDS_H

#include <cjson/cJSON.h>

#include "conformance/case.h"
#include "support/diagnostic.h"

// NULL for anything but one JSON value whose strings hold no NUL.
cJSON *parse_json(const Source *source, Error *error);

typedef struct {
    const char *file;
    const cJSON *root;
    uint64_t bytes_left; // that the file's elements may still take
    Error *error;
} Reader;

// Fills in the reader's error, as in "file: cases[2].grid: message".
void field_error(const Reader *reader, const cJSON *field, const char *format, ...)
    __attribute__((format(printf, 3, 4)));
#define FIELD_FAIL(...) (field_error(__VA_ARGS__), false)

// Sorts an object's fields by their places in `names`. Refuses unknown and repeated ones.
bool read_object(const Reader *reader, const cJSON *object, const char *const *names, size_t count,
                 const cJSON **fields);

// The same into a structure with a member for each X(name) of a LIST(X).
#define FIELD_NAME(name) #name,
#define FIELD_MEMBER(name) const cJSON *name; // NOLINT(bugprone-macro-parentheses)
#define FIELD_NAMES(LIST) ((const char *const[]){LIST(FIELD_NAME)})
#define FIELDS(LIST)                                                                               \
    union {                                                                                        \
        struct {                                                                                   \
            LIST(FIELD_MEMBER)                                                                     \
        };                                                                                         \
        const cJSON *all[COUNT_OF(FIELD_NAMES(LIST))];                                             \
    }
#define READ_FIELDS(reader, object, LIST, fields)                                                  \
    read_object(reader, object, FIELD_NAMES(LIST), COUNT_OF((fields)->all), (fields)->all)

bool read_list(const Reader *reader, const cJSON *field);
bool read_flag(const Reader *reader, const cJSON *field, bool *flag);

bool read_integer(const Reader *reader, const cJSON *field, uint64_t max, uint64_t *value);

// One line of clean text (conformance/text.h), which the caller frees.
bool read_line(const Reader *reader, const cJSON *field, char **line);

// A string that is one of `names`.
bool read_choice(const Reader *reader, const cJSON *field, const char *const *names, size_t count,
                 unsigned *index);

// The caller frees elements->bytes, even after a failure.
bool read_elements(Reader *reader, const cJSON *field, Type type, Bytes *elements);

#endif
