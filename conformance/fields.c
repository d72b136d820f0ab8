#include "conformance/fields.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "conformance/text.h"
#include "support/suggest.h"

enum { PATH_SIZE = 256 };

// cJSON would cut a string short at a NUL, escaped or not.
static const char *find_nul(const char *at, const char *end) {
    const char *raw = memchr(at, '\0', end - at);
    for (; !raw && at < end && (at = memchr(at, '\\', end - at)) && end - at >= 6; at += 2)
        if (memcmp(at, "\\u0000", 6) == 0)
            return at;
    return raw;
}

cJSON *parse_json(const Source *source, Error *error) {
    const char *end = source->text + source->size, *stop = find_nul(source->text, end);
    if (stop) {
        diagnose(error, source, (Span){stop, 1}, "error", "a case file is UTF-8 text without NULs");
        return NULL;
    }
    stop = source->text;
    cJSON *root = cJSON_ParseWithLengthOpts(source->text, source->size, &stop, false);
    while (root && stop < end && isspace((unsigned char)*stop))
        stop++;
    if (root && stop == end)
        return root;
    cJSON_Delete(root);
    diagnose(error, source, (Span){stop, stop < end}, "error",
             "this is not valid JSON, or is cut short");
    return NULL;
}

// cJSON keeps no parents, so a field is searched for. `path` holds the way to `from`.
static bool find_path(const cJSON *from, const cJSON *field, char path[PATH_SIZE]) {
    size_t length = strlen(path), index = 0;
    for (const cJSON *child = from->child; child && from != field; child = child->next, index++) {
        if (child->string)
            snprintf(path + length, PATH_SIZE - length, "%s%.60s", length ? "." : "",
                     child->string);
        else
            snprintf(path + length, PATH_SIZE - length, "[%zu]", index);
        if (find_path(child, field, path))
            return true;
    }
    path[length] = '\0';
    return from == field;
}

void field_error(const Reader *reader, const cJSON *field, const char *format, ...) {
    char path[PATH_SIZE] = "", message[512];
    find_path(reader->root, field, path);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    error_set(reader->error, STATUS_BAD_INPUT, "%s: %s%s%s", reader->file, path,
              path[0] ? ": " : "", message);
    text_clean(reader->error->message);
}

static bool find_name(const Reader *reader, const cJSON *field, const char *what, const char *name,
                      const char *const *names, size_t count, unsigned *index) {
    for (*index = 0; *index < count; ++*index)
        if (strcmp(name, names[*index]) == 0)
            return true;
    Suggestion suggestion = suggestion_for(name, strlen(name));
    for (size_t i = 0; i < count; i++)
        suggestion_consider(&suggestion, names[i]);
    return FIELD_FAIL(reader, field, "unknown %s '%.60s'%s", what, name,
                      suggestion_text(&suggestion));
}

bool read_object(const Reader *reader, const cJSON *object, const char *const *names, size_t count,
                 const cJSON **fields) {
    for (size_t i = 0; i < count; i++)
        fields[i] = NULL;
    if (object && !cJSON_IsObject(object))
        return FIELD_FAIL(reader, object, "must be an object");
    const cJSON *field;
    cJSON_ArrayForEach (field, object) {
        unsigned index;
        if (!find_name(reader, field, "field", field->string, names, count, &index))
            return false;
        if (fields[index])
            return FIELD_FAIL(reader, field, "is given twice");
        fields[index] = field;
    }
    return true;
}

bool read_list(const Reader *reader, const cJSON *field) {
    return !field || cJSON_IsArray(field) || FIELD_FAIL(reader, field, "must be a list");
}

bool read_flag(const Reader *reader, const cJSON *field, bool *flag) {
    if (!field)
        return true;
    *flag = cJSON_IsTrue(field);
    return cJSON_IsBool(field) || FIELD_FAIL(reader, field, "must be true or false");
}

