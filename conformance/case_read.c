// From the JSON of docs/case-format.md to cases.
#include <stdlib.h>
#include <string.h>

#include "conformance/fields.h"
#include "conformance/hashes.h"
#include "decode/scanner.h"
#include "support/file.h"

// clang-format off
#define FILE_FIELDS(X) X(format) X(version) X(cases)
#define CASE_FIELDS(X)                                                                             \
    X(name) X(sections) X(description) X(capabilities) X(widths) X(emulator_schedule) X(assembly)  \
    X(wbin) X(kernel) X(assembles_to) X(grid) X(workgroup) X(local_memory) X(max_instructions)     \
    X(address_bits) X(arguments) X(registers) X(memory) X(ending) X(message) X(queries) X(hashes)
#define VALUE_FIELDS(X)                                                                            \
    X(name) X(type) X(value) X(data) X(expect) X(expect_by_width) X(ulps) X(scratch)
#define BOUND_FIELDS(X) X(min) X(max)
#define HASH_FIELDS(X) X(kernel) X(inputs)
// clang-format on

typedef FIELDS(VALUE_FIELDS) ValueFields;
typedef FIELDS(CASE_FIELDS) CaseFields;

static bool read_type(const Reader *reader, const cJSON *field, Type *type) {
    const char *name = cJSON_GetStringValue(field);
    *type = name ? span_find_type((Span){name, strlen(name)}) : TYPE_NONE;
    return *type != TYPE_NONE || FIELD_FAIL(reader, field, "must be " ELEMENT_TYPE_NAMES);
}

// Elements that must take exactly `size` bytes.
static bool read_sized(Reader *reader, const cJSON *field, Type type, size_t size,
                       uint8_t **bytes) {
    if (!field)
        return true;
    Bytes elements = {0};
    bool ok = read_elements(reader, field, type, &elements);
    *bytes = elements.bytes;
    return ok && (elements.size == size ||
                  FIELD_FAIL(reader, field, "has %zu elements, and must have %zu",
                             elements.size / isa_types[type].bytes, size / isa_types[type].bytes));
}

static bool read_expectations(Reader *reader, const ValueFields *fields, Value *buffer) {
    static const char *const widths[WAVE_WIDTH_COUNT] = {"4", "8", "16", "32", "64"};
    const cJSON *by_width[WAVE_WIDTH_COUNT];
    if (!read_sized(reader, fields->expect, buffer->type, buffer->data.size, &buffer->expect) ||
        !read_object(reader, fields->expect_by_width, widths, WAVE_WIDTH_COUNT, by_width) ||
        !read_integer(reader, fields->ulps, UINT32_MAX, &buffer->ulps) ||
        !read_flag(reader, fields->scratch, &buffer->scratch))
        return false;
    for (size_t i = 0; i < WAVE_WIDTH_COUNT; i++)
        if (!read_sized(reader, by_width[i], buffer->type, buffer->data.size,
                        &buffer->expect_by_width[i]))
            return false;
    if (buffer->ulps && !isa_types[buffer->type].is_float)
        return FIELD_FAIL(reader, fields->ulps, "is for floats only");
    return !(buffer->scratch && (fields->expect || fields->expect_by_width)) ||
           FIELD_FAIL(reader, fields->scratch, "cannot go with expected elements");
}

static bool read_value(Reader *reader, const cJSON *object, bool may_be_scalar, Value *value) {
    ValueFields fields;
    if (!READ_FIELDS(reader, object, VALUE_FIELDS, &fields))
        return false;
    if (!fields.type || !fields.value == !fields.data || (fields.value && !may_be_scalar))
        return FIELD_FAIL(reader, object, "needs a 'type' and %s",
                          may_be_scalar ? "either a 'value' or 'data'" : "'data'");
    if (!read_line(reader, fields.name, &value->name) ||
        !read_type(reader, fields.type, &value->type))
        return false;
    if (fields.data)
        return read_elements(reader, fields.data, value->type, &value->data) &&
               read_expectations(reader, &fields, value);
    if (fields.expect || fields.expect_by_width || fields.ulps || fields.scratch)
        return FIELD_FAIL(reader, object, "is a scalar, and so can have no expectation");
    value->is_scalar = true;
    value->data.size = isa_types[value->type].bytes;
    return read_sized(reader, fields.value, value->type, value->data.size, &value->data.bytes);
}

