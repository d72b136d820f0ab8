// Writes JSON as it goes, laid out for reading and for diffs. `key` is NULL within a list.
#ifndef CONFORMANCE_JSON_WRITER_H
#define CONFORMANCE_JSON_WRITER_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

// Set `stream`, and zero the rest.
typedef struct {
    FILE *stream;
    int depth;
    bool has_items; // the innermost list or object
    bool one_line;  // likewise
} JsonWriter;

// `bracket` is '[' or '{'. Each item gets a line, or they all share one and cannot nest.
void json_open(JsonWriter *writer, const char *key, char bracket);
void json_open_line(JsonWriter *writer, const char *key, char bracket);
void json_close(JsonWriter *writer, char bracket);

// Starts an item, whose value the caller writes to the stream.
void json_item(JsonWriter *writer, const char *key);

// Writes nothing if `text` is NULL.
void json_string(JsonWriter *writer, const char *key, const char *text);
void json_integer(JsonWriter *writer, const char *key, uint64_t value);
// Writes nothing if it is false.
void json_flag(JsonWriter *writer, const char *key, bool flag);

void json_strings(JsonWriter *writer, const char *key, char *const *strings, size_t count);
void json_widths(JsonWriter *writer, const char *key, uint32_t widths);

#endif
