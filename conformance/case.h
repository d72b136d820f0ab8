// A conformance case in memory. docs/case-format.md gives the meaning of each field.
// A case owns all that it points to, from malloc.
#ifndef CONFORMANCE_CASE_H
#define CONFORMANCE_CASE_H

#include <stdio.h>

#include "runtime/device.h"

#define CASE_FORMAT_NAME "wave-cases"
enum { CASE_FORMAT_VERSION = 1 };
#define MAX_CASE_FILE_BYTES (UINT64_C(1) << 31)
#define MAX_JSON_INTEGER (UINT64_C(1) << 53)

typedef struct {
    uint8_t *bytes; // NULL when absent
    size_t size;
} Bytes;

// An argument, or a stretch of the flat space.
typedef struct {
    char *name; // may be NULL
    Type type;
    bool is_scalar; // then `data` is its one element
    Bytes data;
    uint8_t *expect, *expect_by_width[WAVE_WIDTH_COUNT]; // each NULL, or data.size bytes
    uint64_t ulps;
    bool scratch;
} Value;

typedef ARRAY(Value) Values;

typedef struct {
    Query query;
    uint64_t min, max;
} QueryBound;

typedef struct {
    char *name, *description;
    ARRAY(char *) sections;
    Capabilities capabilities; // those stated
    uint32_t widths;

    char *assembly; // lines that each end in a line feed; or else `wbin`
    Bytes wbin, assembles_to;
    char *kernel_name;

    uint32_t grid[3], workgroup[3], local_bytes;
    uint64_t max_instructions;
    Values arguments, memory;
    uint32_t registers[MAX_REGISTERS]; // first values of those after the arguments

    char *message;
    ARRAY(QueryBound) queries;
    Ending ending;

    bool emulator_schedule;
    bool wide;   // buffers have 64-bit addresses
    bool hashed; // is saved with content hashes
} Case;

typedef ARRAY(Case) Cases;

// A case with the format's defaults, and no name or kernel.
Case case_default(void);
void case_free(Case *test);
void cases_free(Cases *cases);

bool bytes_copy(Bytes *copy, const void *bytes, size_t size, Error *error);
void value_forget_expectations(Value *value);

// How many registers an argument takes.
static inline unsigned argument_registers(const Case *test, const Value *argument) {
    return argument->is_scalar ? isa_type_registers(argument->type) : 1U + test->wide;
}

// Both append to `cases`, and add nothing if they fail. `name` is for messages.
bool cases_load(const char *path, Cases *cases, Error *error);
bool cases_parse(const char *name, const char *text, size_t size, Cases *cases, Error *error);

// The same cases give the same bytes. The caller of cases_write checks the stream for errors.
bool cases_save(const char *path, const Case *cases, size_t count, Error *error);
bool cases_write(FILE *stream, const Case *cases, size_t count, Error *error);

// Assembles or reads the module, and finds the kernel in it.
bool case_module(const Case *test, Module *module, const Kernel **kernel, Error *error);

// As in "4" or "4.1".
bool is_section_number(const char *text);

extern const char *const ending_names[ENDING_COUNT];

// The place of a wave width in expect_by_width.
static inline unsigned width_index(uint32_t width) {
    return __builtin_ctz(width / MIN_WAVE_WIDTH);
}

#endif
