#include "tools/launch/parameters.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/elements.h"
#include "support/suggest.h"

enum { LIST_SIZE = 1024 };

FILE *open_input(const char *path, Error *error) {
    FILE *file = fopen(path, "rbe");
    if (!file)
        error_set(error, STATUS_USAGE, "cannot read %s: %s", path, strerror(errno));
    return file;
}

bool is_npy_path(const char *path) {
    const char *extension = strrchr(path, '.');
    return extension && strcasecmp(extension, ".npy") == 0;
}

// Adds " --param a=f32[COUNT]" to a list, which is cut short when it is full.
static void list_flag_for(const Parameter *parameter, char list[LIST_SIZE]) {
    size_t used = strlen(list);
    snprintf(list + used, LIST_SIZE - used, " --param %s=%s%s", parameter->name,
             parameter->is_buffer ? isa_types[parameter->type].name : "NUMBER",
             parameter->is_buffer ? "[COUNT]" : "");
}

static const Parameter *find_parameter(const Kernel *kernel, Span name, Error *error) {
    Suggestion suggestion = suggestion_for(name.start, name.length);
    for (size_t i = 0; i < kernel->parameters.count; i++)
        if (span_equals(name, kernel->parameters.items[i].name))
            return &kernel->parameters.items[i];
    char list[LIST_SIZE] = "";
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        suggestion_consider(&suggestion, kernel->parameters.items[i].name);
        list_flag_for(&kernel->parameters.items[i], list);
    }
    if (kernel->parameters.count)
        error_set(error, STATUS_USAGE, "the kernel has no parameter '%.*s'%s\n  it takes%s",
                  SPAN_ARGUMENTS(name), suggestion_text(&suggestion), list);
    else
        error_set(error, STATUS_USAGE,
                  "the kernel declares no parameters; add .param lines to it, or use --set-reg "
                  "and the flags that take offsets");
    return NULL;
}

const Buffer *buffers_find(const Buffers *buffers, const Kernel *kernel, Span name, Error *error) {
    const Parameter *parameter = find_parameter(kernel, name, error);
    if (!parameter)
        return NULL;
    for (size_t i = 0; i < buffers->count; i++)
        if (buffers->items[i].parameter == parameter)
            return &buffers->items[i];
    error_set(error, STATUS_USAGE, "'%s' is not a buffer given by --param", parameter->name);
    return NULL;
}

static bool open_array(Buffer *buffer, Error *error) {
    const char *path = buffer->request->value;
    buffer->contents = CONTENTS_FILE;
    buffer->file = open_input(path, error);
    return buffer->file && npy_read_header(buffer->file, path, &buffer->layout, error) &&
           npy_check_type(&buffer->layout, path, buffer->parameter->type, error);
}

static bool parse_shape(Span text, Shape *shape, Error *error) {
    Span extents[MAX_RANK];
    shape->rank = split_fields(text, ',', extents, MAX_RANK);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        if (!parse_unsigned(extents[axis], "COUNT", 0, UINT64_MAX, &shape->extents[axis], error))
            return false;
    return true;
}

// TYPE "[" COUNT ("," COUNT)* "]" (":iota" | ":random")?
static bool parse_new_buffer(Span text, Buffer *buffer, Error *error) {
    Span outer[2], inner[2];
    Type type, declared = buffer->parameter->type;
    if (split_fields(text, '[', outer, 2) != 2 || split_fields(outer[1], ']', inner, 2) != 2)
        return FAIL(error, STATUS_USAGE, "'%s' is a buffer; give FILE.npy or %s[COUNT]",
                    buffer->parameter->name, isa_types[declared].name);
    if (!parse_type(outer[0], &type, error) || !parse_shape(inner[0], &buffer->layout.shape, error))
        return false;
    if (type != declared)
        return FAIL(error, STATUS_USAGE, "'%s' is a buffer of %s, not %s", buffer->parameter->name,
                    isa_types[declared].name, isa_types[type].name);
    if (span_equals(inner[1], ":iota"))
        buffer->contents = CONTENTS_IOTA;
    else if (span_equals(inner[1], ":random"))
        buffer->contents = CONTENTS_RANDOM;
    else if (inner[1].length)
        return FAIL(error, STATUS_USAGE, "only :iota or :random may follow the count, not '%.*s'",
                    SPAN_ARGUMENTS(inner[1]));
    return shape_bytes(&buffer->layout.shape, isa_types[type].bytes, &buffer->layout.bytes) ||
           FAIL(error, STATUS_USAGE, "the buffer's size overflows");
}

