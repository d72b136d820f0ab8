#include "conformance/fuzz/fairness.h"

#include <stdlib.h>
#include <string.h>

#include "conformance/fuzz/format.h"
#include "emu/observer.h"

#define UNFAIR(error, instruction, why)                                                            \
    FAIL(error, STATUS_BAD_INPUT, "line %u %s", (instruction)->line, why)

// Threads may share a byte if all use it in one manner whose order does not matter: by reading, by
// one commuting atomic, or by one instruction that stores one value.
enum { MANNER_SOLITARY, MANNER_READ, MANNER_ATOMIC, MANNER_STORE = MANNER_ATOMIC + OP_COUNT };

typedef struct {
    uint32_t who; // from 1; 0 for nobody
    uint32_t manner;
    bool shared;
} Sharing;

typedef struct {
    Sharing workgroups, threads;  // the threads are those between two barriers
    uint32_t workgroup, barriers; // of the last access; the workgroup counts from 1
    bool open;                    // part of a float that may be any NaN
} Byte;

// A register is open while it holds a NaN that arithmetic gave. Its state is then the float's type
// and which halves, of the register or of an f64, are affected.
enum { OPEN_TYPE = 0x3F, OPEN_LOW = 0x40, OPEN_HIGH = 0x80 };

typedef struct {
    uint8_t open[MAX_REGISTERS];
    unsigned fresh; // the register that the last instruction wrote, if that is of `fresh_type`
    Type fresh_type;
    uint32_t barriers;
} Lane;

typedef struct {
    Launch launch;
    bool portable;
    uint32_t workgroup;
    Lane *lanes;
    Byte *bytes[MAX_REGIONS], *local;
    size_t open_device_bytes;
} Watch;

// One lane about to run one instruction.
typedef struct {
    Watch *watch;
    const Wave *wave;
    unsigned number, thread; // in the wave and in the workgroup
    Lane *lane;
    const Instruction *instruction;
    const OpInfo *info;
} Step;

static uint32_t value_of(const Step *step, unsigned number) {
    return wave_register(step->wave, number, step->number);
}

static bool is_nan(Type type, uint64_t bits) {
    return bits % format_of(type).sign > format_of(type).infinity;
}

// An observer comes before an instruction, so it sees a result only at the next.
static void note_fresh_nans(const Step *step) {
    Lane *lane = step->lane;
    Type type = lane->fresh_type;
    if (type == TYPE_NONE)
        return;
    uint64_t bits = value_of(step, lane->fresh);
    if (type == TYPE_F64)
        bits |= (uint64_t)value_of(step, lane->fresh + 1) << 32;
    unsigned halves = (is_nan(type, bits) ? OPEN_LOW : 0) |
                      (is_packed(type) && is_nan(type, bits >> 16) ? OPEN_HIGH : 0);
    if (halves)
        lane->open[lane->fresh] = (uint8_t)(element_type(type) | halves);
    if (halves && type == TYPE_F64)
        lane->open[lane->fresh + 1] = TYPE_F64 | OPEN_HIGH;
    lane->fresh_type = TYPE_NONE;
}

static bool reads_as_float(const Step *step, unsigned index, const uint8_t *open) {
    Type type = step->info->operands[index].type;
    if (!is_float_arithmetic(step->instruction->op) && step->info->form != FORM_SIGN)
        return false;
    if (type == TYPE_F64)
        return open[0] == (TYPE_F64 | OPEN_LOW) && open[1] == (TYPE_F64 | OPEN_HIGH);
    return (open[0] & OPEN_TYPE) == element_type(type);
}

static bool takes_high_half(const Step *step, unsigned index, uint8_t open) {
    return step->instruction->op == OP_shr && index == 1 &&
           isa_types[open & OPEN_TYPE].bytes == 2 &&
           value_of(step, step->instruction->operands[2]) == 16;
}

