// The model's control flow and counting, and the instructions that stay within a thread.
#include <stdlib.h>
#include <string.h>

#include "conformance/fuzz/format.h"
#include "tests/emu/apply.h"
#include "tests/emu/model_state.h"

// Where the threads that leave a block early wait.
typedef struct {
    Threads *broken, *continued;
    Threads *returned; // NULL outside a call
} Exits;

static unsigned count_in(const Threads *threads, unsigned first, unsigned count) {
    unsigned total = 0;
    for (unsigned i = first; i < first + count; i++)
        total += threads->has[i];
    return total;
}

static bool any(const Threads *threads) {
    return memchr(threads->has, true, sizeof threads->has);
}

static void move(const Model *model, const Threads *which, Threads *from, Threads *to) {
    for (unsigned i = 0; i < model->thread_count; i++) {
        if (which->has[i]) {
            from->has[i] = false;
            to->has[i] = true;
        }
    }
}

static void join(const Model *model, Threads *all, Threads *others) {
    move(model, others, others, all);
}

static Threads where(const Model *model, const Threads *among, uint32_t predicate) {
    Threads result = {0};
    for (unsigned i = 0; i < model->thread_count; i++)
        result.has[i] = among->has[i] && predicate_holds(&model->threads[i], predicate);
    return result;
}

static unsigned waves_with(const Model *model, const Threads *threads) {
    unsigned waves = 0, width = model->launch.wave_width;
    for (unsigned first = 0; first < model->thread_count; first += width)
        waves += count_in(threads, first, width) > 0;
    return waves;
}

static void count_instruction(Model *model, const Instruction *instruction,
                              const Threads *reaching) {
    unsigned width = model->launch.wave_width;
    for (unsigned first = 0; first < model->thread_count; first += width) {
        uint64_t active = 0;
        for (unsigned lane = 0; lane < width; lane++)
            active |= (uint64_t)reaching->has[first + lane] << lane;
        if (!active)
            continue;
        const Thread *lowest = &model->threads[first + (unsigned)__builtin_ctzll(active)];
        outcome_sight(model->outcome, instruction, first / width, active,
                      lowest->registers[sighted_register(instruction)]);
        model->outcome->stats.by_class[isa_ops[instruction->op].op_class]++;
        model->instructions++;
    }
    if (model->instructions > model->launch.max_instructions)
        model_stop(model, STATUS_USAGE, "the kernel runs too long");
}

static void count_branch(Model *model, const Threads *active, const Threads *taking) {
    unsigned width = model->launch.wave_width;
    for (unsigned first = 0; first < model->thread_count; first += width) {
        unsigned taken = count_in(taking, first, width);
        model->outcome->stats.divergent_branches += taken && taken < count_in(active, first, width);
    }
}

static uint32_t coordinate(uint32_t index, const uint32_t size[3], unsigned axis) {
    for (unsigned i = 0; i < axis; i++)
        index /= size[i];
    return index % size[axis];
}

static uint32_t special(const Model *model, unsigned thread, Special which) {
    const Launch *launch = &model->launch;
    switch (which) {
    case SR_thread_id_x ... SR_thread_id_z:
        return coordinate(thread, launch->workgroup, which - SR_thread_id_x);
    case SR_workgroup_id_x ... SR_workgroup_id_z:
        return coordinate(model->workgroup, launch->grid, which - SR_workgroup_id_x);
    case SR_workgroup_size_x ... SR_workgroup_size_z:
        return launch->workgroup[which - SR_workgroup_size_x];
    case SR_grid_size_x ... SR_grid_size_z: return launch->grid[which - SR_grid_size_x];
    case SR_wave_id: return thread / launch->wave_width;
    case SR_lane_id: return thread % launch->wave_width;
    case SR_wave_width: return launch->wave_width;
    case SR_num_waves: return (model->thread_count - 1) / launch->wave_width + 1;
    case SR_mma_supported: return 1;
    case SR_mma_m ... SR_mma_k: return 4;
    default: abort();
    }
}

static void multiply_fragments(Model *model, Fragment a, Fragment b, Fragment c) {
    for (unsigned row = 0; row < FRAGMENT_SIDE; row++)
        for (unsigned column = 0; column < FRAGMENT_SIDE; column++)
            for (unsigned k = 0; k < FRAGMENT_SIDE; k++)
                c[row][column] = (uint32_t)model_result(
                    model, TYPE_F32,
                    model_binary(OP_fadd, c[row][column],
                                 model_binary(OP_fmul, a[row][k], b[k][column])));
}

