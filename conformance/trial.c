#include "conformance/trial.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "conformance/compare.h"
#include "decode/wbin.h"

enum { LABEL_SIZE = 48 };

static size_t buffer_bytes(const Values *values) {
    size_t size = 0;
    for (size_t i = 0; i < values->count; i++)
        size += values->items[i].is_scalar ? 0 : values->items[i].data.size;
    return size;
}

static bool has_buffers(const Case *test) {
    for (size_t i = 0; i < test->arguments.count; i++)
        if (!test->arguments.items[i].is_scalar)
            return true;
    return false;
}

// Why the device cannot show what the case is about, or NULL.
static const char *reason_to_skip(const DeviceInfo *info, const Case *test) {
    if (test->emulator_schedule && !info->is_emulator)
        return "relies on the emulator's schedule";
    if (test->ending != ENDING_FINISHED && !info->reports_errors)
        return "expects an error, and the target reports none";
    if (test->ending == ENDING_MODULE_REFUSED && test->assembly && !info->is_emulator)
        return "tests only the assembler";
    if (test->ending == ENDING_FAULT && !info->bounds_buffers &&
        (has_buffers(test) || buffer_bytes(&test->memory) % sizeof(uint32_t)))
        return "expects a fault, and the target does not know where buffers end";
    if (buffer_bytes(&test->arguments) + buffer_bytes(&test->memory) >
        info->queries[QUERY_DEVICE_MEMORY_SIZE])
        return "needs more than the target's DEVICE_MEMORY_SIZE";
    return NULL;
}

static bool check_queries(const DeviceInfo *info, const Trial *trial, Error *error) {
    for (size_t i = 0; i < trial->test->queries.count; i++) {
        QueryBound bound = trial->test->queries.items[i];
        uint64_t has = bound.query == QUERY_WAVE_WIDTH ? trial->width : info->queries[bound.query];
        if (has < bound.min || has > bound.max)
            return FAIL(error, STATUS_BAD_INPUT, "%s is %" PRIu64 ", and must be at %s %" PRIu64,
                        query_names[bound.query], has, has < bound.min ? "least" : "most",
                        has < bound.min ? bound.min : bound.max);
    }
    return true;
}

static bool check_encoding(const Module *module, Bytes expected, Error *error) {
    char *bytes;
    size_t size, at = 0;
    if (!wbin_write(module, &bytes, &size, error))
        return false;
    while (at < size && at < expected.size && (uint8_t)bytes[at] == expected.bytes[at])
        at++;
    if (at < size && at < expected.size)
        error_set(error, STATUS_BAD_INPUT, "byte %zu of the .wbin is 0x%02x, expected 0x%02x", at,
                  (uint8_t)bytes[at], expected.bytes[at]);
    else if (size != expected.size)
        error_set(error, STATUS_BAD_INPUT, "the .wbin has %zu bytes, expected %zu", size,
                  expected.size);
    free(bytes);
    return at == size && at == expected.size;
}

// Gives the ending of a trial that has no program to run.
static Ending prepare(const Device *device, Trial *trial) {
    const Case *test = trial->test;
    Error *error = &trial->error;
    const char *reason = reason_to_skip(&device->info, test);
    if (reason) {
        error_set(error, STATUS_UNAVAILABLE, "%s", reason);
        return ENDING_UNSUPPORTED;
    }
    if (!check_queries(&device->info, trial, error))
        return ENDING_BROKEN;
    if (!test->assembly && (!test->wbin.bytes || test->ending == ENDING_MODULE_REFUSED)) {
        trial->is_ready = test->wbin.bytes;
        return ENDING_FINISHED;
    }
    DeviceProgram *program = &trial->program;
    *program = (DeviceProgram){.wave_width = trial->width, .local_bytes = test->local_bytes};
    memcpy(program->workgroup, test->workgroup, sizeof program->workgroup);
    if (!case_module(test, &trial->module, &program->kernel, error))
        return error->status == STATUS_BAD_INPUT ? ENDING_MODULE_REFUSED : ENDING_BROKEN;
    if (test->ending == ENDING_MODULE_REFUSED)
        return ENDING_FINISHED;
    if (test->assembles_to.bytes && !check_encoding(&trial->module, test->assembles_to, error))
        return ENDING_BROKEN;
    if (!device_admits(&device->info, program, test->capabilities, error))
        return error->status == STATUS_UNAVAILABLE ? ENDING_UNSUPPORTED : ENDING_BROKEN;
    program->module = &trial->module;
    trial->is_ready = true;
    return ENDING_FINISHED;
}

