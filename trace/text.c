#include "trace/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "decode/disassemble.h"
#include "trace/value_text.h"

enum { CACHED_INSTRUCTIONS = 2048, MAX_SOURCE_NAME = 255, LINE_SIZE = 1024 };

// The part of a trace line that depends on the instruction alone.
typedef struct {
    uint32_t pc, length; // the length is 0 in an unused entry
    char text[INSTRUCTION_TEXT_SIZE + 32];
} CachedInstruction;

typedef struct {
    Observer observer;
    const Kernel *kernel;
    FILE *trace, *registers;
    unsigned mask_digits;
    const char *source_name; // without its folders
    size_t source_name_length;
    CachedInstruction cache[CACHED_INSTRUCTIONS];
} TextObserver;

#define PUT_LITERAL(to, literal) ((char *)mempcpy(to, literal, sizeof(literal) - 1))

static bool write_line(FILE *stream, char *line, char *end, const char *what, Error *error) {
    *end++ = '\n';
    size_t length = end - line;
    return fwrite_unlocked(line, 1, length, stream) == length ||
           FAIL(error, STATUS_USAGE, "cannot write the %s: %s", what, strerror(errno));
}

static char *put_wave(char *to, const Wave *wave) {
    to = PUT_LITERAL(to, "wg(");
    for (int axis = 0; axis < 3; axis++) {
        to = put_decimal(to, wave->workgroup[axis]);
        *to++ = axis < 2 ? ',' : ')';
    }
    return PUT_LITERAL(put_decimal(PUT_LITERAL(to, " wave["), wave->index), "] ");
}

static char *put_instruction(char *to, TextObserver *self, const Instruction *instruction) {
    CachedInstruction *entry = &self->cache[instruction->pc / 4 % CACHED_INSTRUCTIONS];
    if (!entry->length || entry->pc != instruction->pc) {
        char text[INSTRUCTION_TEXT_SIZE];
        format_instruction(self->kernel, instruction, text);
        entry->pc = instruction->pc;
        entry->length = snprintf(entry->text, sizeof entry->text, "pc=0x%04" PRIx32 ": %-32s",
                                 instruction->pc, text);
    }
    return mempcpy(to, entry->text, entry->length);
}

static bool trace_instruction(void *context, const Wave *wave, const Instruction *instruction,
                              Error *error) {
    TextObserver *self = context;
    char line[LINE_SIZE], *end = put_instruction(put_wave(line, wave), self, instruction);
    end = put_hex(PUT_LITERAL(end, " ; active=0x"), wave->active, self->mask_digits);
    if (self->source_name && instruction->line) {
        end = mempcpy(PUT_LITERAL(end, " "), self->source_name, self->source_name_length);
        end = put_decimal(PUT_LITERAL(end, ":"), instruction->line);
    }
    return write_line(self->trace, line, end, "trace", error);
}

static char *put_lanes(char *to, const Wave *wave, unsigned number) {
    char *start = to;
    uint32_t first = wave_register(wave, number, 0), differences = 0;
    for (unsigned lane = 0; lane < wave->lanes; lane++) {
        uint32_t value = wave_register(wave, number, lane);
        differences |= value ^ first;
        to = put_hex(PUT_LITERAL(to, " 0x"), value, 8);
    }
    return differences ? to : PUT_LITERAL(start + sizeof " 0x00000000" - 1, " in all lanes");
}

static bool dump_registers(void *context, const Wave *wave, Error *error) {
    TextObserver *self = context;
    char line[LINE_SIZE], *name = put_wave(line, wave);
    bool ok = true;
    for (unsigned number = 0; ok && number < self->kernel->registers; number++) {
        char *end = PUT_LITERAL(put_decimal(PUT_LITERAL(name, "r"), number), ":");
        ok = write_line(self->registers, line, put_lanes(end, wave, number), "registers", error);
    }
    for (unsigned number = 0; ok && number < PREDICATE_COUNT; number++) {
        char *end = PUT_LITERAL(put_decimal(PUT_LITERAL(name, "p"), number), ": 0x");
        end = put_hex(end, wave_predicate(wave, number), self->mask_digits);
        ok = write_line(self->registers, line, end, "registers", error);
    }
    return ok;
}

Observer *text_observer_create(const Launch *launch, FILE *trace, FILE *registers) {
    TextObserver *self = calloc(1, sizeof *self);
    if (!self)
        return NULL;
    self->observer = (Observer){.context = self,
                                .instruction = trace ? trace_instruction : NULL,
                                .wave_finished = registers ? dump_registers : NULL};
    self->kernel = launch->kernel;
    self->trace = trace;
    self->registers = registers;
    self->mask_digits = (launch->wave_width ? launch->wave_width : DEFAULT_WAVE_WIDTH) / 4;
    if (launch->module->source_name) {
        self->source_name = basename(launch->module->source_name);
        self->source_name_length = strnlen(self->source_name, MAX_SOURCE_NAME);
    }
    return &self->observer;
}
