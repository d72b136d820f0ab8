// An outside implementation as a device: a command that takes a .wbin and the original's launch
// flags. Those know only the flat space, so the buffers are packed into it.
#include <ctype.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/wait.h>
#include <unistd.h>

#include "decode/wbin.h"
#include "runtime/device.h"
#include "runtime/device_process.h"
#include "support/file.h"

enum {
    GAP = 256, // before each buffer, at least; it has to stay zero
    WORD = sizeof(uint32_t),
    MAX_WORD_TEXT = 32,
    MAX_OTHER_TEXT = 1 << 16,
};

// One start of the command.
typedef struct {
    char folder[PATH_MAX];
    ARRAY(char *) words;
    bool out_of_memory;
    uint8_t *image; // of the flat space
    size_t image_size;
    Finished finished;
} Call;

static bool is_program(const char *name) {
    if (strchr(name, '/'))
        return access(name, X_OK) == 0;
    for (const char *folder = getenv("PATH"); folder;) {
        const char *end = strchrnul(folder, ':');
        char path[PATH_MAX];
        snprintf(path, sizeof path, "%.*s%s%s", (int)(end - folder), folder,
                 end > folder ? "/" : "", name);
        if (access(path, X_OK) == 0)
            return true;
        folder = *end ? end + 1 : NULL;
    }
    return false;
}

static bool open_command(Device *device, Error *error) {
    char *const *command = device->options.command;
    if (!command || !command[0])
        return FAIL(error, STATUS_USAGE, "the command target needs a program to start");
    device->info = device->options.claims;
    device->info.batch_size = 1;
    device->info.bounds_buffers = device->info.is_emulator = false;
    return is_program(command[0]) ||
           FAIL(error, STATUS_UNAVAILABLE, "there is no program '%s' to start", command[0]);
}

// Adds `flag`, unless it is NULL, and then a formatted word.
__attribute__((format(printf, 3, 4))) static void add(Call *call, const char *flag,
                                                      const char *format, ...) {
    if (flag)
        add(call, NULL, "%s", flag);
    va_list arguments;
    va_start(arguments, format);
    // With room for the NULL that ends the list.
    if (ARRAY_RESERVE(&call->words, 2) &&
        vasprintf(&call->words.items[call->words.count], format, arguments) >= 0)
        call->words.items[++call->words.count] = NULL;
    else
        call->out_of_memory = true;
    va_end(arguments);
}

// Writes a file into the call's folder, and adds its path after `prefix`.
static bool add_file(Call *call, const char *flag, const char *prefix, const char *name,
                     const void *bytes, size_t size, Error *error) {
    add(call, flag, "%s%s/%s", prefix, call->folder, name);
    if (call->out_of_memory)
        return FAIL_NO_MEMORY(error);
    return file_write(call->words.items[call->words.count - 1] + strlen(prefix), bytes, size,
                      error);
}

static bool call_begin(Call *call, const Device *device, const void *wbin, size_t size,
                       Error *error) {
    if (!scratch_create(call->folder, error)) {
        call->folder[0] = '\0';
        return false;
    }
    for (char *const *word = device->options.command; *word; word++)
        add(call, NULL, "%s", *word);
    return add_file(call, NULL, "", "kernel.wbin", wbin, size, error);
}

// `bad_input` is what the exit status 1 stands for.
static Ending call_run(Call *call, const Device *device, Ending bad_input, Error *error) {
    Finished *finished = &call->finished;
    size_t limit = call->image_size / WORD * MAX_WORD_TEXT + MAX_OTHER_TEXT;
    if (!(call->out_of_memory ? FAIL_NO_MEMORY(error)
                              : process_run(call->words.items, limit, finished, error)))
        return ENDING_BROKEN;
    if (finished->status == 0)
        return ENDING_FINISHED;
    size_t length = strlen(finished->messages);
    while (length && isspace((unsigned char)finished->messages[length - 1]))
        length--;
    char text[STATUS_TEXT_SIZE];
    error_set(error, STATUS_BAD_INPUT, "the command %s%s%.*s",
              process_status_text(finished->status, text), length ? ": " : "", (int)length,
              finished->messages);
    int status = WIFEXITED(finished->status) ? WEXITSTATUS(finished->status) : -1;
    if (status == STATUS_UNAVAILABLE)
        return ENDING_UNSUPPORTED;
    switch (device->info.reports_errors ? status : -1) {
    case STATUS_BAD_INPUT: return bad_input;
    case STATUS_USAGE: return ENDING_LAUNCH_REFUSED;
    case STATUS_LIMIT: return ENDING_LIMIT;
    default: return ENDING_BROKEN;
    }
}

static void call_end(Call *call) {
    if (call->folder[0])
        scratch_remove(call->folder);
    for (size_t i = 0; i < call->words.count; i++)
        free(call->words.items[i]);
    free(call->words.items);
    free(call->image);
    free(call->finished.output.items);
}

// The address of a buffer that follows memory up to `end`.
static size_t address_after(size_t end) {
    return roundup(end, GAP) + GAP;
}

