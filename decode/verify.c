#include "decode/verify.h"

#include <stdlib.h>
#include <string.h>

#include "decode/flow.h"

#define REFUSE(error, ...) FAIL(error, STATUS_BAD_INPUT, __VA_ARGS__)

uint32_t kernel_registers_used(const Kernel *kernel) {
    uint32_t used = 0;
    for (size_t i = 0; i < kernel->parameters.count; i++)
        used += parameter_registers(kernel, &kernel->parameters.items[i]);
    for (size_t at = 0; at < kernel->code.count; at++) {
        const Instruction *instruction = &kernel->code.items[at];
        for (unsigned i = 0; i < MAX_OPERANDS; i++) {
            unsigned count = operand_registers(instruction, i);
            if (count && instruction->operands[i] + count > used)
                used = instruction->operands[i] + count;
        }
    }
    return used;
}

bool name_is_printable(const char *name) {
    for (; *name; name++)
        if ((unsigned char)*name < ' ' || *name == 0x7f)
            return false;
    return true;
}

static bool check_name(const char *name, Error *error) {
    size_t length = strlen(name);
    if (length == 0 || length > MAX_NAME_BYTES)
        return REFUSE(error, "a name has 1 to %d bytes", MAX_NAME_BYTES);
    return name_is_printable(name) || REFUSE(error, "a name cannot hold a control character");
}

static bool check_registers(const Kernel *kernel, uint32_t first, unsigned count, Error *error) {
    uint32_t last = first + count - 1;
    if (last < kernel->registers)
        return true;
    if (last >= MAX_REGISTERS)
        return REFUSE(error, "this needs r%u, and the last register is r%d", last,
                      MAX_REGISTERS - 1);
    return REFUSE(error, "r%u is beyond the kernel's .registers %u; it needs %u", last,
                  kernel->registers, kernel_registers_used(kernel));
}

static bool check_workgroup(const uint32_t size[3], Error *error) {
    if ((size[0] | size[1] | size[2]) == 0)
        return true;
    uint64_t threads = 1;
    for (unsigned i = 0; i < 3; i++)
        threads *= size[i] <= MAX_WORKGROUP_THREADS ? size[i] : 0;
    return (threads >= 1 && threads <= MAX_WORKGROUP_THREADS) ||
           REFUSE(error, "a workgroup has 1 to %d threads, not %u x %u x %u", MAX_WORKGROUP_THREADS,
                  size[0], size[1], size[2]);
}

static bool check_resources(const Kernel *kernel, Site *site, Error *error) {
    site->part = SITE_REGISTERS;
    if (kernel->registers > MAX_REGISTERS)
        return REFUSE(error, "a thread has at most %d registers, not %u", MAX_REGISTERS,
                      kernel->registers);
    site->part = SITE_LOCAL_MEMORY;
    if (kernel->local_bytes > MAX_LOCAL_BYTES)
        return REFUSE(error, "a workgroup has at most %d bytes of local memory, not %u",
                      MAX_LOCAL_BYTES, kernel->local_bytes);
    site->part = SITE_WORKGROUP;
    return check_workgroup(kernel->workgroup, error);
}

// Running out of registers bounds the search for a repeated name.
static bool check_parameters(const Kernel *kernel, Site *site, Error *error) {
    site->part = SITE_PARAMETER;
    uint32_t first = 0;
    for (site->index = 0; site->index < kernel->parameters.count; site->index++) {
        const Parameter *parameter = &kernel->parameters.items[site->index];
        unsigned count = parameter_registers(kernel, parameter);
        if (!check_name(parameter->name, error) || !check_registers(kernel, first, count, error))
            return false;
        first += count;
        for (const Parameter *other = kernel->parameters.items; other < parameter; other++)
            if (strcmp(other->name, parameter->name) == 0)
                return REFUSE(error, "there is already a parameter '%.100s'", parameter->name);
    }
    return true;
}

static bool check_predicate(uint32_t number, Error *error) {
    return number < PREDICATE_COUNT ||
           REFUSE(error, "there is no p%u: the predicates are p0 to p%d", number,
                  PREDICATE_COUNT - 1);
}

static bool check_operand(const Kernel *kernel, const Instruction *instruction, unsigned index,
                          Error *error) {
    const OpInfo *info = &isa_ops[instruction->op];
    uint32_t value = instruction->operands[index];
    unsigned registers = operand_registers(instruction, index);
    if (registers)
        return check_registers(kernel, value, registers, error);
    switch (info->operands[index].kind) {
    case OPERAND_PREDICATE_WRITE: return check_predicate(value, error);
    case OPERAND_PREDICATE_READ:
        return (info->form == FORM_LEAVE && value == PREDICATE_TRUE) ||
               check_predicate(value & ~PREDICATE_NOT, error);
    case OPERAND_SPECIAL:
        return value < SR_COUNT || REFUSE(error, "there is no special register %u", value);
    case OPERAND_TARGET:
        return value <= kernel->code.count ||
               REFUSE(error, "the target of this call is not an instruction of its kernel; if the "
                             "original assembler wrote it, reassemble the source");
    default: return true;
    }
}

static bool check_instructions(const Kernel *kernel, Site *site, Error *error) {
    for (site->index = 0; site->index < kernel->code.count; site->index++) {
        const Instruction *instruction = &kernel->code.items[site->index];
        const OpInfo *info = &isa_ops[instruction->op];
        site->part = SITE_GUARD;
        if (instruction->guard != PREDICATE_TRUE &&
            (info->form == FORM_IF || info->form == FORM_STRUCTURE))
            return REFUSE(error, "%s cannot have a guard", info->mnemonic);
        site->part = SITE_OPERAND;
        for (site->operand = 0; site->operand < MAX_OPERANDS; site->operand++)
            if (!check_operand(kernel, instruction, site->operand, error))
                return false;
    }
    return true;
}

typedef struct {
    const char *name;
    size_t kernel;
} KernelName;

static int compare_names(const void *left, const void *right) {
    const KernelName *a = left, *b = right;
    int order = strcmp(a->name, b->name);
    return order ? order : (a->kernel > b->kernel) - (a->kernel < b->kernel);
}

static bool check_kernel_names(const Module *module, Site *site, Error *error) {
    size_t count = module->kernels.count;
    if (count == 0 || !module->kernels.items[0].name)
        return true;
    KernelName *names = calloc(count, sizeof *names);
    if (!names)
        return FAIL_NO_MEMORY(error);
    for (size_t k = 0; k < count; k++)
        names[k] = (KernelName){module->kernels.items[k].name, k};
    qsort(names, count, sizeof *names, compare_names);
    bool ok = true;
    for (size_t k = 0; ok && k < count; k++) {
        *site = (Site){.kernel = names[k].kernel, .part = SITE_NAME};
        ok = check_name(names[k].name, error);
        if (ok && k > 0 && strcmp(names[k - 1].name, names[k].name) == 0)
            ok = REFUSE(error, "there is already a kernel '%.100s'", names[k].name);
    }
    free(names);
    return ok;
}

bool verify_module(Module *module, Site *site, Error *error) {
    if (!check_kernel_names(module, site, error))
        return false;
    for (size_t k = 0; k < module->kernels.count; k++) {
        Kernel *kernel = &module->kernels.items[k];
        *site = (Site){.kernel = k};
        if (!check_resources(kernel, site, error) || !check_parameters(kernel, site, error) ||
            !check_instructions(kernel, site, error) || !verify_flow(kernel, site, error))
            return false;
    }
    return true;
}