static bool bind_buffer(Buffer buffer, Buffers *buffers, Error *error) {
    if (!ARRAY_PUSH(buffers, buffer))
        return FAIL_NO_MEMORY(error);
    const char *value = buffer.request->value;
    Buffer *kept = &buffers->items[buffers->count - 1];
    // A pipe, such as /dev/fd/63, has no extension.
    return is_npy_path(value) || value[0] == '/' ? open_array(kept, error)
                                                 : parse_new_buffer(span_of(value), kept, error);
}

static bool bind_scalar(const Parameter *parameter, Span value, uint32_t *registers, Error *error) {
    uint64_t bits;
    if (!is_number(value))
        return FAIL(error, STATUS_USAGE, "'%s' is one %s; give a number", parameter->name,
                    isa_types[parameter->type].name);
    if (!parse_scalar(value, parameter->type, &bits, error))
        return false;
    memcpy(registers, &bits, sizeof *registers * isa_type_registers(parameter->type));
    return true;
}

// Sets given[i] to the --param of parameter i.
static bool match_names(const Kernel *kernel, const LaunchFlags *flags, const Request **given,
                        Error *error) {
    for (size_t i = 0; i < flags->requests.count; i++) {
        const Request *request = &flags->requests.items[i];
        if (request->flag != FLAG_PARAM)
            continue;
        const Parameter *parameter = find_parameter(kernel, request->name, error);
        if (!parameter)
            return blame_request(error, request);
        size_t index = parameter - kernel->parameters.items;
        if (given[index])
            return FAIL(error, STATUS_USAGE, "--param %s is given twice", parameter->name);
        given[index] = request;
    }
    return true;
}

static bool any_register_is_set(const LaunchFlags *flags, unsigned first, unsigned count) {
    return memchr(&flags->register_is_set[first], true, count) != NULL;
}

bool parameters_bind(const Kernel *kernel, const LaunchFlags *flags, uint32_t *arguments,
                     Buffers *buffers, Error *error) {
    const Request *given[MAX_REGISTERS] = {0};
    if (!match_names(kernel, flags, given, error))
        return false;
    char missing[LIST_SIZE] = "";
    // A launch written with --set-reg alone leaves out the registers that stay 0.
    bool by_register_alone = any_register_is_set(flags, 0, MAX_REGISTERS);
    unsigned first = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const Parameter *parameter = &kernel->parameters.items[i];
        unsigned count = parameter_registers(kernel, parameter);
        bool by_register = any_register_is_set(flags, first, count);
        if (given[i] && by_register)
            return FAIL(error, STATUS_USAGE, "'%s', in r%u, is given by both --param and --set-reg",
                        parameter->name, first);
        if (given[i]) {
            by_register_alone = false;
            Buffer buffer = {.parameter = parameter,
                             .request = given[i],
                             .position = i,
                             .first_register = first};
            if (parameter->is_buffer
                    ? !bind_buffer(buffer, buffers, error)
                    : !bind_scalar(parameter, span_of(given[i]->value), &arguments[first], error))
                return blame_request(error, given[i]);
        } else if (!by_register) {
            list_flag_for(parameter, missing);
        }
        first += count;
    }
    return !missing[0] || by_register_alone ||
           FAIL(error, STATUS_USAGE, "missing parameters: add%s", missing);
}

bool buffer_fill(const Buffer *buffer, unsigned threads, Error *error) {
    Type type = buffer->parameter->type;
    size_t count = buffer->layout.bytes / isa_types[type].bytes;
    switch (buffer->contents) {
    case CONTENTS_ZEROS: break;
    case CONTENTS_IOTA: elements_iota(buffer->bytes, type, count, 1, threads); break;
    case CONTENTS_RANDOM:
        elements_random(buffer->bytes, type, count, buffer->position, threads);
        break;
    case CONTENTS_FILE:
        return npy_read_elements(buffer->file, buffer->request->value, &buffer->layout,
                                 buffer->bytes, threads, error);
    }
    return true;
}

void buffers_free(Buffers *buffers) {
    for (size_t i = 0; i < buffers->count; i++)
        if (buffers->items[i].file)
            fclose(buffers->items[i].file);
    free(buffers->items);
}