static bool pack(Call *call, const DeviceLaunch *launch, uint32_t *registers, Error *error) {
    size_t end = launch->flat.size;
    for (size_t i = 0; i < launch->buffer_count; i++)
        end = address_after(end) + launch->buffers[i].size;
    call->image_size = launch->buffer_count ? address_after(end) : roundup(end, WORD);
    if (call->image_size > UINT32_MAX)
        return FAIL(error, STATUS_USAGE, "the buffers do not fit a flat space of 4 GiB");
    if (!(call->image = calloc(call->image_size + 1, 1)))
        return FAIL_NO_MEMORY(error);
    if ((end = launch->flat.size))
        memcpy(call->image, launch->flat.bytes, end);
    for (size_t i = 0; i < launch->buffer_count; i++) {
        const DeviceBuffer *buffer = &launch->buffers[i];
        registers[buffer->first_register] = address_after(end);
        memcpy(call->image + address_after(end), buffer->bytes, buffer->size);
        end = address_after(end) + buffer->size;
    }
    return true;
}

// Takes the buffers out of the image, which leaves zeros unless the kernel strayed.
static bool unpack(Call *call, const DeviceLaunch *launch, Error *error) {
    size_t end = launch->flat.size;
    if (end)
        memcpy(launch->flat.bytes, call->image, end);
    for (size_t i = 0; i < launch->buffer_count; i++) {
        const DeviceBuffer *buffer = &launch->buffers[i];
        memcpy(buffer->bytes, call->image + address_after(end), buffer->size);
        memset(call->image + address_after(end), 0, buffer->size);
        end = address_after(end) + buffer->size;
    }
    for (size_t at = launch->flat.size; at < call->image_size; at++)
        if (call->image[at])
            return FAIL(error, STATUS_BAD_INPUT,
                        "the command changed byte %zu of its memory, which is in no buffer", at);
    return true;
}

static bool add_launch(Call *call, const DeviceProgram *program, const DeviceLaunch *launch,
                       Error *error) {
    uint32_t registers[MAX_REGISTERS];
    memcpy(registers, launch->registers, sizeof registers);
    if (!pack(call, launch, registers, error))
        return false;
    const uint32_t *grid = launch->grid, *workgroup = program_workgroup(program);
    add(call, "--grid", "%u,%u,%u", grid[0], grid[1], grid[2]);
    add(call, "--workgroup", "%u,%u,%u", workgroup[0], workgroup[1], workgroup[2]);
    add(call, "--wave-width", "%u", program->wave_width);
    add(call, "--device-memory", "%zu", call->image_size);
    if (program->local_bytes)
        add(call, "--local-memory", "%u", program->local_bytes);
    if (launch->max_instructions != DEFAULT_MAX_INSTRUCTIONS)
        add(call, "--max-instructions", "%" PRIu64, launch->max_instructions);
    for (unsigned i = 0; i < MAX_REGISTERS; i++)
        if (registers[i])
            add(call, "--set-reg", "%u:%u", i, registers[i]);
    if (!call->image_size)
        return true;
    add(call, "--dump-u32", "0:%zu", call->image_size / WORD);
    return add_file(call, "--arg", "0:", "memory.bin", call->image, call->image_size, error);
}

static bool read_dump(Call *call, Error *error) {
    static const char blanks[] = " \t\r\n";
    const char *at = call->finished.output.items, *end = at + call->finished.output.count;
    size_t count = 0, wanted = call->image_size / WORD;
    for (; (at += strspn(at, blanks)) < end; count++) {
        char *after;
        unsigned long long value = strtoull(at, &after, 10);
        if (!isdigit((unsigned char)*at) || value > UINT32_MAX || !strchr(blanks, *after))
            return FAIL(error, STATUS_BAD_INPUT, "the command printed '%.*s' in place of word %zu",
                        (int)MIN(strcspn(at, "\r\n"), 60), at, count);
        if (count < wanted)
            memcpy(call->image + count * WORD, &value, WORD);
        at = after;
    }
    return count == wanted ||
           FAIL(error, STATUS_BAD_INPUT, "the command printed %zu words, not %zu", count, wanted);
}

static Ending run_command(Device *device, const DeviceProgram *program, const DeviceLaunch *launch,
                          Error *error) {
    Kernel copy;
    Module bare = program_bare_module(program, &copy);
    char *wbin;
    size_t size;
    if (!wbin_write(&bare, &wbin, &size, error))
        return ENDING_BROKEN;
    Call call = {0};
    Ending ending = ENDING_BROKEN;
    if (call_begin(&call, device, wbin, size, error) && add_launch(&call, program, launch, error))
        ending = call_run(&call, device, ENDING_FAULT, error);
    if (ending == ENDING_FINISHED && !(read_dump(&call, error) && unpack(&call, launch, error)))
        ending = ENDING_BROKEN;
    call_end(&call);
    free(wbin);
    return ending;
}

static Ending load_by_command(Device *device, const void *wbin, size_t size, Error *error) {
    Call call = {0};
    Ending ending = call_begin(&call, device, wbin, size, error)
                        ? call_run(&call, device, ENDING_MODULE_REFUSED, error)
                        : ENDING_BROKEN;
    call_end(&call);
    return ending;
}

const DeviceKind command_device = {
    .name = "command", .open = open_command, .run = run_command, .load = load_by_command};
