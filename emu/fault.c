#include "emu/fault.h"

#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>

#include "decode/disassemble.h"

enum { TEXT_SIZE = 768 };
#define END_OF_CODE "the end of the code"

void format_place(const Kernel *kernel, uint32_t origin, char text[PLACE_TEXT_SIZE]) {
    if (origin == kernel->code.count) {
        snprintf(text, PLACE_TEXT_SIZE, END_OF_CODE);
        return;
    }
    const Instruction *instruction = &kernel->code.items[origin];
    int length = snprintf(text, PLACE_TEXT_SIZE, "pc=0x%04" PRIx32, instruction->pc);
    if (instruction->line)
        snprintf(text + length, PLACE_TEXT_SIZE - length, " (line %" PRIu32 ")", instruction->line);
}

// As in "a.wave:7: kernel 'a' faulted at pc=0x0010: halt\n  in workgroup (0,0,0)".
static void format_heading(const Worker *worker, uint32_t origin, const char *verb,
                           char text[TEXT_SIZE]) {
    const Launch *launch = worker->plan->launch;
    const Kernel *kernel = launch->kernel;
    char source[320] = "", place[PLACE_TEXT_SIZE] = END_OF_CODE, code[INSTRUCTION_TEXT_SIZE] = "";
    if (origin < kernel->code.count) {
        const Instruction *instruction = &kernel->code.items[origin];
        format_instruction(kernel, instruction, code);
        snprintf(place, sizeof place, "pc=0x%04" PRIx32, instruction->pc);
        if (instruction->line && launch->module->source_name)
            snprintf(source, sizeof source, "%.300s:%" PRIu32 ": ", launch->module->source_name,
                     instruction->line);
    }
    const uint32_t *id = worker->workgroup_id;
    snprintf(text, TEXT_SIZE,
             "%skernel '%.128s' %s at %s%s%s\n  in workgroup (%" PRIu32 ",%" PRIu32 ",%" PRIu32 ")",
             source, kernel->name ? kernel->name : "(unnamed)", verb, place, *code ? ": " : "",
             code, id[0], id[1], id[2]);
}

Step *fault(Team *team, uint32_t origin, unsigned lane, const char *format, ...) {
    char heading[TEXT_SIZE], reason[TEXT_SIZE];
    format_heading(team->worker, origin, "faulted", heading);
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(reason, sizeof reason, format, arguments);
    va_end(arguments);

    const uint32_t *size = team->worker->plan->geometry.workgroup;
    unsigned thread = team->first_thread + lane;
    error_set(&team->worker->error, STATUS_BAD_INPUT,
              "%s, wave %u, lane %u, thread (%u,%u,%u):\n  %s", heading, thread / team->wave_width,
              thread % team->wave_width, thread % size[0], thread / size[0] % size[1],
              thread / size[0] / size[1], reason);
    return stop_team(team, TEAM_FAILED);
}

static const Region *closest_region(const Worker *worker, uint64_t address) {
    size_t index = nearest_region(worker, address);
    const Region *region = &worker->regions[index];
    uint64_t end = region->address + region->size;
    if (index + 1 < worker->region_count && address > end &&
        region[1].address - address < address - end)
        return region + 1;
    return region;
}

static void explain_device_range(const Worker *worker, uint64_t address, char text[TEXT_SIZE]) {
    const Region *region = closest_region(worker, address);
    if (!region->name) {
        snprintf(text, TEXT_SIZE,
                 "out of bounds: device memory has %" PRIu64 " bytes (--device-memory)",
                 region->size);
        return;
    }
    bool before = address < region->address;
    snprintf(text, TEXT_SIZE,
             "out of bounds: byte %s%" PRIu64 " of buffer '%.128s', which has %" PRIu64
             " bytes at 0x%" PRIx64,
             before ? "-" : "", before ? region->address - address : address - region->address,
             region->name, region->size, region->address);
}

Step *fault_access(const Step *step, Team *team, unsigned lane, uint64_t address) {
    const OpInfo *info = &isa_ops[step->op];
    unsigned size = isa_types[info->operands[0].type].bytes;
    char reason[TEXT_SIZE];
    if (address % size)
        snprintf(reason, sizeof reason, "misaligned: the address must be a multiple of %u", size);
    else if (touches_local(step->op))
        snprintf(reason, sizeof reason,
                 "out of bounds: local memory has %" PRIu32 " bytes (.local_memory)",
                 team->local_bytes);
    else
        explain_device_range(team->worker, address, reason);
    const char *kind = info->op_class == CLASS_ATOMIC ? "atomic"
                       : is_load(step->op)            ? "load"
                                                      : "store";
    return fault(team, step->origin, lane, "the %u-byte %s at %s address 0x%" PRIx64 " is %s", size,
                 kind, touches_local(step->op) ? "local" : "device", address, reason);
}

Step *renew_budget(Step *step, Team *team, uint64_t needed) {
    Worker *worker = team->worker;
    tend_threads(worker);
    if (is_cancelled(worker))
        return stop_team(team, TEAM_FAILED);
    uint64_t limit = worker->plan->launch->max_instructions, grant = needed + POLL_INTERVAL;
    if (limit && grant > limit - worker->granted)
        grant = limit - worker->granted;
    worker->granted += grant;
    team->budget += (int64_t)grant;
    if (team->budget >= (int64_t)needed)
        return step;

    char heading[TEXT_SIZE];
    format_heading(worker, step->origin, "reached the instruction limit", heading);
    error_set(&worker->error, STATUS_LIMIT,
              "%s, after %" PRIu64 " wave instructions\n"
              "  if it is not stuck in a loop, raise --max-instructions (0 is no limit)",
              heading, limit);
    return stop_team(team, TEAM_FAILED);
}