void trials_prepare(Device *device, Trial *trials, size_t count) {
    DeviceProgram **programs = calloc(count + 1, sizeof(DeviceProgram *));
    size_t program_count = 0;
    for (size_t i = 0; i < count; i++) {
        Trial *trial = &trials[i];
        trial->ending = prepare(device, trial);
        if (trial->program.module && programs) {
            programs[program_count++] = &trial->program;
        } else if (trial->program.module) {
            trial->is_ready = FAIL_NO_MEMORY(&trial->error);
            trial->ending = ENDING_BROKEN;
        }
    }
    if (device->kind->prepare && program_count)
        device->kind->prepare(device, programs, program_count);
    free(programs);
}

static void load_scalar(const Value *scalar, uint32_t *registers) {
    memset(registers, 0, sizeof *registers);
    memcpy(registers, scalar->data.bytes, scalar->data.size);
    if (scalar->type == TYPE_I8 || scalar->type == TYPE_I16) {
        uint32_t sign = UINT32_C(1) << (8 * scalar->data.size - 1);
        *registers = (*registers ^ sign) - sign;
    }
}

static const char *argument_name(const Value *argument) {
    return argument->name ? argument->name : "buffer";
}

static bool lay_out(const Case *test, DeviceLaunch *launch, Error *error) {
    DeviceBuffer *buffers = calloc(test->arguments.count + 1, sizeof *buffers);
    *launch = (DeviceLaunch){
        .max_instructions = test->max_instructions,
        .wide = test->wide,
        .buffers = buffers,
        .flat = {.bytes = malloc(buffer_bytes(&test->memory) + 1)},
    };
    if (!buffers || !launch->flat.bytes)
        return FAIL_NO_MEMORY(error);
    memcpy(launch->grid, test->grid, sizeof launch->grid);
    memcpy(launch->registers, test->registers, sizeof launch->registers);
    for (size_t i = 0; i < test->memory.count; i++) {
        Bytes data = test->memory.items[i].data;
        memcpy(launch->flat.bytes + launch->flat.size, data.bytes, data.size);
        launch->flat.size += data.size;
    }
    unsigned next = 0;
    for (size_t i = 0; i < test->arguments.count; i++) {
        const Value *argument = &test->arguments.items[i];
        Bytes copy;
        if (argument->is_scalar)
            load_scalar(argument, &launch->registers[next]);
        else if (bytes_copy(&copy, argument->data.bytes, argument->data.size, error))
            buffers[launch->buffer_count++] =
                (DeviceBuffer){argument_name(argument), copy.bytes, copy.size, next};
        else
            return false;
        next += argument_registers(test, argument);
    }
    return true;
}

void trial_run(Device *device, Trial *trial) {
    if (!trial->is_ready)
        return;
    trial->is_ready = false;
    const Case *test = trial->test;
    if (!trial->program.module)
        trial->ending =
            device->kind->load(device, test->wbin.bytes, test->wbin.size, &trial->error);
    else if (lay_out(test, &trial->launch, &trial->error))
        trial->ending = device->kind->run(device, &trial->program, &trial->launch, &trial->error);
    else
        trial->ending = ENDING_BROKEN;
}

