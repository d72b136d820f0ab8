// What a kernel needs of a device, against what the device says that it has.
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "decode/verify.h"
#include "decode/wbin.h"
#include "runtime/device.h"

#define QUERY_NAME(name) #name,
const char *const query_names[QUERY_COUNT] = {DEVICE_CONSTANTS(QUERY_NAME)
                                                  DEVICE_CAPABILITIES(QUERY_NAME)};

static Capabilities instruction_capabilities(const Instruction *instruction) {
    const OpInfo *info = &isa_ops[instruction->op];
    if (instruction->op == OP_atomic_fadd || instruction->op == OP_local_atomic_fadd)
        return CAPABILITY_BIT(QUERY_CAP_ATOMIC_F32);
    if (info->form == FORM_FENCE && instruction->operands[0] >= SCOPE_DEVICE)
        return CAPABILITY_BIT(QUERY_CAP_DEVICE_FENCE);
    for (unsigned i = 0; i < MAX_OPERANDS; i++) {
        if (info->operands[i].kind == OPERAND_FRAGMENT)
            return CAPABILITY_BIT(QUERY_CAP_MMA);
        if (info->operands[i].type == TYPE_F64)
            return CAPABILITY_BIT(QUERY_CAP_F64);
    }
    return 0;
}

Capabilities kernel_capabilities(const Kernel *kernel) {
    Capabilities needs = 0;
    for (size_t i = 0; i < kernel->code.count; i++)
        needs |= instruction_capabilities(&kernel->code.items[i]);
    return needs;
}

static int nesting_change(Op op) {
    return (op == OP_if || op == OP_loop) - (op == OP_endif || op == OP_endloop);
}

static unsigned nesting_depth(const Kernel *kernel) {
    int depth = 0, deepest = 0;
    for (size_t i = 0; i < kernel->code.count; i++) {
        depth += nesting_change(kernel->code.items[i].op);
        deepest = MAX(deepest, depth);
    }
    return deepest;
}

// How deep the calls from each instruction onward go. Each backward pass settles one more level.
static bool measure_call_depth(const Kernel *kernel, unsigned *deepest, Error *error) {
    uint8_t *depths = calloc(kernel->code.count + 1, 1);
    if (!depths)
        return FAIL_NO_MEMORY(error);
    for (bool changed = true; changed;) {
        changed = false;
        int nesting = 0;
        for (size_t i = kernel->code.count; i-- > 0;) {
            const Instruction *instruction = &kernel->code.items[i];
            nesting -= nesting_change(instruction->op);
            bool is_last = (instruction->op == OP_return || instruction->op == OP_halt) &&
                           nesting == 0 && instruction->guard == PREDICATE_TRUE;
            unsigned depth = is_last ? 0 : depths[i + 1];
            if (instruction->op == OP_call && instruction->reachable)
                depth = MAX(depth, MIN(1U + depths[instruction->operands[0]], MAX_CALL_DEPTH));
            changed |= depth != depths[i];
            depths[i] = depth;
        }
    }
    *deepest = depths[0];
    free(depths);
    return true;
}

const uint32_t *program_workgroup(const DeviceProgram *program) {
    static const uint32_t fallback[3] = {32, 1, 1};
    const uint32_t *asked = program->workgroup, *declared = program->kernel->workgroup;
    return asked[0] || asked[1] || asked[2] ? asked : declared[0] ? declared : fallback;
}

Module program_bare_module(const DeviceProgram *program, Kernel *copy) {
    *copy = *program->kernel;
    if (copy->resizable)
        memset(copy->workgroup, 0, sizeof copy->workgroup);
    copy->resizable = copy->wide_buffers = false;
    copy->parameters.count = 0;
    return (Module){.kernels = {copy, 1, 1}, .instruction_count = copy->code.count};
}

static bool within_constants(const DeviceInfo *info, const DeviceProgram *program, Error *error) {
    const Kernel *kernel = program->kernel;
    const uint32_t *size = program_workgroup(program);
    unsigned call_depth;
    if (!measure_call_depth(kernel, &call_depth, error))
        return false;
    // What no target allows is the device's own to refuse.
    const struct {
        Query query;
        double needed, most;
    } needs[] = {
        {QUERY_MAX_REGISTERS, kernel_registers_used(kernel), MAX_REGISTERS},
        {QUERY_MAX_WORKGROUP_SIZE, (double)size[0] * size[1] * size[2], MAX_WORKGROUP_THREADS},
        {QUERY_LOCAL_MEMORY_SIZE, kernel->local_bytes ? kernel->local_bytes : program->local_bytes,
         MAX_LOCAL_BYTES},
        {QUERY_MIN_DIVERGENCE_DEPTH, nesting_depth(kernel), MAX_NESTING},
        {QUERY_MAX_CALL_DEPTH, call_depth, MAX_CALL_DEPTH},
    };
    for (size_t i = 0; i < COUNT_OF(needs); i++) {
        uint64_t has = info->queries[needs[i].query];
        if (needs[i].needed > (double)has && needs[i].needed <= needs[i].most)
            return FAIL(error, STATUS_UNAVAILABLE, "needs %s of %.0f, and the target has %" PRIu64,
                        query_names[needs[i].query], needs[i].needed, has);
    }
    return true;
}

bool device_admits(const DeviceInfo *info, const DeviceProgram *program, Capabilities needs,
                   Error *error) {
    if (!(info->widths & program->wave_width))
        return FAIL(error, STATUS_UNAVAILABLE, "needs a wave width of %" PRIu32,
                    program->wave_width);
    Kernel copy;
    Module bare = program_bare_module(program, &copy);
    if (wbin_version(&bare) > info->wbin_version)
        return FAIL(error, STATUS_UNAVAILABLE, "needs .wbin version %u", wbin_version(&bare));
    needs |= kernel_capabilities(program->kernel);
    for (Query query = QUERY_FIRST_CAPABILITY; query < QUERY_COUNT; query++)
        if (needs & CAPABILITY_BIT(query) && !info->queries[query])
            return FAIL(error, STATUS_UNAVAILABLE, "needs %s", query_names[query]);
    return within_constants(info, program, error);
}
