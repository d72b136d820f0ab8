#include "decode/module.h"

#include <stdlib.h>

#include "decode/encoding.h"

void module_free(Module *module) {
    for (size_t k = 0; k < module->kernels.count; k++) {
        Kernel *kernel = &module->kernels.items[k];
        for (size_t i = 0; i < kernel->parameters.count; i++)
            free(kernel->parameters.items[i].name);
        free(kernel->parameters.items);
        free(kernel->code.items);
        free(kernel->name);
    }
    free(module->kernels.items);
    free(module->source_name);
    *module = (Module){0};
}

bool module_add_kernel(Module *module, Error *error) {
    if (module->kernels.count == MAX_MODULE_KERNELS)
        return FAIL(error, STATUS_BAD_INPUT, "a module holds at most %d kernels",
                    MAX_MODULE_KERNELS);
    return ARRAY_PUSH(&module->kernels, (Kernel){0}) || FAIL_NO_MEMORY(error);
}

bool module_add_instruction(Module *module, Instruction instruction, Error *error) {
    if (module->instruction_count == MAX_MODULE_INSTRUCTIONS)
        return FAIL(error, STATUS_BAD_INPUT, "a module holds at most %d instructions",
                    MAX_MODULE_INSTRUCTIONS);
    Kernel *kernel = &module->kernels.items[module->kernels.count - 1];
    instruction.pc = kernel_pc(kernel, kernel->code.count);
    if (!ARRAY_PUSH(&kernel->code, instruction))
        return FAIL_NO_MEMORY(error);
    module->instruction_count++;
    return true;
}

void module_strip_names(Module *module) {
    for (size_t k = 0; k < module->kernels.count; k++) {
        free(module->kernels.items[k].name);
        module->kernels.items[k].name = NULL;
    }
}

uint32_t kernel_pc(const Kernel *kernel, size_t index) {
    if (index == 0)
        return 0;
    const Instruction *before = &kernel->code.items[index - 1];
    return before->pc + 4 * instruction_words(before->op);
}