static bool read_values(Reader *reader, const cJSON *list, bool may_be_scalar, Values *values) {
    if (!read_list(reader, list))
        return false;
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        if (!ARRAY_PUSH(values, (Value){0}))
            return FAIL_NO_MEMORY(reader->error);
        if (!read_value(reader, item, may_be_scalar, &values->items[values->count - 1]))
            return false;
    }
    return true;
}

static bool read_registers(Reader *reader, const CaseFields *fields, Case *test) {
    size_t taken = 0;
    for (size_t i = 0; i < test->arguments.count; i++)
        taken += argument_registers(test, &test->arguments.items[i]);
    if (taken > MAX_REGISTERS)
        return FIELD_FAIL(reader, fields->arguments, "take %zu registers, and a thread has %d",
                          taken, MAX_REGISTERS);
    if (fields->registers && !cJSON_IsObject(fields->registers))
        return FIELD_FAIL(reader, fields->registers, "must be an object");
    bool is_given[MAX_REGISTERS] = {0};
    const cJSON *field;
    cJSON_ArrayForEach (field, fields->registers) {
        const char *digits = field->string + (field->string[0] == 'r');
        unsigned long number = strtoul(digits, NULL, 10);
        if (digits == field->string || !digits[0] || digits[strspn(digits, "0123456789")] ||
            number >= MAX_REGISTERS)
            return FIELD_FAIL(reader, field, "is not one of r0 to r%d", MAX_REGISTERS - 1);
        if (number < taken || is_given[number])
            return FIELD_FAIL(reader, field, "already has a value");
        is_given[number] = true;
        uint8_t *bytes = NULL;
        bool ok = read_sized(reader, field, TYPE_U32, sizeof(uint32_t), &bytes);
        if (ok)
            memcpy(&test->registers[number], bytes, sizeof(uint32_t));
        free(bytes);
        if (!ok)
            return false;
    }
    return true;
}

static bool read_size(const Reader *reader, const cJSON *list, uint32_t size[3]) {
    if (list && (!cJSON_IsArray(list) || cJSON_GetArraySize(list) != 3))
        return FIELD_FAIL(reader, list, "must be a list of three numbers");
    for (int i = 0; list && i < 3; i++) {
        uint64_t extent = 0;
        if (!read_integer(reader, cJSON_GetArrayItem(list, i), UINT32_MAX, &extent))
            return false;
        size[i] = extent;
    }
    return true;
}

static bool read_launch(Reader *reader, const CaseFields *fields, Case *test) {
    uint64_t local_bytes = 0;
    double address_bits = fields->address_bits ? cJSON_GetNumberValue(fields->address_bits) : 32;
    if (address_bits != 32 && address_bits != 64)
        return FIELD_FAIL(reader, fields->address_bits, "must be 32 or 64");
    test->wide = address_bits == 64;
    if (!read_integer(reader, fields->local_memory, UINT32_MAX, &local_bytes) ||
        !read_size(reader, fields->workgroup, test->workgroup))
        return false;
    test->local_bytes = local_bytes;
    // In a launch, these zeros would stand for the defaults.
    if (fields->local_memory && !local_bytes)
        return FIELD_FAIL(reader, fields->local_memory, "must be above 0, or left out");
    if (fields->workgroup && !(test->workgroup[0] | test->workgroup[1] | test->workgroup[2]))
        return FIELD_FAIL(reader, fields->workgroup, "must not be all zeros");
    return read_size(reader, fields->grid, test->grid) &&
           read_integer(reader, fields->max_instructions, MAX_JSON_INTEGER,
                        &test->max_instructions) &&
           read_values(reader, fields->arguments, true, &test->arguments) &&
           read_values(reader, fields->memory, false, &test->memory) &&
           read_registers(reader, fields, test);
}

static bool read_assembly(const Reader *reader, const cJSON *list, char **text) {
    if (!list || !read_list(reader, list))
        return !list;
    size_t size = 1;
    const cJSON *line;
    cJSON_ArrayForEach (line, list) {
        if (!cJSON_IsString(line))
            return FIELD_FAIL(reader, line, "must be a string");
        size += strlen(line->valuestring) + 1;
    }
    char *end = *text = calloc(size, 1);
    if (!end)
        return FAIL_NO_MEMORY(reader->error);
    cJSON_ArrayForEach (line, list) {
        end = stpcpy(stpcpy(end, line->valuestring), "\n");
    }
    return true;
}

