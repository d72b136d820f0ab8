#include "conformance/json_writer.h"

#include <inttypes.h>
#include <string.h>

#include "conformance/text.h"
#include "runtime/device.h"

static void new_line(const JsonWriter *writer) {
    fprintf(writer->stream, "\n%*s", 2 * writer->depth, "");
}

void json_item(JsonWriter *writer, const char *key) {
    if (writer->has_items)
        fputs(writer->one_line ? ", " : ",", writer->stream);
    if (writer->depth && !writer->one_line)
        new_line(writer);
    if (key)
        fprintf(writer->stream, "\"%s\": ", key);
    writer->has_items = true;
}

void json_open(JsonWriter *writer, const char *key, char bracket) {
    json_item(writer, key);
    putc(bracket, writer->stream);
    writer->depth++;
    writer->has_items = false;
}

void json_open_line(JsonWriter *writer, const char *key, char bracket) {
    json_open(writer, key, bracket);
    writer->one_line = true;
}

void json_close(JsonWriter *writer, char bracket) {
    writer->depth--;
    if (writer->has_items && !writer->one_line)
        new_line(writer);
    putc(bracket, writer->stream);
    if (!writer->depth)
        putc('\n', writer->stream);
    writer->has_items = true;
    writer->one_line = false;
}

void json_string(JsonWriter *writer, const char *key, const char *text) {
    if (!text)
        return;
    json_item(writer, key);
    put_json_string(writer->stream, text, strlen(text));
}

void json_integer(JsonWriter *writer, const char *key, uint64_t value) {
    json_item(writer, key);
    fprintf(writer->stream, "%" PRIu64, value);
}

void json_flag(JsonWriter *writer, const char *key, bool flag) {
    if (!flag)
        return;
    json_item(writer, key);
    fputs("true", writer->stream);
}

void json_strings(JsonWriter *writer, const char *key, char *const *strings, size_t count) {
    json_open_line(writer, key, '[');
    for (size_t i = 0; i < count; i++)
        json_string(writer, NULL, strings[i]);
    json_close(writer, ']');
}

void json_widths(JsonWriter *writer, const char *key, uint32_t widths) {
    json_open_line(writer, key, '[');
    FOR_EACH_WIDTH (width, widths) {
        json_integer(writer, NULL, width);
    }
    json_close(writer, ']');
}
