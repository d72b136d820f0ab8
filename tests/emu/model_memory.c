// The model's memory. It also finds races, so that no test rests on one.
#include <stdlib.h>
#include <string.h>

#include "tests/emu/model_lane.h"
#include "tests/emu/model_state.h"

typedef enum { READ = 1, WRITE = 2, ATOMIC = 4 } Kind;

typedef struct {
    Model *model;
    unsigned thread;
    bool is_local;
    unsigned size;
    bool repeats; // a store of what the thread before stored, to the same place
} Access;

static bool joins_safely(Users *users, unsigned who, Kind kind) {
    users->shared |= users->who && users->who != who + 1;
    users->who = (uint16_t)(who + 1);
    users->kinds |= kind;
    return !users->shared || users->kinds == READ || users->kinds == ATOMIC;
}

static void remember(const Access *access, History *history, Kind kind) {
    Model *model = access->model;
    if (model->choices & OTHER_ORDER) // two halves would seem to race in a store that they share
        return;
    if (history->phase != model->phase)
        history->threads = (Users){0};
    history->phase = model->phase;
    bool safe = joins_safely(&history->threads, access->thread, kind) || access->repeats;
    if (!safe || !(access->is_local || joins_safely(&history->workgroups, model->workgroup, kind)))
        model_stop(model, STATUS_USAGE, "the kernel has a race");
}

// NULL after a fault.
static uint8_t *locate(const Access *access, uint64_t address, Kind kind) {
    Model *model = access->model;
    Region local = {.size = model->launch.local_bytes, .bytes = model->local};
    size_t count = access->is_local ? 1 : model->launch.region_count;
    for (size_t i = 0; i < count && address % access->size == 0; i++) {
        const Region *region = access->is_local ? &local : &model->launch.regions[i];
        uint64_t offset = address - region->address;
        if (address < region->address || offset >= region->size ||
            region->size - offset < access->size)
            continue;
        History *history = access->is_local ? model->local_history : model->histories[i];
        for (unsigned byte = 0; byte < access->size; byte++)
            remember(access, &history[offset + byte], kind);
        return region->bytes + offset;
    }
    model_stop(model, STATUS_BAD_INPUT, "");
    return NULL;
}

static MemoryStats *stats_of(const Access *access) {
    Stats *stats = &access->model->outcome->stats;
    return access->is_local ? &stats->local : &stats->device;
}

static void load(const Access *access, uint64_t address, uint32_t *registers) {
    const uint8_t *bytes = locate(access, address, READ);
    registers[0] = 0;
    if (bytes)
        memcpy(registers, bytes, access->size);
    stats_of(access)->loads++;
    stats_of(access)->load_bytes += access->size;
}

static void store(const Access *access, uint64_t address, const uint32_t *registers) {
    uint8_t *bytes = locate(access, address, WRITE);
    if (bytes)
        memcpy(bytes, registers, access->size);
    stats_of(access)->stores++;
    stats_of(access)->store_bytes += access->size;
}

static uint32_t atomic_result(Op op, uint32_t old, uint32_t value, uint32_t replacement) {
#define EITHER(name) OP_atomic_##name : case OP_local_atomic_##name
    // clang-format off
    switch (op) {
    case EITHER(add): return old + value;
    case EITHER(sub): return old - value;
    case EITHER(min): return model_binary(OP_umin, old, value);
    case EITHER(max): return model_binary(OP_umax, old, value);
    case EITHER(imin): return model_binary(OP_imin, old, value);
    case EITHER(imax): return model_binary(OP_imax, old, value);
    case EITHER(fadd): return model_binary(OP_fadd, old, value);
    case EITHER(and): return old & value;
    case EITHER(or): return old | value;
    case EITHER(xor): return old ^ value;
    case EITHER(exchange): return value;
    case EITHER(cas): return old == value ? replacement : old;
    default: abort();
    }
    // clang-format on
}

static void atomic(const Access *access, uint64_t address, const Instruction *instruction) {
    uint32_t *registers = access->model->threads[access->thread].registers;
    const uint32_t *operands = instruction->operands;
    uint32_t *word = (uint32_t *)locate(access, address, ATOMIC);
    if (!word)
        return;
    uint32_t old = *word;
    *word = (uint32_t)model_result(
        access->model, isa_ops[instruction->op].operands[0].type,
        atomic_result(instruction->op, old, registers[operands[2]], registers[operands[3]]));
    if (operands[0] != 0)
        registers[operands[0]] = old;
}

static void move_fragment(const Access *access, uint32_t address, const Instruction *instruction) {
    Thread *thread = &access->model->threads[access->thread];
    const uint32_t *operands = instruction->operands;
    bool stores = instruction->op == OP_mma_store_c;
    Fragment *loaded = instruction->op == OP_mma_load_a ? thread->a : thread->b;
    uint32_t stride = thread->registers[operands[stores ? 1 : 2]];
    for (unsigned row = 0; row < FRAGMENT_SIDE; row++) {
        for (unsigned column = 0; column < FRAGMENT_SIDE; column++) {
            uint32_t at = address + row * stride + 4 * column;
            if (stores)
                store(access, at, &thread->c[operands[2]][row][column]);
            else
                load(access, at, &loaded[operands[0]][row][column]);
        }
    }
}

static uint64_t address_in(const Thread *thread, const Instruction *instruction, unsigned index) {
    uint64_t address = 0;
    memcpy(&address, &thread->registers[instruction->operands[index]],
           instruction->wide_address ? 8 : 4);
    return address;
}

void model_access(Model *model, const Instruction *instruction, const Threads *executing) {
    const OpInfo *info = &isa_ops[instruction->op];
    bool stores = info->operands[0].kind == OPERAND_LOCAL_ADDRESS ||
                  info->operands[0].kind == OPERAND_DEVICE_ADDRESS;
    Operand place = info->operands[stores ? 0 : 1];
    const Thread *before = NULL;
    for (unsigned turn = 0; turn < model->thread_count; turn++) {
        unsigned i = model->choices & OTHER_ORDER ? model->thread_count - 1 - turn : turn;
        if (!executing->has[i])
            continue;
        Thread *thread = &model->threads[i];
        Access access = {model, i, place.kind == OPERAND_LOCAL_ADDRESS, isa_types[place.type].bytes,
                         false};
        uint64_t address = address_in(thread, instruction, stores ? 0 : 1);
        if (info->op_class == CLASS_ATOMIC) {
            atomic(&access, address, instruction);
        } else if (info->form == FORM_FRAGMENT_LOAD || info->form == FORM_FRAGMENT_STORE) {
            move_fragment(&access, (uint32_t)address, instruction);
        } else if (stores) {
            uint32_t value = instruction->operands[1];
            access.repeats =
                before && address_in(before, instruction, 0) == address &&
                memcmp(&before->registers[value], &thread->registers[value], access.size) == 0;
            store(&access, address, &thread->registers[value]);
        } else {
            load(&access, address, &thread->registers[instruction->operands[0]]);
        }
        before = thread;
    }
}
