// Statistics, worked out afterwards from how many waves and lanes entered each run of instructions.
#include "emu/worker.h"

static void add_access(Stats *stats, Op op, uint64_t lanes) {
    MemoryStats *memory = touches_local(op) ? &stats->local : &stats->device;
    uint64_t bytes = lanes * isa_types[isa_ops[op].operands[0].type].bytes;
    *(is_load(op) ? &memory->loads : &memory->stores) += lanes;
    *(is_load(op) ? &memory->load_bytes : &memory->store_bytes) += bytes;
}

void add_stats(const Worker *worker, Stats *stats) {
    const Plan *plan = worker->plan;
    const Step *next = worker->steps, *tally = next;
    uint64_t control = worker->instructions;
    for (size_t i = 0; i < plan->program.code.count; i++) {
        const Lowered *lowered = &plan->program.code.items[i];
        if (starts_run(&plan->program, i)) {
            while (next->run != plan->engine.tally)
                next++;
            tally = next++;
        }
        if (lowered->op == OP_barrier)
            stats->barriers += tally->tally.waves;
        if (isa_ops[lowered->op].op_class == CLASS_MEMORY)
            add_access(stats, lowered->op, tally->tally.lanes);
        if (!(lowered->flags & LOWERED_FIRST))
            continue;
        // Some branches are reached from elsewhere than their run, so control is what is left.
        OpClass op_class = isa_ops[plan->launch->kernel->code.items[lowered->origin].op].op_class;
        if (op_class != CLASS_CONTROL) {
            stats->by_class[op_class] += tally->tally.waves;
            control -= tally->tally.waves;
        }
    }
    stats->by_class[CLASS_CONTROL] += control;
    stats->instructions += worker->instructions;
    stats->divergent_branches += worker->divergent_branches;
}