static bool follow_nans(const Step *step, Error *error) {
    const Instruction *instruction = step->instruction;
    OperandKind first = step->info->operands[0].kind;
    bool writes = first == OPERAND_WRITE || first == OPERAND_OLD_VALUE;
    uint8_t passed = 0;
    for (unsigned i = writes; i < MAX_OPERANDS; i++) {
        for (unsigned word = 0; word < operand_registers(instruction, i); word++) {
            const uint8_t *open = &step->lane->open[instruction->operands[i]];
            if (!open[word])
                continue;
            if (takes_high_half(step, i, *open))
                passed = *open & OPEN_HIGH ? (*open & OPEN_TYPE) | OPEN_LOW : 0;
            else if (!reads_as_float(step, i, open))
                return UNFAIR(error, instruction, "uses the bits of a NaN");
            else if (step->info->form == FORM_SIGN)
                passed = *open;
        }
    }
    if (writes)
        memset(&step->lane->open[instruction->operands[0]], passed,
               operand_registers(instruction, 0));
    Type type = step->info->operands[0].type;
    step->lane->fresh = instruction->operands[0];
    if (is_float_arithmetic(instruction->op) && isa_types[type].is_float)
        step->lane->fresh_type = type;
    return true;
}

static bool shares_safely(Sharing *sharing, uint32_t who, uint32_t manner) {
    sharing->shared |= sharing->who && sharing->who != who;
    sharing->manner = sharing->who && sharing->manner != manner ? MANNER_SOLITARY : manner;
    sharing->who = who;
    return !sharing->shared || sharing->manner != MANNER_SOLITARY;
}

static uint32_t manner_of(const Step *step, bool stores, unsigned byte) {
    const Instruction *instruction = step->instruction;
    Form form = step->info->form;
    if (form == FORM_FRAGMENT_STORE)
        return MANNER_SOLITARY;
    if (stores) {
        uint8_t value =
            (uint8_t)(value_of(step, instruction->operands[1] + byte / 4) >> byte % 4 * 8);
        return MANNER_STORE + (instruction->pc << 8 | value);
    }
    if (step->info->op_class != CLASS_ATOMIC)
        return MANNER_READ;
    if (!step->watch->portable)
        return MANNER_ATOMIC;
    bool order_shows = instruction->operands[0] != 0 || step->info->operands[0].type == TYPE_F32 ||
                       form == FORM_LOCAL_CAS || form == FORM_DEVICE_CAS ||
                       instruction->op == OP_atomic_exchange ||
                       instruction->op == OP_local_atomic_exchange;
    return order_shows ? MANNER_SOLITARY : MANNER_ATOMIC + instruction->op;
}

// Sums and fragments leave open floats in memory, which may be taken only as whole words.
static bool follow_stored_nans(const Step *step, Byte *byte, Operand place, bool stores) {
    bool as_float = place.type == TYPE_F32, was_open = byte->open;
    bool loads = !stores && step->info->op_class == CLASS_MEMORY;
    unsigned size = isa_types[place.type].bytes;
    if (was_open && !(as_float || (stores && size >= 4) || (loads && size == 4)))
        return false;
    if (was_open && operand_registers(step->instruction, 0) && !stores)
        step->lane->fresh_type = TYPE_F32;
    if (!loads)
        byte->open = as_float;
    if (place.kind == OPERAND_DEVICE_ADDRESS)
        step->watch->open_device_bytes += (size_t)byte->open - was_open;
    return true;
}

static bool touch(const Step *step, unsigned index, uint64_t address, Error *error) {
    Watch *watch = step->watch;
    Operand place = step->info->operands[index];
    bool is_local = place.kind == OPERAND_LOCAL_ADDRESS, stores = index == 0;
    Byte *bytes = watch->local;
    if (!is_local) {
        size_t region = watch->launch.region_count - 1;
        while (watch->launch.regions[region].address > address)
            region--;
        bytes = watch->bytes[region];
        address -= watch->launch.regions[region].address;
    }
    for (unsigned i = 0; i < isa_types[place.type].bytes; i++) {
        Byte *byte = &bytes[address + i];
        if (is_local && byte->workgroup != watch->workgroup) {
            if (watch->portable && !stores)
                return UNFAIR(error, step->instruction, "reads local memory that nothing wrote");
            *byte = (Byte){0};
        }
        if (byte->workgroup != watch->workgroup || byte->barriers != step->lane->barriers)
            byte->threads = (Sharing){0};
        byte->workgroup = watch->workgroup;
        byte->barriers = step->lane->barriers;
        uint32_t manner = manner_of(step, stores, i);
        if (!shares_safely(&byte->threads, step->thread + 1, manner) ||
            !shares_safely(&byte->workgroups, watch->workgroup, manner))
            return UNFAIR(error, step->instruction, "depends on the order of threads");
        if (watch->portable && !follow_stored_nans(step, byte, place, stores))
            return UNFAIR(error, step->instruction, "uses the bits of a NaN");
    }
    return true;
}

