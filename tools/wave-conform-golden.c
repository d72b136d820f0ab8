// wave-conform golden: records a launch on the emulator as a case.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "conformance/hashes.h"
#include "conformance/text.h"
#include "conformance/trial.h"
#include "decode/wbin.h"
#include "support/file.h"
#include "tools/launch/job.h"
#include "tools/launch/target.h"
#include "tools/wave-conform.h"

static const char help[] =
    "Usage: wave-conform golden KERNEL [OPTION]... -o FILE\n"
    "Run a kernel on the emulator, and record the kernel, its inputs and all that it\n"
    "wrote as one case, which `wave-conform FILE` runs on any target.\n"
    "\n"
    "  -o, --output FILE        the case file; - is standard output\n"
    "  --name NAME              of the case (the kernel's, and a hash of the launch)\n"
    "  --description TEXT       one line about it\n"
    "  --ulps N                 let floats lie N representable values from the record\n"
    "  --needs CAPABILITY       one that the code does not show: CAP_WAVE_PROGRESS\n"
    "  -W, --warn MODE          warnings: all, none or error (all)\n"
    "  -h, --help               print this help\n"
    "  -V, --version            print the version\n"
    "\n" LAUNCH_HELP "\n"
    "Nothing is printed or saved here. A --dump or --fill flag says what type a range\n"
    "of the flat space has, and so how it is compared; the rest is compared as bits.\n"
    "\n"
    "Exit status: 0 done, 1 bad input or a fault, 2 usage or I/O, 3 the instruction\n"
    "limit.\n";

enum { NAME = LAUNCH_FLAG_END, DESCRIPTION, ULPS, NEEDS };

typedef struct {
    LaunchFlags flags;
    Warnings warnings;
    const char *output, *name, *description;
    uint64_t ulps;
    Capabilities needs;
} Settings;

static bool take_line(const char *flag, const char *text, const char **line, Error *error) {
    *line = text;
    return (text[0] && text_is_clean(text) && !strchr(text, '\n')) ||
           FAIL(error, STATUS_USAGE, "%s takes one line of UTF-8 without control characters", flag);
}

static bool add_option(Settings *settings, int option, const char *text, Error *error) {
    Query capability;
    switch (option) {
    case 'o': settings->output = text; return true;
    case 'W': command_set_warning_mode(&settings->warnings, text); return true;
    case NAME: return take_line("--name", text, &settings->name, error);
    case DESCRIPTION: return take_line("--description", text, &settings->description, error);
    case ULPS:
        return parse_unsigned(span_of(text), "--ulps", 0, UINT32_MAX, &settings->ulps, error);
    case NEEDS:
        if (!parse_query(span_of(text), true, &capability, error))
            return false;
        settings->needs |= CAPABILITY_BIT(capability);
        return true;
    case FLAG_SAVE:
        return FAIL(error, STATUS_USAGE, "golden writes only the case; wave-emu has --save");
    default: return launch_flags_add(&settings->flags, option, text, error);
    }
}

static bool copy_text(char **copy, const char *text, Error *error) {
    if (text && !(*copy = strdup(text)))
        return FAIL_NO_MEMORY(error);
    if (text)
        text_clean(*copy);
    return true;
}

static bool add_value(Values *values, Value value, const char *name, const void *bytes, size_t size,
                      Error *error) {
    if (!ARRAY_PUSH(values, value))
        return FAIL_NO_MEMORY(error);
    Value *added = &values->items[values->count - 1];
    return copy_text(&added->name, name, error) && bytes_copy(&added->data, bytes, size, error);
}

// Parameters become arguments, and the registers after them are listed by number.
static bool record_arguments(const Job *job, Case *test, Error *error) {
    const Kernel *kernel = job->launch.kernel;
    const uint32_t *registers = job->launch.arguments;
    const Buffer *buffer = job->buffers.items;
    size_t buffers_left = job->buffers.count;
    unsigned next = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++) {
        const Parameter *parameter = &kernel->parameters.items[i];
        unsigned end = next + parameter_registers(kernel, parameter);
        bool ok = true;
        if (buffers_left && buffer->parameter == parameter) {
            ok = add_value(&test->arguments, (Value){.type = parameter->type}, parameter->name,
                           buffer->bytes, buffer->layout.bytes, error);
            buffer++, buffers_left--;
        } else if (!parameter->is_buffer && isa_types[parameter->type].bytes >= sizeof *registers) {
            ok = add_value(&test->arguments, (Value){.type = parameter->type, .is_scalar = true},
                           parameter->name, &registers[next], isa_types[parameter->type].bytes,
                           error);
        } else {
            // An offset or a narrow scalar: --set-reg may have put any bits in its registers.
            for (unsigned r = next; ok && r < end; r++)
                ok = add_value(&test->arguments, (Value){.type = TYPE_U32, .is_scalar = true},
                               parameter->name, &registers[r], sizeof *registers, error);
        }
        if (!ok)
            return false;
        next = end;
    }
    memcpy(test->registers + next, registers + next, (MAX_REGISTERS - next) * sizeof *registers);
    return true;
}

