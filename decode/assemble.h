// Assembly text to a verified module.
#ifndef DECODE_ASSEMBLE_H
#define DECODE_ASSEMBLE_H

#include "decode/module.h"

// `name` is what messages and the module's lines call the text, which need not end in NUL.
bool assemble(const char *name, const char *text, size_t size, Module *module, Error *error);

#endif
