// Ways for the decoder's tests to make and refuse modules.
#ifndef TESTS_DECODE_MODULES_H
#define TESTS_DECODE_MODULES_H

#include <stdio.h>
#include <string.h>

#include "decode/assemble.h"
#include "decode/wbin.h"
#include "tests/suite.h"

#define KERNEL(body) ".kernel k\n" body "\n.end\n"

// Without lines, as plain wave-asm does it.
static inline bool try_assemble(const char *text, Module *module, Error *error) {
    return assemble_with((Source){"t.wave", text, strlen(text)}, &(AssemblyOptions){0}, module,
                         error);
}

static inline Module must_assemble(const char *text) {
    Module module;
    Error error = {0};
    ck_assert_msg(try_assemble(text, &module, &error), "%s", error.message);
    return module;
}

// `expected` is how the message goes on after the file's name.
static inline void must_refuse(const char *text, const char *expected) {
    Module module;
    Error error;
    ck_assert_msg(!try_assemble(text, &module, &error), "accepted: %.500s", text);
    ck_assert_int_eq(error.status, STATUS_BAD_INPUT);
    ck_assert_msg(strncmp(error.message + strlen("t.wave:"), expected, strlen(expected)) == 0,
                  "wanted %s\ngot %s", expected, error.message);
}

typedef struct {
    char *bytes;
    size_t size;
} Binary;

static inline Binary binary_of(const char *text) {
    Module module = must_assemble(text);
    Binary binary;
    Error error = {0};
    ck_assert_msg(wbin_write(&module, &binary.bytes, &binary.size, &error), "%s", error.message);
    module_free(&module);
    return binary;
}

#endif
