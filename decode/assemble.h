// Assembly text to a verified module.
#ifndef DECODE_ASSEMBLE_H
#define DECODE_ASSEMBLE_H

#include "decode/module.h"
#include "support/diagnostic.h"

// `name` is what messages and the module's lines call the text, which need not end in NUL.
bool assemble(const char *name, const char *text, size_t size, Module *module, Error *error);

enum { MAX_WARNINGS = 20 };

typedef struct {
    bool keep_lines; // those that .source and .line give are kept regardless
    // Optional: gets the first MAX_WARNINGS of a text that has no error, as whole messages.
    void (*warn)(void *context, const char *message);
    void *context;
} AssemblyOptions;

bool assemble_with(Source source, const AssemblyOptions *options, Module *module, Error *error);

// module_load, with these options for a file of text.
bool module_load_with(const char *path, const AssemblyOptions *options, Module *module,
                      Error *error);

#endif