static void compute(Model *model, Thread *thread, const Instruction *instruction) {
    const uint32_t *operands = instruction->operands;
    Sources sources = {0};
    for (unsigned i = 0; i < source_count(instruction->op); i++)
        memcpy(&sources.at[i], &thread->registers[operands[i + 1]],
               sizeof(uint32_t) * operand_registers(instruction, i + 1));
    uint64_t result = model_lane(instruction->op, sources);
    if (is_float_arithmetic(instruction->op))
        result = model_result(model, isa_ops[instruction->op].operands[0].type, result);
    if (isa_ops[instruction->op].form == FORM_COMPARE)
        thread->predicates[operands[0]] = result;
    else
        memcpy(&thread->registers[operands[0]], &result,
               sizeof(uint32_t) * operand_registers(instruction, 0));
}

static void step_thread(Model *model, const Instruction *instruction, unsigned index) {
    Thread *thread = &model->threads[index];
    uint32_t *r = thread->registers;
    const uint32_t *operands = instruction->operands;
    switch (instruction->op) {
    case OP_mov: r[operands[0]] = r[operands[1]]; break;
    case OP_mov_imm: r[operands[0]] = operands[1]; break;
    case OP_mov_sr: r[operands[0]] = special(model, index, (Special)operands[1]); break;
    case OP_select:
        r[operands[0]] = r[operands[predicate_holds(thread, operands[1]) ? 2 : 3]];
        break;
    case OP_mma_compute:
        multiply_fragments(model, thread->a[operands[0]], thread->b[operands[1]],
                           thread->c[operands[2]]);
        break;
    case OP_fence_acquire:
    case OP_fence_release:
    case OP_fence_acq_rel:
    case OP_wait:
    case OP_nop: break;
    default: compute(model, thread, instruction);
    }
}

static void run_routine(Model *model, const Instruction *instruction, const Threads *executing) {
    static Sources rows[MAX_WORKGROUP_THREADS];
    static uint64_t results[MAX_WORKGROUP_THREADS];
    for (unsigned i = 0; i < model->thread_count; i++)
        rows[i].at[0] = model->threads[i].registers[instruction->operands[1]];
    unsigned count = ((model->thread_count - 1) / APPLY_WORKGROUP + 1) * APPLY_WORKGROUP;
    apply(&(Application){.op = instruction->op, .rows = rows, .count = count}, VECTORS_BEST,
          results);
    for (unsigned i = 0; i < model->thread_count; i++)
        if (executing->has[i])
            model->threads[i].registers[instruction->operands[0]] =
                (uint32_t)model_result(model, TYPE_F32, results[i]);
}

static void pass_barrier(Model *model, const Threads *executing) {
    if (model->choices & OTHER_ORDER) {
        model_wait_for_half(model);
        return;
    }
    for (unsigned i = 0; i < model->thread_count; i++)
        if (!executing->has[i] && !model->threads[i].halted)
            model_stop(model, STATUS_BAD_INPUT, "");
    model->outcome->stats.barriers += waves_with(model, executing);
    model->phase++;
}

static void halt(Model *model, Threads *active, const Threads *halting) {
    for (unsigned i = 0; i < model->thread_count; i++) {
        model->threads[i].halted |= halting->has[i];
        active->has[i] &= !halting->has[i];
    }
}

static const Instruction *run_block(Model *model, const Instruction *next, Threads *active,
                                    Exits exits);

// Threads that reach the end of the code halt.
static void run_function(Model *model, uint32_t start, Threads *active, Threads *returned) {
    Threads unused = {0};
    run_block(model, &model->launch.kernel->code.items[start], active,
              (Exits){&unused, &unused, returned});
    halt(model, active, active);
}

static void execute(Model *model, const Instruction *instruction, Threads *active, Exits exits) {
    const OpInfo *info = &isa_ops[instruction->op];
    Threads executing = where(model, active, instruction->guard);
    if (!any(&executing) || model_stopped(model))
        return;
    if (info->form == FORM_LEAVE) {
        Threads leaving = where(model, &executing, instruction->operands[0]);
        count_branch(model, active, &leaving);
        move(model, &leaving, active, instruction->op == OP_break ? exits.broken : exits.continued);
    } else if (instruction->op == OP_call) {
        Threads calling = {0};
        move(model, &executing, active, &calling);
        run_function(model, instruction->operands[0], &calling, active);
    } else if (instruction->op == OP_return && exits.returned) {
        move(model, &executing, active, exits.returned);
    } else if (instruction->op == OP_return || instruction->op == OP_halt) {
        halt(model, active, &executing);
    } else if (instruction->op == OP_barrier) {
        pass_barrier(model, &executing);
    } else if (info->form == FORM_ROUTINE) {
        run_routine(model, instruction, &executing);
    } else if (info->op_class == CLASS_MEMORY || info->op_class == CLASS_ATOMIC) {
        model_access(model, instruction, &executing);
    } else if (info->op_class == CLASS_WAVE) {
        model_collective(model, instruction, &executing);
    } else {
        for (unsigned i = 0; i < model->thread_count; i++)
            if (executing.has[i])
                step_thread(model, instruction, i);
    }
}

