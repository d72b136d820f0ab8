// The model's collectives.
#include <stdlib.h>

#include "tests/emu/model_lane.h"
#include "tests/emu/model_state.h"

// A wave's operands, read before any lane writes. A predicate is 0 or 1.
typedef struct {
    unsigned width;
    bool active[MAX_WAVE_WIDTH];
    uint32_t a[MAX_WAVE_WIDTH], b[MAX_WAVE_WIDTH];
} Lanes;

static uint32_t from_lane(const Lanes *lanes, int64_t lane) {
    return lane >= 0 && lane < lanes->width && lanes->active[lane] ? lanes->a[lane] : 0;
}

static uint32_t fold(const Lanes *lanes, unsigned end, Op op, uint32_t value) {
    for (unsigned lane = 0; lane < end; lane++)
        if (lanes->active[lane])
            value = model_binary(op, value, lanes->a[lane]);
    return value;
}

// Addition commutes, so every lane of the butterfly ends with the sum of this tree.
static uint32_t tree_sum(const Lanes *lanes, unsigned first, unsigned count) {
    if (count == 1)
        return lanes->active[first] ? lanes->a[first] : 0x80000000;
    return model_binary(OP_fadd, tree_sum(lanes, first, count / 2),
                        tree_sum(lanes, first + count / 2, count / 2));
}

static uint32_t ballot(const Lanes *lanes, unsigned first) {
    uint32_t bits = 0;
    for (unsigned bit = 0; bit < 32; bit++)
        bits |= from_lane(lanes, first + bit) << bit;
    return bits;
}

static bool differs_by_lane(Op op) {
    Form form = isa_ops[op].form;
    return form == FORM_SCAN || (form == FORM_SHUFFLE && op != OP_wave_broadcast);
}

// Unless the result differs by lane, `lane` is the lowest active one.
static uint32_t result_for(Op op, const Lanes *lanes, unsigned lane) {
    int64_t b = lanes->b[lane];
    unsigned all = lanes->width;
    switch (op) {
    case OP_wave_shuffle:
    case OP_wave_broadcast: return from_lane(lanes, b);
    case OP_wave_shuffle_up: return from_lane(lanes, lane - b);
    case OP_wave_shuffle_down: return from_lane(lanes, lane + b);
    case OP_wave_shuffle_xor: return from_lane(lanes, lane ^ b);
    case OP_wave_ballot: return ballot(lanes, 0);
    case OP_wave_ballot_hi: return ballot(lanes, 32);
    case OP_wave_prefix_sum: return fold(lanes, lane, OP_iadd, 0);
    case OP_wave_reduce_add: return fold(lanes, all, OP_iadd, 0);
    case OP_wave_reduce_min: return fold(lanes, all, OP_umin, UINT32_MAX);
    case OP_wave_reduce_max: return fold(lanes, all, OP_umax, 0);
    case OP_wave_all:
    case OP_wave_reduce_and: return fold(lanes, all, OP_and, UINT32_MAX);
    case OP_wave_any:
    case OP_wave_reduce_or: return fold(lanes, all, OP_or, 0);
    case OP_wave_reduce_xor: return fold(lanes, all, OP_xor, 0);
    case OP_wave_reduce_imin: return fold(lanes, all, OP_imin, INT32_MAX);
    case OP_wave_reduce_imax: return fold(lanes, all, OP_imax, 0x80000000);
    case OP_wave_reduce_fmin: return fold(lanes, all, OP_fmin, 0x7FFFFFFF);
    case OP_wave_reduce_fmax: return fold(lanes, all, OP_fmax, 0x7FFFFFFF);
    case OP_wave_reduce_fadd: return tree_sum(lanes, 0, all);
    default: abort();
    }
}

static void run_wave(Model *model, const Instruction *instruction, const Threads *executing,
                     unsigned first) {
    const OpInfo *info = &isa_ops[instruction->op];
    const uint32_t *operands = instruction->operands;
    Thread *threads = &model->threads[first];
    Lanes lanes = {.width = model->launch.wave_width};
    for (unsigned lane = 0; lane < lanes.width && first + lane < model->thread_count; lane++) {
        lanes.active[lane] = executing->has[first + lane];
        lanes.a[lane] = info->operands[1].kind == OPERAND_PREDICATE_READ
                            ? predicate_holds(&threads[lane], operands[1])
                            : threads[lane].registers[operands[1]];
        lanes.b[lane] = info->form == FORM_SHUFFLE ? threads[lane].registers[operands[2]] : 0;
    }
    bool known = false;
    uint32_t result = 0;
    for (unsigned lane = 0; lane < lanes.width; lane++) {
        if (!lanes.active[lane])
            continue;
        if (!known)
            result = result_for(instruction->op, &lanes, lane);
        known = !differs_by_lane(instruction->op);
        if (info->form == FORM_VOTE)
            threads[lane].predicates[operands[0]] = result;
        else
            threads[lane].registers[operands[0]] =
                (uint32_t)model_result(model, info->operands[0].type, result);
    }
}

void model_collective(Model *model, const Instruction *instruction, const Threads *executing) {
    for (unsigned first = 0; first < model->thread_count; first += model->launch.wave_width)
        run_wave(model, instruction, executing, first);
}