bool read_integer(const Reader *reader, const cJSON *field, uint64_t max, uint64_t *value) {
    if (!field)
        return true;
    double number = cJSON_GetNumberValue(field);
    if (!(number >= 0 && number <= (double)max) || (double)(uint64_t)number != number)
        return FIELD_FAIL(reader, field, "must be a whole number from 0 to %" PRIu64, max);
    *value = (uint64_t)number;
    return true;
}

bool read_line(const Reader *reader, const cJSON *field, char **line) {
    if (!field)
        return true;
    const char *text = cJSON_GetStringValue(field);
    if (!text || !text_is_clean(text) || strchr(text, '\n'))
        return FIELD_FAIL(reader, field, "must be one line of UTF-8 without control characters");
    return (*line = strdup(text)) || FAIL_NO_MEMORY(reader->error);
}

bool read_choice(const Reader *reader, const cJSON *field, const char *const *names, size_t count,
                 unsigned *index) {
    if (field && !cJSON_IsString(field))
        return FIELD_FAIL(reader, field, "must be a string");
    return !field || find_name(reader, field, "value", field->valuestring, names, count, index);
}

// Reads BITS or BITS*COUNT, and gives its end, or NULL if it is malformed.
static const char *scan_run(const char *at, unsigned bytes, uint64_t *bits, uint64_t *count) {
    const char *start = at;
    for (*bits = 0; isxdigit((unsigned char)*at); at++)
        *bits = *bits << 4 | ((*at & 0xfU) + (*at > '9' ? 9 : 0));
    if (at == start || (size_t)(at - start) > 2 * (size_t)bytes)
        return NULL;
    *count = 1;
    if (*at == '*' && isdigit((unsigned char)at[1])) {
        char *end;
        *count = strtoull(at + 1, &end, 10);
        at = end;
    }
    return *at == ' ' || !*at ? at : NULL;
}

// Adds a string's elements to the size, and stores them if there are bytes, which start as zeros.
static bool scan_string(const Reader *reader, const cJSON *field, Type type, Bytes *elements) {
    const char *at = cJSON_GetStringValue(field);
    if (!at)
        return FIELD_FAIL(reader, field, "must be a string of hexadecimal elements");
    unsigned bytes = isa_types[type].bytes;
    for (;;) {
        while (*at == ' ')
            at++;
        if (!*at)
            return true;
        uint64_t bits, count, size;
        const char *end = scan_run(at, bytes, &bits, &count);
        if (!end)
            return FIELD_FAIL(reader, field,
                              "'%.*s' is no %s: write up to %u hexadecimal digits, and *COUNT to "
                              "repeat them",
                              (int)MIN(strcspn(at, " "), 40), at, isa_types[type].name, 2 * bytes);
        if (__builtin_mul_overflow(count, bytes, &size) ||
            size > reader->bytes_left - elements->size)
            return FIELD_FAIL(reader, field, "takes the file's elements past the limit of 2 GiB");
        for (size_t i = 0; elements->bytes && bits && i < size; i += bytes)
            memcpy(elements->bytes + elements->size + i, &bits, bytes);
        elements->size += size;
        at = end;
    }
}

static bool scan_elements(const Reader *reader, const cJSON *field, Type type, Bytes *elements) {
    elements->size = 0;
    if (!cJSON_IsArray(field))
        return scan_string(reader, field, type, elements);
    const cJSON *line;
    cJSON_ArrayForEach (line, field) {
        if (!scan_string(reader, line, type, elements))
            return false;
    }
    return true;
}

bool read_elements(Reader *reader, const cJSON *field, Type type, Bytes *elements) {
    if (!field)
        return true;
    *elements = (Bytes){0};
    if (!scan_elements(reader, field, type, elements))
        return false;
    if (!(elements->bytes = calloc(elements->size + 1, 1)))
        return FAIL_NO_MEMORY(reader->error);
    scan_elements(reader, field, type, elements);
    reader->bytes_left -= elements->size;
    return true;
}