// Returns the endif.
static const Instruction *run_if(Model *model, const Instruction *start, Threads *active,
                                 Exits exits) {
    Threads taking = where(model, active, start->operands[0]), inside = {0};
    count_branch(model, active, &taking);
    move(model, &taking, active, &inside);
    const Instruction *end = run_block(model, start + 1, &inside, exits);
    if (end->op == OP_else) {
        Threads reaching = *active;
        taking = inside;
        join(model, &reaching, &taking);
        count_instruction(model, end, &reaching);
        end = run_block(model, end + 1, active, exits);
    }
    join(model, active, &inside);
    count_instruction(model, end, active);
    return end;
}

// Returns the endloop.
static const Instruction *run_loop(Model *model, const Instruction *start, Threads *active,
                                   Threads *returned) {
    Threads broken = {0}, continued = {0};
    const Instruction *end;
    do {
        end = run_block(model, start + 1, active, (Exits){&broken, &continued, returned});
        join(model, active, &continued);
        count_instruction(model, end, active);
    } while (any(active) && !model_stopped(model));
    join(model, active, &broken);
    return end;
}

// Walks, even with no thread left, to the instruction that closes the block, and returns that.
static const Instruction *run_block(Model *model, const Instruction *next, Threads *active,
                                    Exits exits) {
    const Kernel *kernel = model->launch.kernel;
    for (; next < kernel->code.items + kernel->code.count; next++) {
        if (next->op == OP_else || next->op == OP_endif || next->op == OP_endloop)
            break;
        if (any(active))
            count_instruction(model, next, active);
        if (next->op == OP_if)
            next = run_if(model, next, active, exits);
        else if (next->op == OP_loop)
            next = run_loop(model, next, active, exits.returned);
        else if (any(active))
            execute(model, next, active, exits);
    }
    return next;
}

static void run_kernel(Model *model, Threads *active) {
    run_function(model, 0, active, NULL);
}

static void run_workgroup(Model *model) {
    Threads active = {0};
    for (unsigned i = 0; i < model->thread_count; i++) {
        active.has[i] = true;
        model->threads[i] = (Thread){0};
        memcpy(model->threads[i].registers, model->launch.arguments,
               sizeof model->launch.arguments);
    }
    for (uint32_t i = 0; i < model->launch.local_bytes; i++)
        model->local[i] = model->choices & OTHER_LOCAL ? (uint8_t)random_bits(&model->noise) : 0;
    model->instructions = 0;
    model->phase++;
    Stats *stats = &model->outcome->stats;
    stats->workgroups++;
    stats->waves += waves_with(model, &active);
    if (model->choices & OTHER_ORDER)
        model_run_halves(model, run_kernel);
    else
        run_kernel(model, &active);
    stats->instructions += model->instructions;

    for (unsigned i = 0; i < model->thread_count; i++) {
        uint32_t predicates = 0;
        for (unsigned p = 0; p < PREDICATE_COUNT; p++)
            predicates |= (uint32_t)model->threads[i].predicates[p] << p;
        outcome_record(model->outcome, model->threads[i].registers, predicates);
    }
}

static Outcome run_scene(const Scene *scene, unsigned choices, uint64_t *longest) {
    Outcome outcome = {.observed = !choices, .counted = !choices};
    Module module;
    *longest = 0;
    if (!scene_assemble(scene, &module, &outcome.error)) {
        outcome.error.status = STATUS_USAGE;
        return outcome;
    }
    Model model = {.launch = outcome_launch(scene, &module, &outcome),
                   .outcome = &outcome,
                   .choices = choices};
    const uint32_t *grid = model.launch.grid, *workgroup = model.launch.workgroup;
    model.thread_count = workgroup[0] * workgroup[1] * workgroup[2];
    model.threads = allocate(model.thread_count, sizeof(Thread));
    model.local = allocate(scene->local_bytes, 1);
    model.local_history = allocate(scene->local_bytes, sizeof(History));
    for (size_t i = 0; i < outcome.region_count; i++)
        model.histories[i] = allocate(outcome.regions[i].size, sizeof(History));

    uint32_t count = grid[0] * grid[1] * grid[2];
    for (uint32_t i = 0; i < count && !model_stopped(&model); i++) {
        model.workgroup = choices & OTHER_ORDER ? count - 1 - i : i;
        run_workgroup(&model);
        *longest = model.instructions > *longest ? model.instructions : *longest;
    }

    for (size_t i = 0; i < MAX_REGIONS; i++)
        free(model.histories[i]);
    free(model.local_history);
    free(model.local);
    free(model.threads);
    module_free(&module);
    return outcome;
}

Outcome model_run(const Scene *scene, uint64_t *longest) {
    return run_scene(scene, 0, longest);
}

Outcome model_run_otherwise(const Scene *scene, unsigned choices) {
    uint64_t longest;
    return run_scene(scene, choices, &longest);
}