static bool read_kernel(Reader *reader, const cJSON *object, const CaseFields *fields, Case *test) {
    if (fields->assembly && fields->wbin)
        return FIELD_FAIL(reader, fields->wbin, "cannot go with 'assembly'");
    if (fields->assembles_to && !fields->assembly)
        return FIELD_FAIL(reader, fields->assembles_to, "needs 'assembly'");
    if (fields->assembles_to && test->ending == ENDING_MODULE_REFUSED)
        return FIELD_FAIL(reader, fields->assembles_to, "cannot go with a refused module");
    bool only_queries = test->queries.count && !fields->arguments && !fields->memory &&
                        test->ending == ENDING_FINISHED;
    if (!fields->assembly && !fields->wbin && !only_queries)
        return FIELD_FAIL(reader, object, "needs 'assembly' or 'wbin'");
    return read_assembly(reader, fields->assembly, &test->assembly) &&
           read_elements(reader, fields->wbin, TYPE_U8, &test->wbin) &&
           read_elements(reader, fields->assembles_to, TYPE_U8, &test->assembles_to) &&
           read_line(reader, fields->kernel, &test->kernel_name);
}

static bool read_sections(const Reader *reader, const cJSON *list, Case *test) {
    if (!read_list(reader, list))
        return false;
    const cJSON *item;
    cJSON_ArrayForEach (item, list) {
        if (!cJSON_IsString(item) || !is_section_number(item->valuestring))
            return FIELD_FAIL(reader, item, "must be a section number in quotes, such as \"4.1\"");
        if (!ARRAY_PUSH(&test->sections, NULL))
            return FAIL_NO_MEMORY(reader->error);
        if (!read_line(reader, item, &test->sections.items[test->sections.count - 1]))
            return false;
    }
    return true;
}

static bool read_needs(const Reader *reader, const CaseFields *fields, Case *test) {
    if (!read_list(reader, fields->capabilities) || !read_list(reader, fields->widths))
        return false;
    const cJSON *item;
    cJSON_ArrayForEach (item, fields->capabilities) {
        unsigned index = 0;
        if (!read_choice(reader, item, query_names + QUERY_FIRST_CAPABILITY,
                         QUERY_COUNT - QUERY_FIRST_CAPABILITY, &index))
            return false;
        test->capabilities |= CAPABILITY_BIT(QUERY_FIRST_CAPABILITY + index);
    }
    test->widths = fields->widths ? 0 : ALL_WAVE_WIDTHS;
    cJSON_ArrayForEach (item, fields->widths) {
        uint64_t width = 0;
        if (!read_integer(reader, item, MAX_WAVE_WIDTH, &width) || !is_wave_width(width))
            return FIELD_FAIL(reader, item, "must be 4, 8, 16, 32 or 64");
        test->widths |= width;
    }
    return (test->widths || FIELD_FAIL(reader, fields->widths, "must name a width")) &&
           read_flag(reader, fields->emulator_schedule, &test->emulator_schedule);
}

static bool read_ending(const Reader *reader, const CaseFields *fields, Case *test) {
    unsigned ending = ENDING_FINISHED;
    if (!read_choice(reader, fields->ending, ending_names, ENDING_UNSUPPORTED, &ending))
        return false;
    test->ending = ending;
    if (fields->message && ending == ENDING_FINISHED)
        return FIELD_FAIL(reader, fields->message, "needs an 'ending' that is an error");
    return read_line(reader, fields->message, &test->message);
}

static bool read_queries(const Reader *reader, const cJSON *object, Case *test) {
    const cJSON *queries[QUERY_COUNT];
    if (!read_object(reader, object, query_names, QUERY_COUNT, queries))
        return false;
    for (Query query = 0; query < QUERY_COUNT; query++) {
        if (!queries[query])
            continue;
        FIELDS(BOUND_FIELDS) fields;
        QueryBound bound = {.query = query, .max = UINT64_MAX};
        if (!READ_FIELDS(reader, queries[query], BOUND_FIELDS, &fields) ||
            !read_integer(reader, fields.min, MAX_JSON_INTEGER, &bound.min) ||
            !read_integer(reader, fields.max, MAX_JSON_INTEGER, &bound.max))
            return false;
        if (!fields.min && !fields.max)
            return FIELD_FAIL(reader, queries[query], "needs a 'min' or a 'max'");
        if (!ARRAY_PUSH(&test->queries, bound))
            return FAIL_NO_MEMORY(reader->error);
    }
    return true;
}

