#include "tools/launch/job.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decode/assemble.h"
#include "runtime/elements.h"
#include "runtime/parallel.h"
#include "support/suggest.h"
#include "support/thread.h"

static bool choose_kernel(Job *job, Error *error) {
    const char *path = job->path, *name = job->flags->kernel_name;
    Suggestion suggestion = suggestion_for(name ? name : "", name ? strlen(name) : 0);
    char names[512] = "";
    for (size_t i = 0; i < job->module.kernels.count; i++) {
        const Kernel *kernel = &job->module.kernels.items[i];
        if (!name || (kernel->name && strcmp(kernel->name, name) == 0)) {
            job->launch.kernel = kernel;
            return true;
        }
        suggestion_consider(&suggestion, kernel->name);
        size_t used = strlen(names);
        if (kernel->name)
            snprintf(names + used, sizeof names - used, "%s%s", used ? ", " : "", kernel->name);
    }
    if (!name)
        return FAIL(error, STATUS_BAD_INPUT, "%s holds no kernel", path);
    return FAIL(error, STATUS_USAGE, "%s has no kernel '%s'%s\n  it has %s", path, name,
                suggestion_text(&suggestion), names[0] ? names : "no named kernels");
}

// Without one, a stray address faults instead of reading zeros.
static bool needs_flat_space(const Job *job) {
    const Kernel *kernel = job->launch.kernel;
    size_t declared_buffers = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++)
        declared_buffers += kernel->parameters.items[i].is_buffer;
    return job->flags->uses_offsets || job->buffers.count == 0 ||
           job->buffers.count < declared_buffers;
}

static bool map_memory(Job *job, Error *error) {
    DeviceMemory *memory = &job->memory;
    const Kernel *kernel = job->launch.kernel;
    bool has_flat = needs_flat_space(job);
    if (has_flat && !device_memory_add(memory, NULL, job->flags->flat_bytes, error))
        return false;
    for (size_t i = 0; i < job->buffers.count; i++) {
        const Buffer *buffer = &job->buffers.items[i];
        if (!device_memory_add(memory, buffer->parameter->name, buffer->layout.bytes, error))
            return false;
    }
    if (!device_memory_map(memory, kernel->wide_buffers, error))
        return false;
    job->flat = has_flat ? memory->regions.items[0].bytes : NULL;
    for (size_t i = 0; i < job->buffers.count; i++) {
        Buffer *buffer = &job->buffers.items[i];
        const Region *region = &memory->regions.items[has_flat + i];
        buffer->bytes = region->bytes;
        memcpy(&job->launch.arguments[buffer->first_register], &region->address,
               sizeof(uint32_t) * parameter_registers(kernel, buffer->parameter));
    }
    job->launch.regions = memory->regions.items;
    job->launch.region_count = memory->regions.count;
    return true;
}

// Checks `count` items at the request's offset, all of which are going to be touched.
static bool claim_range(Job *job, const Request *request, uint64_t count, unsigned item_bytes,
                        Error *error) {
    uint64_t size, end;
    if (__builtin_mul_overflow(count, item_bytes, &size) ||
        __builtin_add_overflow(request->offset, size, &end))
        return FAIL(error, STATUS_USAGE, "the end of the range overflows 64 bits");
    if (end > job->flags->flat_bytes)
        return FAIL(error, STATUS_USAGE,
                    "the range is outside the %" PRIu64 " bytes of device memory; it needs "
                    "--device-memory %" PRIu64,
                    job->flags->flat_bytes, end);
    device_memory_expect(&job->memory, job->flat + request->offset, size);
    return true;
}

// Reserving is free, but filling more than the host has would end in its out-of-memory killer.
static bool check_host_holds(uint64_t bytes, Error *error) {
    uint64_t host = (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE);
    return bytes <= host ||
           FAIL(error, STATUS_USAGE,
                "the inputs take %" PRIu64 " bytes, and this machine has %" PRIu64 " of memory",
                bytes, host);
}