static bool memory_matches(const Trial *trial, Error *why) {
    const Case *test = trial->test;
    error_set(why, STATUS_BAD_INPUT, "wrong results");
    bool matches = true;
    char label[LABEL_SIZE];
    const DeviceBuffer *buffer = trial->launch.buffers;
    for (size_t i = 0; i < test->arguments.count; i++) {
        const Value *value = &test->arguments.items[i];
        snprintf(label, sizeof label, "argument%zu", i);
        if (!value->is_scalar)
            matches &= value_matches(value, value->name ? value->name : label, trial->width,
                                     buffer++->bytes, why);
    }
    for (size_t i = 0, offset = 0; i < test->memory.count; i++) {
        const Value *value = &test->memory.items[i];
        snprintf(label, sizeof label, "memory@0x%zx", offset);
        matches &= value_matches(value, value->name ? value->name : label, trial->width,
                                 trial->launch.flat.bytes + offset, why);
        offset += value->data.size;
    }
    return matches;
}

static bool ends_as_expected(const Device *device, const Trial *trial, Error *why) {
    static const char *const descriptions[ENDING_COUNT] = {
        [ENDING_FINISHED] = "no error",
        [ENDING_FAULT] = "a fault",
        [ENDING_LIMIT] = "the instruction limit",
        [ENDING_LAUNCH_REFUSED] = "a refused launch",
        [ENDING_MODULE_REFUSED] = "a refused module",
    };
    const Case *test = trial->test;
    const char *message = trial->ending == ENDING_FINISHED ? "" : trial->error.message;
    if (trial->ending != test->ending)
        return FAIL(why, STATUS_BAD_INPUT, "expected %s, and got %s%s%s",
                    descriptions[test->ending], descriptions[trial->ending], message[0] ? "\n" : "",
                    message);
    return !test->message || !device->info.is_emulator || strstr(message, test->message) ||
           FAIL(why, STATUS_BAD_INPUT, "expected a message with '%s', and got\n%s", test->message,
                message);
}

Verdict trial_judge(const Device *device, const Trial *trial, Error *why) {
    if (trial->ending == ENDING_UNSUPPORTED || trial->ending == ENDING_BROKEN) {
        *why = trial->error;
        return trial->ending == ENDING_BROKEN ? VERDICT_FAIL : VERDICT_SKIP;
    }
    bool passes = ends_as_expected(device, trial, why) &&
                  (trial->ending != ENDING_FINISHED || memory_matches(trial, why));
    return passes ? VERDICT_PASS : VERDICT_FAIL;
}

// `result` is NULL where there is nothing to expect.
static bool record_value(Value *value, const uint8_t *result, Error *error) {
    value_forget_expectations(value);
    Bytes copy = {0};
    bool ok = !result || value->scratch ||
              memcmp(result, value->data.bytes, value->data.size) == 0 ||
              bytes_copy(&copy, result, value->data.size, error);
    value->expect = copy.bytes;
    return ok;
}

bool trial_record(const Trial *trial, Case *test, Error *error) {
    if (trial->ending == ENDING_UNSUPPORTED || trial->ending == ENDING_BROKEN) {
        *error = trial->error;
        return false;
    }
    test->widths = trial->width;
    test->ending = trial->ending;
    free(test->message);
    test->message = NULL;
    bool finished = trial->ending == ENDING_FINISHED, ok = true;
    const DeviceBuffer *buffer = trial->launch.buffers;
    for (size_t i = 0; ok && i < test->arguments.count; i++)
        if (!test->arguments.items[i].is_scalar)
            ok = record_value(&test->arguments.items[i], finished ? buffer++->bytes : NULL, error);
    for (size_t i = 0, offset = 0; ok && i < test->memory.count; i++) {
        ok = record_value(&test->memory.items[i],
                          finished ? trial->launch.flat.bytes + offset : NULL, error);
        offset += test->memory.items[i].data.size;
    }
    return ok;
}

void trial_free(Device *device, Trial *trial) {
    if (trial->program.compiled)
        device->kind->release(device, &trial->program);
    for (size_t i = 0; i < trial->launch.buffer_count; i++)
        free(trial->launch.buffers[i].bytes);
    free((void *)trial->launch.buffers);
    free(trial->launch.flat.bytes);
    module_free(&trial->module);
    *trial = (Trial){0};
}
