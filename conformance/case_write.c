// From cases to the JSON of docs/case-format.md. A field at its default is left out.
#include <string.h>

#include "conformance/case.h"
#include "conformance/hashes.h"
#include "conformance/json_writer.h"
#include "conformance/text.h"
#include "support/file.h"
#include "trace/value_text.h"

enum { LINE_BYTES = 32, SHORTEST_RUN = 4, LINE_TEXT_SIZE = 160 };

// Formats the line that starts at `at`, and gives where the next starts. Lines end at multiples of
// LINE_BYTES where they can, so that a changed element changes few of them.
static size_t format_line(Bytes elements, unsigned bytes, size_t at, char text[LINE_TEXT_SIZE]) {
    char *end = text;
    for (size_t stop = at - at % LINE_BYTES + LINE_BYTES; at < stop && at < elements.size;) {
        const uint8_t *first = elements.bytes + at;
        size_t same = 0;
        while (at + same + bytes < elements.size && first[same + bytes] == first[same])
            same++;
        size_t count = same < (size_t)(SHORTEST_RUN - 1) * bytes ? 1 : 1 + same / bytes;
        uint64_t bits = 0;
        memcpy(&bits, first, bytes);
        if (end > text)
            *end++ = ' ';
        end = put_hex(end, bits, 2 * bytes);
        if (count > 1) {
            *end++ = '*';
            end = put_decimal(end, count);
        }
        at += count * bytes;
    }
    *end = '\0';
    return at;
}

static void write_elements(JsonWriter *writer, const char *key, Type type, Bytes elements) {
    if (!elements.bytes)
        return;
    char text[LINE_TEXT_SIZE];
    if (format_line(elements, isa_types[type].bytes, 0, text) == elements.size) {
        json_string(writer, key, text);
        return;
    }
    json_open(writer, key, '[');
    for (size_t at = 0; at < elements.size;) {
        at = format_line(elements, isa_types[type].bytes, at, text);
        json_item(writer, NULL);
        fprintf(writer->stream, "\"%s\"", text);
    }
    json_close(writer, ']');
}

static void write_expectations(JsonWriter *writer, const Value *value) {
    write_elements(writer, "expect", value->type, (Bytes){value->expect, value->data.size});
    uint32_t widths = 0;
    FOR_EACH_WIDTH (width, ALL_WAVE_WIDTHS) {
        widths |= value->expect_by_width[width_index(width)] ? width : 0;
    }
    if (!widths)
        return;
    json_open(writer, "expect_by_width", '{');
    FOR_EACH_WIDTH (width, widths) {
        char key[VALUE_TEXT_SIZE];
        *put_decimal(key, width) = '\0';
        write_elements(writer, key, value->type,
                       (Bytes){value->expect_by_width[width_index(width)], value->data.size});
    }
    json_close(writer, '}');
}

static void write_values(JsonWriter *writer, const char *key, const Values *values) {
    if (!values->count)
        return;
    json_open(writer, key, '[');
    for (size_t i = 0; i < values->count; i++) {
        const Value *value = &values->items[i];
        (value->is_scalar ? json_open_line : json_open)(writer, NULL, '{');
        json_string(writer, "name", value->name);
        json_string(writer, "type", isa_types[value->type].name);
        if (value->ulps)
            json_integer(writer, "ulps", value->ulps);
        json_flag(writer, "scratch", value->scratch);
        write_elements(writer, value->is_scalar ? "value" : "data", value->type, value->data);
        write_expectations(writer, value);
        json_close(writer, '}');
    }
    json_close(writer, ']');
}

static void write_registers(JsonWriter *writer, const uint32_t *registers) {
    static const uint32_t zeros[MAX_REGISTERS];
    if (memcmp(registers, zeros, sizeof zeros) == 0)
        return;
    json_open(writer, "registers", '{');
    for (unsigned i = 0; i < MAX_REGISTERS; i++) {
        char key[VALUE_TEXT_SIZE] = "r";
        put_decimal(key + 1, i);
        if (registers[i])
            write_elements(writer, key, TYPE_U32,
                           (Bytes){(uint8_t *)&registers[i], sizeof *registers});
    }
    json_close(writer, '}');
}

static void write_size(JsonWriter *writer, const char *key, const uint32_t size[3]) {
    json_open_line(writer, key, '[');
    for (int i = 0; i < 3; i++)
        json_integer(writer, NULL, size[i]);
    json_close(writer, ']');
}