static uint64_t request_end(const Request *request) {
    return request->offset + request->count * isa_types[request->type].bytes;
}

static bool is_fill(const Request *request) {
    return request->flag == FLAG_FILL_ZERO || request->flag == FLAG_FILL_IOTA;
}

// The type of the flat space at `at`, and in `end` how far it holds. A dump outranks a fill.
static Type type_at(const LaunchFlags *flags, uint64_t at, uint64_t *end) {
    const Request *best = NULL;
    *end = flags->flat_bytes;
    for (size_t i = 0; i < flags->requests.count; i++) {
        const Request *request = &flags->requests.items[i];
        if (request->type == TYPE_NONE || request->flag == FLAG_DUMP_MEMORY ||
            request_end(request) <= at)
            continue;
        *end = MIN(*end, request->offset > at ? request->offset : request_end(request));
        if (request->offset <= at && (!best || is_fill(best) || !is_fill(request)))
            best = request;
    }
    Type type = best ? best->type : TYPE_U32;
    uint64_t start = best ? best->offset : 0, bytes = isa_types[type].bytes;
    // Bytes stand in for an element that is cut.
    if ((at - start) % bytes || *end - at < bytes) {
        *end = MIN(*end, at + bytes - (at - start) % bytes);
        return TYPE_U8;
    }
    *end -= (*end - at) % bytes;
    return type;
}

static bool record_flat_space(const Job *job, Case *test, Error *error) {
    for (uint64_t at = 0, end; job->flat && at < job->flags->flat_bytes; at = end) {
        Type type = type_at(job->flags, at, &end);
        if (!add_value(&test->memory, (Value){.type = type}, NULL, job->flat + at, end - at, error))
            return false;
    }
    return true;
}

// The kernel alone, without the source lines, which name a path.
static bool record_kernel(const Job *job, Case *test, Error *error) {
    Kernel kernel = *job->launch.kernel;
    Module module = {.kernels = {&kernel, 1, 1}, .instruction_count = kernel.code.count};
    char *bytes;
    if (!wbin_write(&module, &bytes, &test->wbin.size, error))
        return false;
    test->wbin.bytes = (uint8_t *)bytes;
    return true;
}

static bool record_launch(const Job *job, const Settings *settings, Case *test, Error *error) {
    const Launch *launch = &job->launch;
    test->hashed = true;
    test->capabilities = settings->needs | kernel_capabilities(launch->kernel);
    memcpy(test->grid, launch->grid, sizeof test->grid);
    DeviceProgram program = {.kernel = launch->kernel};
    memcpy(program.workgroup, launch->workgroup, sizeof program.workgroup);
    memcpy(test->workgroup, program_workgroup(&program), sizeof test->workgroup);
    test->local_bytes = launch->local_bytes;
    // No run gets as far as a limit that JSON cannot hold.
    test->max_instructions = MIN(launch->max_instructions, MAX_JSON_INTEGER);
    test->wide = launch->kernel->wide_buffers;
    return record_kernel(job, test, error) && record_arguments(job, test, error) &&
           record_flat_space(job, test, error) &&
           copy_text(&test->description, settings->description, error);
}

// A case holds memory twice, before and after.
static bool check_size(const Job *job, Error *error) {
    uint64_t size = 0;
    for (size_t i = 0; i < job->launch.region_count; i++)
        size += job->launch.regions[i].size;
    return size <= MAX_CASE_FILE_BYTES / 4 ||
           FAIL(error, STATUS_USAGE,
                "the launch has %" PRIu64 " bytes of memory, and a golden holds 512 MiB", size);
}

static bool check_inputs_stay(const Job *job, const char *output, Error *error) {
    for (size_t i = 0; i < job->flags->requests.count; i++) {
        const char *input = job->flags->requests.items[i].value;
        if (input && !file_check_distinct(input, output, error))
            return false;
    }
    return file_check_distinct(job->path, output, error);
}