static bool check_ranges(Job *job, Error *error) {
    uint64_t filled = 0;
    for (size_t i = 0; i < job->flags->requests.count; i++) {
        const Request *request = &job->flags->requests.items[i];
        unsigned item_bytes = isa_types[request->type].bytes;
        if (request->type != TYPE_NONE &&
            !claim_range(job, request, request->count, item_bytes, error))
            return blame_request(error, request);
        if (request->flag == FLAG_FILL_IOTA)
            filled += request->count * item_bytes;
    }
    for (size_t i = 0; i < job->buffers.count; i++) {
        const Buffer *buffer = &job->buffers.items[i];
        if (buffer->contents != CONTENTS_ZEROS) {
            filled += buffer->layout.bytes;
            device_memory_expect(&job->memory, buffer->bytes, buffer->layout.bytes);
        }
    }
    return check_host_holds(filled, error);
}

bool job_open(Job *job, const char *path, const LaunchFlags *flags, Warnings *warnings,
              Error *error) {
    *job = (Job){.path = path, .flags = flags, .launch = flags->launch};
    job->launch.module = &job->module;
    AssemblyOptions assembly = {.keep_lines = true, .warn = command_warn, .context = warnings};
    return module_load_with(path, &assembly, &job->module, error) &&
           command_check_warnings(warnings, error) && choose_kernel(job, error) &&
           emu_check(&job->launch, error) &&
           parameters_bind(job->launch.kernel, flags, job->launch.arguments, &job->buffers,
                           error) &&
           map_memory(job, error) && check_ranges(job, error);
}

static unsigned fill_threads(const Job *job) {
    return job->launch.threads ? job->launch.threads : allowed_cpu_count();
}

static bool load_array(Job *job, const Request *request, FILE *file, Error *error) {
    NpyHeader header;
    return npy_read_header(file, request->value, &header, error) &&
           claim_range(job, request, header.bytes, 1, error) &&
           check_host_holds(header.bytes, error) &&
           npy_read_elements(file, request->value, &header, job->flat + request->offset,
                             fill_threads(job), error);
}

static bool load_bytes(Job *job, const Request *request, FILE *file, Error *error) {
    struct stat status;
    uint64_t size =
        fstat(fileno(file), &status) == 0 && S_ISREG(status.st_mode) ? status.st_size : 0;
    if (!claim_range(job, request, size, 1, error) || !check_host_holds(size, error))
        return false;
    uint8_t *to = job->flat + request->offset;
    // A pipe has no size, so only reading on finds out whether it fits.
    size_t room = job->flags->flat_bytes - request->offset - size;
    if (read_in_parts(file, to, size, fill_threads(job)) &&
        fread(to + size, 1, room, file) == room && getc(file) != EOF)
        return FAIL(error, STATUS_USAGE,
                    "the file runs past the %" PRIu64 " bytes of device memory; raise "
                    "--device-memory",
                    job->flags->flat_bytes);
    return !ferror(file) ||
           FAIL(error, STATUS_USAGE, "cannot read %s: %s", request->value, strerror(errno));
}

static bool load_file(Job *job, const Request *request, Error *error) {
    FILE *file = open_input(request->value, error);
    if (!file)
        return false;
    bool ok = (is_npy_path(request->value) ? load_array : load_bytes)(job, request, file, error);
    fclose(file);
    return ok;
}

// --fill-zero comes first, when memory is still all zeros, so it has nothing to do.
bool job_fill(Job *job, Error *error) {
    const Request *requests = job->flags->requests.items;
    size_t count = job->flags->requests.count;
    for (size_t i = 0; i < count; i++)
        if (requests[i].flag == FLAG_FILL_IOTA)
            elements_iota(job->flat + requests[i].offset, requests[i].type, requests[i].count,
                          requests[i].scale, fill_threads(job));
    for (size_t i = 0; i < count; i++)
        if ((requests[i].flag == FLAG_ARG || requests[i].flag == FLAG_BUFFER) &&
            !load_file(job, &requests[i], error))
            return blame_request(error, &requests[i]);
    for (size_t i = 0; i < job->buffers.count; i++)
        if (!buffer_fill(&job->buffers.items[i], fill_threads(job), error))
            return blame_request(error, job->buffers.items[i].request);
    return true;
}

void job_free(Job *job) {
    device_memory_free(&job->memory);
    buffers_free(&job->buffers);
    module_free(&job->module);
}