static void write_launch(JsonWriter *writer, const Case *test) {
    write_size(writer, "grid", test->grid);
    if (test->workgroup[0] || test->workgroup[1] || test->workgroup[2])
        write_size(writer, "workgroup", test->workgroup);
    if (test->local_bytes)
        json_integer(writer, "local_memory", test->local_bytes);
    if (test->max_instructions != DEFAULT_MAX_INSTRUCTIONS)
        json_integer(writer, "max_instructions", test->max_instructions);
    if (test->wide)
        json_integer(writer, "address_bits", 64);
    write_values(writer, "arguments", &test->arguments);
    write_registers(writer, test->registers);
    write_values(writer, "memory", &test->memory);
}

static void write_kernel(JsonWriter *writer, const Case *test) {
    if (test->assembly) {
        json_open(writer, "assembly", '[');
        for (const char *line = test->assembly; *line;) {
            size_t length = strcspn(line, "\n");
            json_item(writer, NULL);
            put_json_string(writer->stream, line, length);
            line += length + (line[length] == '\n');
        }
        json_close(writer, ']');
    }
    write_elements(writer, "wbin", TYPE_U8, test->wbin);
    json_string(writer, "kernel", test->kernel_name);
    write_elements(writer, "assembles_to", TYPE_U8, test->assembles_to);
}

static void write_needs(JsonWriter *writer, const Case *test) {
    if (test->capabilities) {
        json_open_line(writer, "capabilities", '[');
        for (Query query = QUERY_FIRST_CAPABILITY; query < QUERY_COUNT; query++)
            if (test->capabilities & CAPABILITY_BIT(query))
                json_string(writer, NULL, query_names[query]);
        json_close(writer, ']');
    }
    if (test->widths != ALL_WAVE_WIDTHS)
        json_widths(writer, "widths", test->widths);
    json_flag(writer, "emulator_schedule", test->emulator_schedule);
}

static void write_queries(JsonWriter *writer, const Case *test) {
    if (!test->queries.count)
        return;
    json_open(writer, "queries", '{');
    for (size_t i = 0; i < test->queries.count; i++) {
        const QueryBound *bound = &test->queries.items[i];
        json_open_line(writer, query_names[bound->query], '{');
        json_integer(writer, "min", bound->min);
        if (bound->max != UINT64_MAX)
            json_integer(writer, "max", bound->max);
        json_close(writer, '}');
    }
    json_close(writer, '}');
}

static bool write_case(JsonWriter *writer, const Case *test, Error *error) {
    json_open(writer, NULL, '{');
    json_string(writer, "name", test->name);
    if (test->sections.count)
        json_strings(writer, "sections", test->sections.items, test->sections.count);
    json_string(writer, "description", test->description);
    write_needs(writer, test);
    if (test->hashed) {
        Hashes hashes;
        if (!case_hashes(test, &hashes, error))
            return false;
        json_open(writer, "hashes", '{');
        json_string(writer, "kernel", hashes.kernel);
        json_string(writer, "inputs", hashes.inputs);
        json_close(writer, '}');
    }
    if (test->ending != ENDING_FINISHED)
        json_string(writer, "ending", ending_names[test->ending]);
    json_string(writer, "message", test->message);
    write_queries(writer, test);
    write_kernel(writer, test);
    write_launch(writer, test);
    json_close(writer, '}');
    return true;
}

bool cases_write(FILE *stream, const Case *cases, size_t count, Error *error) {
    JsonWriter writer = {.stream = stream};
    json_open(&writer, NULL, '{');
    json_string(&writer, "format", CASE_FORMAT_NAME);
    json_integer(&writer, "version", CASE_FORMAT_VERSION);
    json_open(&writer, "cases", '[');
    for (size_t i = 0; i < count; i++)
        if (!write_case(&writer, &cases[i], error))
            return false;
    json_close(&writer, ']');
    json_close(&writer, '}');
    return true;
}

bool cases_save(const char *path, const Case *cases, size_t count, Error *error) {
    Output output;
    if (!output_open(&output, path, error))
        return false;
    bool ok =
        cases_write(output.stream, cases, count, error) &&
        (!output.temporary || ftello(output.stream) <= (off_t)MAX_CASE_FILE_BYTES ||
         FAIL(error, STATUS_USAGE, "%s would pass the limit of 2 GiB for a case file", path)) &&
        output_commit(&output, error);
    output_abandon(&output);
    return ok;
}