static bool follow_memory(const Step *step, Error *error) {
    const uint32_t *operands = step->instruction->operands;
    OperandKind first = step->info->operands[0].kind;
    unsigned index = first != OPERAND_LOCAL_ADDRESS && first != OPERAND_DEVICE_ADDRESS;
    uint64_t address = value_of(step, operands[index]);
    if (step->instruction->wide_address)
        address |= (uint64_t)value_of(step, operands[index] + 1) << 32;
    if (step->info->form != FORM_FRAGMENT_LOAD && step->info->form != FORM_FRAGMENT_STORE)
        return touch(step, index, address, error);
    uint32_t stride = value_of(step, operands[index + 1]);
    for (uint32_t i = 0; i < FRAGMENT_SIDE * FRAGMENT_SIDE; i++)
        if (!touch(step, index,
                   (uint32_t)address + i / FRAGMENT_SIDE * stride + i % FRAGMENT_SIDE * 4, error))
            return false;
    return true;
}

static bool watch_instruction(void *context, const Wave *wave, const Instruction *instruction,
                              Error *error) {
    Watch *watch = context;
    uint8_t guard = instruction->guard;
    uint64_t holds =
        guard & PREDICATE_TRUE ? ~0ULL : wave_predicate(wave, guard & PREDICATE_NUMBER);
    uint64_t executing = wave->active & (guard & PREDICATE_NOT ? ~holds : holds);
    const OpInfo *info = &isa_ops[instruction->op];
    bool accesses = info->op_class == CLASS_MEMORY || info->op_class == CLASS_ATOMIC;
    for (unsigned number = 0; number < wave->lanes; number++) {
        unsigned thread = wave->index * watch->launch.wave_width + number;
        Step step = {watch, wave, number, thread, &watch->lanes[thread], instruction, info};
        note_fresh_nans(&step);
        if (!(executing >> number & 1))
            continue;
        step.lane->barriers += instruction->op == OP_barrier;
        if ((watch->portable && !follow_nans(&step, error)) ||
            (accesses && !follow_memory(&step, error)))
            return false;
    }
    return true;
}

static bool finish_wave(void *context, const Wave *wave, Error *error) {
    (void)error;
    Watch *watch = context;
    size_t first = (size_t)wave->index * watch->launch.wave_width;
    memset(&watch->lanes[first], 0, wave->lanes * sizeof(Lane));
    watch->workgroup += wave->index == 0;
    return true;
}

static bool run_copy(const Scene *scene, const Module *module, Watch *watch, Error *error) {
    Scene copy;
    if (!scene_copy(scene, &copy, error))
        return false;
    Observer observer = {watch, watch_instruction, finish_wave};
    Launch launch = scene_launch(&copy, module);
    launch.threads = 1;
    launch.observer = watch ? &observer : NULL;
    bool ok = emu_run(&launch, error);
    scene_free(&copy);
    return ok;
}

static bool run_watched(const Scene *scene, const Module *module, bool portable, Error *error) {
    Watch watch = {.launch = scene_launch(scene, module), .portable = portable, .workgroup = 1};
    watch.lanes = calloc(MAX_WORKGROUP_THREADS, sizeof(Lane));
    watch.local = calloc(watch.launch.kernel->local_bytes ?: scene->local_bytes, sizeof(Byte));
    bool ok = watch.lanes && watch.local;
    for (size_t i = 0; i < watch.launch.region_count; i++)
        ok &= (watch.bytes[i] = calloc(scene->regions[i].size, sizeof(Byte))) != NULL;
    ok = (ok || FAIL_NO_MEMORY(error)) && run_copy(scene, module, &watch, error) &&
         (watch.open_device_bytes == 0 ||
          FAIL(error, STATUS_BAD_INPUT, "it leaves the bits of a NaN in memory"));
    for (size_t i = 0; i < MAX_REGIONS; i++)
        free(watch.bytes[i]);
    free(watch.local);
    free(watch.lanes);
    return ok;
}

bool check_fairness(const Scene *scene, bool portable, Error *error) {
    Module module;
    if (!scene_assemble(scene, &module, error))
        return false;
    // The plain run finds faults and endless loops quickly, so the watched one can trust addresses.
    bool ok = run_copy(scene, &module, NULL, error) && run_watched(scene, &module, portable, error);
    module_free(&module);
    return ok;
}