static bool record_results(const Job *job, uint32_t width, Case *test, Error *error) {
    Device device;
    if (!device_open(&device, emulator_device.name, &(DeviceOptions){0}, error))
        return false;
    Trial trial = {.test = test, .width = width};
    trials_prepare(&device, &trial, 1);
    // The job's own module has the source lines, for a fault to name.
    trial.program.module = &job->module;
    trial.program.kernel = job->launch.kernel;
    trial_run(&device, &trial);
    *error = trial.error;
    bool ok = trial.ending == ENDING_FINISHED && trial_record(&trial, test, error);
    trial_free(&device, &trial);
    device_close(&device);
    return ok;
}

static size_t allow_ulps(Values *values, uint64_t ulps) {
    size_t count = 0;
    for (size_t i = 0; i < values->count; i++) {
        if (values->items[i].expect && isa_types[values->items[i].type].is_float) {
            values->items[i].ulps = ulps;
            count++;
        }
    }
    return count;
}

static bool set_tolerance(Case *test, uint64_t ulps, Error *error) {
    return !ulps || allow_ulps(&test->arguments, ulps) + allow_ulps(&test->memory, ulps) ||
           FAIL(error, STATUS_USAGE,
                "--ulps has nothing to apply to: the kernel changed no float buffer, and no range "
                "that --dump-f32 or its kin names");
}

static bool has_expectations(const Values *values) {
    for (size_t i = 0; i < values->count; i++)
        if (values->items[i].expect)
            return true;
    return false;
}

// That may be the point of a golden, but more often a count or a grid is wrong.
static bool warn_if_unchanged(const Case *test, Warnings *warnings, Error *error) {
    if (!has_expectations(&test->arguments) && !has_expectations(&test->memory))
        command_warn(warnings, "wave-conform golden: warning: the launch changed no memory, so a "
                               "target that runs nothing passes this case");
    return command_check_warnings(warnings, error);
}

// By default the name tells apart the goldens of one kernel, so that they can run together.
static bool set_name(Case *test, const Settings *settings, const Kernel *kernel, Error *error) {
    if (settings->name)
        return copy_text(&test->name, settings->name, error);
    char name[MAX_NAME_BYTES + 32];
    uint64_t digest;
    if (!case_digest(test, &digest, error))
        return false;
    snprintf(name, sizeof name, "golden/%s-%08" PRIx32, kernel->name ? kernel->name : "kernel",
             (uint32_t)digest);
    return copy_text(&test->name, name, error);
}

static bool record(const char *path, Settings *settings, Error *error) {
    if (!settings->output)
        command_usage_error("golden needs -o FILE");
    uint32_t width = settings->flags.launch.wave_width;
    Job job;
    Case test = case_default();
    bool ok = job_open(&job, path, &settings->flags, &settings->warnings, error) &&
              check_size(&job, error) && check_inputs_stay(&job, settings->output, error) &&
              job_fill(&job, error) && record_launch(&job, settings, &test, error);
    device_memory_free(&job.memory);
    ok = ok && record_results(&job, width ? width : DEFAULT_WAVE_WIDTH, &test, error) &&
         set_tolerance(&test, settings->ulps, error) &&
         warn_if_unchanged(&test, &settings->warnings, error) &&
         set_name(&test, settings, job.launch.kernel, error) &&
         cases_save(settings->output, &test, 1, error);
    case_free(&test);
    job_free(&job);
    return ok;
}

int golden_main(int argc, char **argv) {
    static const struct option options[] = {
        {"output", required_argument, NULL, 'o'},
        {"warn", required_argument, NULL, 'W'},
        {"name", required_argument, NULL, NAME},
        {"description", required_argument, NULL, DESCRIPTION},
        {"ulps", required_argument, NULL, ULPS},
        {"needs", required_argument, NULL, NEEDS},
        LAUNCH_OPTIONS COMMAND_OPTIONS,
    };
    command_start("wave-conform golden", help);
    // Static, so that a leak checker can still reach it when a usage error exits.
    static Settings settings;
    settings.flags = launch_flags_default();
    Error error;
    bool ok = true;
    for (int option; ok && (option = command_option(argc, argv, "o:W:", options)) != -1;)
        ok = add_option(&settings, option, optarg, &error);
    ok = ok && record(command_input(argc, argv), &settings, &error);
    launch_flags_free(&settings.flags);
    return command_finish(ok, &error);
}
