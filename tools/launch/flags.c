#include "tools/launch/flags.h"

#include <stdlib.h>
#include <string.h>

#include "runtime/device_memory.h"

LaunchFlags launch_flags_default(void) {
    return (LaunchFlags){
        .launch = {.grid = {1, 1, 1}, .max_instructions = DEFAULT_MAX_INSTRUCTIONS},
        .flat_bytes = DEFAULT_FLAT_BYTES,
    };
}

void launch_flags_free(LaunchFlags *flags) {
    free(flags->requests.items);
}

bool blame_request(Error *error, const Request *request) {
    static const struct option options[] = {LAUNCH_OPTIONS};
    Error cause = *error;
    return FAIL(error, cause.status, "--%s %.500s: %s",
                options[request->flag - BEFORE_LAUNCH_FLAGS - 1].name, request->text,
                cause.message);
}

static bool expected(const char *form, Error *error) {
    return FAIL(error, STATUS_USAGE, "expected %s", form);
}

static bool parse_u32(Span text, const char *what, uint32_t min, uint32_t max, uint32_t *value,
                      Error *error) {
    uint64_t wide;
    bool ok = parse_unsigned(text, what, min, max, &wide, error);
    *value = (uint32_t)wide;
    return ok;
}

static bool parse_u64(Span text, const char *what, uint64_t *value, Error *error) {
    return parse_unsigned(text, what, 0, UINT64_MAX, value, error);
}

static bool parse_dimensions(Span text, uint32_t dimensions[3], Error *error) {
    Span fields[4] = {[1] = span_of("1"), [2] = span_of("1")};
    bool ok = split_fields(text, ',', fields, 4) <= 3 || expected("X, X,Y or X,Y,Z", error);
    for (int axis = 0; ok && axis < 3; axis++)
        ok = parse_u32(fields[axis], "a dimension", 1, UINT32_MAX, &dimensions[axis], error);
    return ok;
}

static bool parse_set_reg(Span text, LaunchFlags *flags, Error *error) {
    Span fields[2];
    if (split_fields(text, ':', fields, 2) != 2)
        return expected("N:VALUE", error);
    if (*text.start == 'r' || *text.start == 'R')
        fields[0] = (Span){text.start + 1, fields[0].length - 1};
    uint32_t number;
    if (!parse_u32(fields[0], "the register", 0, MAX_REGISTERS - 1, &number, error))
        return false;
    flags->register_is_set[number] = true;
    return parse_register_value(fields[1], &flags->launch.arguments[number], error);
}

static bool parse_fill(Span text, Request *fill, Error *error) {
    Span fields[5] = {[3] = span_of("1")};
    size_t count = split_fields(text, ':', fields, 5);
    bool scaled = fill->flag == FLAG_FILL_IOTA;
    if (count != 3 && !(count == 4 && scaled))
        return expected(scaled ? "OFFSET:TYPE:COUNT[:SCALE]" : "OFFSET:TYPE:COUNT", error);
    return parse_u64(fields[0], "OFFSET", &fill->offset, error) &&
           parse_type(fields[1], &fill->type, error) &&
           parse_u64(fields[2], "COUNT", &fill->count, error) &&
           parse_scale(fields[3], fill->type, &fill->scale, error);
}

// Two fields, neither of them empty: the request's name and value.
static bool parse_pair(Span text, char separator, const char *form, Request *request,
                       Error *error) {
    Span fields[2];
    if (split_fields(text, separator, fields, 2) != 2 || !fields[0].length || !fields[1].length)
        return expected(form, error);
    request->name = fields[0];
    request->value = fields[1].start;
    return true;
}

static bool parse_dump(Span text, Type type, Request *dump, Error *error) {
    dump->type = type;
    return parse_pair(text, ':', "OFFSET:COUNT", dump, error) &&
           parse_u64(dump->name, "OFFSET", &dump->offset, error) &&
           parse_u64(span_of(dump->value), "COUNT", &dump->count, error);
}

static bool parse_hex_dump(Span text, Request *dump, Error *error) {
    uint64_t end;
    if (!parse_pair(text, ':', "START:END", dump, error) ||
        !parse_u64(dump->name, "START", &dump->offset, error) ||
        !parse_u64(span_of(dump->value), "END", &end, error))
        return false;
    dump->type = TYPE_U8;
    dump->count = end - dump->offset;
    return end >= dump->offset || FAIL(error, STATUS_USAGE, "END is before START");
}

static bool parse_offset_request(Span text, Request *request, Error *error) {
    switch (request->flag) {
    case FLAG_FILL_ZERO:
    case FLAG_FILL_IOTA: return parse_fill(text, request, error);
    case FLAG_DUMP_U32: return parse_dump(text, TYPE_U32, request, error);
    case FLAG_DUMP_I32: return parse_dump(text, TYPE_I32, request, error);
    case FLAG_DUMP_F16: return parse_dump(text, TYPE_F16, request, error);
    case FLAG_DUMP_BF16: return parse_dump(text, TYPE_BF16, request, error);
    case FLAG_DUMP_F32: return parse_dump(text, TYPE_F32, request, error);
    case FLAG_DUMP_F64: return parse_dump(text, TYPE_F64, request, error);
    case FLAG_DUMP_MEMORY: return parse_hex_dump(text, request, error);
    default:
        return parse_pair(text, ':', "OFFSET:FILE", request, error) &&
               parse_u64(request->name, "OFFSET", &request->offset, error);
    }
}

static bool keep(LaunchFlags *flags, const Request *request, Error *error) {
    return ARRAY_PUSH(&flags->requests, *request) || FAIL_NO_MEMORY(error);
}

static bool parse_flag(LaunchFlags *flags, Request *request, Error *error) {
    Launch *launch = &flags->launch;
    Span text = span_of(request->text);
    uint32_t registers;
    switch (request->flag) {
    case FLAG_KERNEL: flags->kernel_name = request->text; return true;
    case FLAG_GRID: return parse_dimensions(text, launch->grid, error);
    case FLAG_WORKGROUP: return parse_dimensions(text, launch->workgroup, error);
    case FLAG_WAVE_WIDTH:
        return parse_u32(text, "the wave width", MIN_WAVE_WIDTH, MAX_WAVE_WIDTH,
                         &launch->wave_width, error);
    case FLAG_REGISTERS: return parse_u32(text, "the count", 1, MAX_REGISTERS, &registers, error);
    case FLAG_LOCAL_MEMORY:
        return parse_u32(text, "the size", 0, MAX_LOCAL_BYTES, &launch->local_bytes, error);
    case FLAG_DEVICE_MEMORY:
        flags->uses_offsets = true;
        return parse_u64(text, "the size", &flags->flat_bytes, error);
    case FLAG_MAX_INSTRUCTIONS:
        return parse_u64(text, "the limit", &launch->max_instructions, error);
    case FLAG_SET_REG: return parse_set_reg(text, flags, error);
    case FLAG_PARAM:
        return parse_pair(text, '=', "NAME=VALUE", request, error) && keep(flags, request, error);
    case FLAG_SAVE:
        return parse_pair(text, '=', "NAME=FILE.npy", request, error) &&
               keep(flags, request, error);
    case FLAG_PRINT: request->name = text; return keep(flags, request, error);
    default:
        flags->uses_offsets = true;
        return parse_offset_request(text, request, error) && keep(flags, request, error);
    }
}

bool launch_flags_add(LaunchFlags *flags, int flag, const char *text, Error *error) {
    Request request = {.flag = flag, .text = text};
    return parse_flag(flags, &request, error) || blame_request(error, &request);
}