static bool check_hash(const Reader *reader, const cJSON *field, const char *hash) {
    return (cJSON_IsString(field) && strcasecmp(field->valuestring, hash) == 0) ||
           FIELD_FAIL(reader, field, "does not match the contents, whose hash is %s", hash);
}

static bool check_hashes(const Reader *reader, const cJSON *object, Case *test) {
    if (!(test->hashed = object))
        return true;
    FIELDS(HASH_FIELDS) fields;
    Hashes hashes;
    return READ_FIELDS(reader, object, HASH_FIELDS, &fields) &&
           ((fields.kernel && fields.inputs) ||
            FIELD_FAIL(reader, object, "needs 'kernel' and 'inputs'")) &&
           case_hashes(test, &hashes, reader->error) &&
           check_hash(reader, fields.kernel, hashes.kernel) &&
           check_hash(reader, fields.inputs, hashes.inputs);
}

static bool read_case(Reader *reader, const cJSON *object, Case *test) {
    CaseFields fields;
    return READ_FIELDS(reader, object, CASE_FIELDS, &fields) &&
           read_line(reader, fields.name, &test->name) &&
           ((test->name && test->name[0]) || FIELD_FAIL(reader, object, "needs a 'name'")) &&
           read_line(reader, fields.description, &test->description) &&
           read_sections(reader, fields.sections, test) && read_needs(reader, &fields, test) &&
           read_ending(reader, &fields, test) && read_queries(reader, fields.queries, test) &&
           read_kernel(reader, object, &fields, test) && read_launch(reader, &fields, test) &&
           check_hashes(reader, fields.hashes, test);
}

// The version comes first, since a newer one explains any other surprise.
static bool check_format(const Reader *reader) {
    const cJSON *root = reader->root, *version = cJSON_GetObjectItemCaseSensitive(root, "version");
    const char *format = cJSON_GetStringValue(cJSON_GetObjectItemCaseSensitive(root, "format"));
    if (!format || strcmp(format, CASE_FORMAT_NAME) != 0)
        return FIELD_FAIL(reader, root, "is no case file: its 'format' is not \"%s\"",
                          CASE_FORMAT_NAME);
    if (!version)
        return FIELD_FAIL(reader, root, "needs a 'version'");
    double number = cJSON_GetNumberValue(version);
    if (number > CASE_FORMAT_VERSION)
        return FIELD_FAIL(reader, version, "is %g, and only a newer release reads more than %d",
                          number, CASE_FORMAT_VERSION);
    return number == CASE_FORMAT_VERSION ||
           FIELD_FAIL(reader, version, "must be %d", CASE_FORMAT_VERSION);
}

static bool read_file(Reader *reader, Cases *cases) {
    FIELDS(FILE_FIELDS) fields;
    if (!check_format(reader) || !READ_FIELDS(reader, reader->root, FILE_FIELDS, &fields) ||
        !read_list(reader, fields.cases))
        return false;
    if (!fields.cases || !fields.cases->child)
        return FIELD_FAIL(reader, reader->root, "needs 'cases', a list of one or more");
    const cJSON *item;
    cJSON_ArrayForEach (item, fields.cases) {
        if (!ARRAY_PUSH(cases, case_default()))
            return FAIL_NO_MEMORY(reader->error);
        if (!read_case(reader, item, &cases->items[cases->count - 1]))
            return false;
    }
    return true;
}

bool cases_parse(const char *name, const char *text, size_t size, Cases *cases, Error *error) {
    cJSON *root = parse_json(&(Source){name, text, size}, error);
    if (!root)
        return false;
    size_t count = cases->count;
    bool ok = read_file(&(Reader){name, root, MAX_CASE_FILE_BYTES, error}, cases);
    while (!ok && cases->count > count)
        case_free(&cases->items[--cases->count]);
    cJSON_Delete(root);
    return ok;
}

bool cases_load(const char *path, Cases *cases, Error *error) {
    char *text;
    size_t size;
    if (!file_read(path, MAX_CASE_FILE_BYTES, &text, &size, error))
        return false;
    bool ok = cases_parse(path, text, size, cases, error);
    free(text);
    return ok;
}
