#include <stdlib.h>

#include "decode/assemble.h"
#include "decode/wbin.h"
#include "support/file.h"

bool module_load_with(const char *path, const AssemblyOptions *options, Module *module,
                      Error *error) {
    *module = (Module){0};
    char *bytes;
    size_t size;
    if (!file_read(path, MAX_MODULE_FILE_BYTES, &bytes, &size, error))
        return false;
    bool ok = wbin_resembles(bytes, size)
                  ? wbin_read(path, bytes, size, module, error)
                  : assemble_with((Source){path, bytes, size}, options, module, error);
    free(bytes);
    return ok;
}

bool module_load(const char *path, Module *module, Error *error) {
    return module_load_with(path, &(AssemblyOptions){.keep_lines = true}, module, error);
}
