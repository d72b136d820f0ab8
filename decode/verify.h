// The verifier: the rules that a module obeys, whether it came from text or from a .wbin.
#ifndef DECODE_VERIFY_H
#define DECODE_VERIFY_H

#include "decode/module.h"

typedef enum {
    SITE_NAME,
    SITE_REGISTERS,
    SITE_LOCAL_MEMORY,
    SITE_WORKGROUP,
    SITE_PARAMETER,
    SITE_GUARD, // this and the rest are parts of an instruction
    SITE_MNEMONIC,
    SITE_OPERAND,
} SitePart;

// A place in a module. The verifier's messages name none, so that each caller can in its own way.
typedef struct {
    size_t kernel;
    SitePart part;
    size_t index; // of the parameter or the instruction
    unsigned operand;
} Site;

// Also sets each instruction's `reachable`. On STATUS_BAD_INPUT, `site` is what is at fault.
bool verify_module(Module *module, Site *site, Error *error);

// One more than the highest register that the code or a parameter uses.
uint32_t kernel_registers_used(const Kernel *kernel);

// Whether it is free of control characters, as the names of a verified module are.
bool name_is_printable(const char *name);

#endif
