// Turns a plan's program into steps.
#include <stdlib.h>
#include <sys/param.h>

#include "emu/pattern.h"
#include "emu/plan.h"

enum { BOUNCE_INTERVAL = 128, BORROW_WINDOW = 32 };

// The steps of one instruction of the program.
typedef struct {
    uint32_t first, own;
    uint32_t closer; // the instruction that ends the innermost construct open after it
} Placement;

typedef struct {
    Plan *plan;
    const Lowered *code;
    Placement *placements; // one more than the code, for leave_function
    const Lowered *first_streaming;
    bool failed;
    Step dropped; // stands in for a step that there was no memory for
    uint32_t cost;
    uint32_t closers[MAX_PROGRAM_NESTING], depth;
    uint32_t ifs, loops, most_ifs, most_loops, all_ifs, all_loops, calls;
    size_t next_bounce;
} Emitter;

static Step *add_step(Emitter *emitter, Handler *run, const Lowered *lowered) {
    Plan *plan = emitter->plan;
    Step step = {.run = run, .op = lowered->op, .origin = lowered->origin};
    emitter->failed |= !ARRAY_PUSH(&plan->steps, step);
    return emitter->failed ? &emitter->dropped : &plan->steps.items[plan->steps.count - 1];
}

static PredicateRead predicate_read(unsigned predicate) {
    return (PredicateRead){predicate & PREDICATE_TRUE ? TRUE_PREDICATE
                                                      : predicate & PREDICATE_NUMBER,
                           predicate & PREDICATE_NOT ? -1 : 0};
}

static bool makes_nan(Op op) {
    return isa_ops[op].operands[0].type == TYPE_F32 && isa_ops[op].form != FORM_SIGN;
}

// Whether a load's result is last read before anything can change the memory that it came from.
static bool can_borrow(const Lowered *load) {
    for (const Lowered *later = load + 1; later < load + BORROW_WINDOW; later++) {
        if (is_dead(later))
            continue;
        bool writes = touches_memory(later->op) && !is_load(later->op);
        if (is_branch(later->op) || later->op == OP_barrier ||
            (writes && touches_local(later->op) == touches_local(load->op)))
            return false;
        // These read a little past the lanes, which only the engine's own memory has room for.
        if (later->op == OP_wave_shuffle_up || later->op == OP_wave_shuffle_down)
            return false;
        for (unsigned i = 0; i < later->source_count; i++)
            if (later->sources[i] == load->result && (later->last_reads >> i & 1))
                return true;
    }
    return false;
}

static void set_operands(const Plan *plan, Step *step, const Lowered *lowered) {
    step->last_memo = &no_memo;
    step->source_count = lowered->source_count;
    for (unsigned i = 0; i < lowered->source_count; i++)
        step->sources[i] = register_offset(plan->slots[lowered->sources[i]]);
    if (isa_ops[lowered->op].operands[0].kind == OPERAND_PREDICATE_WRITE) {
        step->result = lowered->result - FIRST_PREDICATE;
    } else if (is_load(lowered->op) || returns_value(lowered)) {
        size_t slot = plan->slots[lowered->result];
        step->result_count = lowered->result_count;
        step->result = register_offset(slot);
        step->row = team_rows_offset(plan) + slot * plan->row_bytes;
    }
}

// Marks the step before this one if this one is all that reads its result, as source 0 or as one
// that can change places with it.
static void link_pair(const Plan *plan, Step *step, const Lowered *lowered) {
    Step *first = step - 1;
    if (!first->result_count || !plan->engine.has_pair(first->op, step->op))
        return;
    unsigned reads = 0;
    for (unsigned i = 0; i < step->source_count; i++)
        reads |= (unsigned)(step->sources[i] == first->result) << i;
    if ((reads & lowered->last_reads) && (reads == 1 || (reads == 2 && commutes(step->op))))
        first->flags |= STEP_FEEDS_NEXT;
}

static void add_operation(Emitter *emitter, const Lowered *lowered) {
    const Plan *plan = emitter->plan;
    if (is_dead(lowered) || !plan->engine.run[lowered->op])
        return;
    Step *step = add_step(emitter, plan->engine.run[lowered->op], lowered);
    step->rows = plan->engine.rows[lowered->op];
    if (plan->engine.pick[lowered->op])
        step->pick = plan->engine.pick[lowered->op];
    step->predicate = predicate_read(lowered->predicate);
    set_operands(plan, step, lowered);
    step->flags =
        (lowered->flags & LOWERED_KEEPS_OLD ? STEP_KEEPS_OLD : 0) |
        (lowered->flags & LOWERED_BITS_SEEN && makes_nan(lowered->op) ? STEP_CANONICAL : 0) |
        (lowered->flags & LOWERED_STEERS ? STEP_STEERS : 0) |
        (commutes(lowered->op) ? STEP_COMMUTES : 0) |
        (is_load(lowered->op) && can_borrow(lowered) ? STEP_BORROWS : 0);
    if (lowered->op == OP_device_store_u32 && lowered >= emitter->first_streaming &&
        !emitter->loops)
        step->flags |= STEP_STREAMS;
    if (!touches_memory(lowered->op))
        step->memo = lowered->op == OP_mov_imm ? lowered->value : MEMO_TRIES;
    if (!emitter->failed && step > plan->steps.items)
        link_pair(plan, step, lowered);
}

static void track_nesting(Emitter *emitter, const Lowered *lowered) {
    switch (lowered->op) {
    case OP_if:
    case OP_loop: emitter->closers[++emitter->depth] = lowered->value; break;
    case OP_else: emitter->closers[emitter->depth] = lowered->value; break;
    case OP_endif:
    case OP_endloop: emitter->depth--; break;
    default: break;
    }
    emitter->ifs += (lowered->op == OP_if) - (lowered->op == OP_endif);
    emitter->loops += (lowered->op == OP_loop) - (lowered->op == OP_endloop);
    emitter->all_ifs += lowered->op == OP_if;
    emitter->all_loops += lowered->op == OP_loop;
    emitter->calls += lowered->op == OP_call;
    if (emitter->ifs > emitter->most_ifs)
        emitter->most_ifs = emitter->ifs;
    if (emitter->loops > emitter->most_loops)
        emitter->most_loops = emitter->loops;
}

// Tells a comparison that only the next step reads which answer leaves that branch nothing to do.
static void link_comparison(Step *branch, const Lowered *lowered) {
    Step *compare = branch - 1;
    PredicateRead read =
        branch->predicate.index == TRUE_PREDICATE ? branch->guard : branch->predicate;
    if (isa_ops[compare->op].form == FORM_COMPARE && compare->source_count &&
        read.index == compare->result && (lowered->last_reads & LAST_PREDICATE_READ))
        compare->flags |=
            (branch->op == OP_if) != (read.flip != 0) ? STEP_PASSES_IF_TRUE : STEP_PASSES_IF_FALSE;
}

// Branches and barriers.
static void add_control(Emitter *emitter, const Lowered *lowered) {
    const Plan *plan = emitter->plan;
    Op op = lowered->op;
    bool watched = (plan->launch->stats || plan->launch->observer) && plan->engine.watched[op];
    Step *step =
        add_step(emitter, (watched ? plan->engine.watched : plan->engine.run)[op], lowered);
    step->predicate = predicate_read(lowered->predicate);
    step->guard = predicate_read(lowered->guard);
    step->branch.parked = emitter->ifs - (op == OP_else || op == OP_endif);
    step->branch.frame = emitter->loops - (op == OP_endloop || isa_ops[op].form == FORM_LEAVE);
    if (op == OP_if && emitter->code[lowered->value].op == OP_else) {
        step->flags |= STEP_HAS_ELSE;
        step->branch.else_origin = emitter->code[lowered->value].origin;
    }
    if (op == OP_endloop && plan->waves_wait)
        step->flags |= STEP_YIELDS;
    else if (op == OP_endloop && !has_continue(&plan->program, lowered->value))
        step->run = plan->engine.plain_endloop;
    if (op == OP_halt && lowered->guard == PREDICATE_TRUE && !emitter->depth &&
        !plan->compares_barriers && lowered < emitter->code + plan->program.first_entry)
        step->run = plan->engine.plain_halt;
    if (!emitter->failed && step > plan->steps.items)
        link_comparison(step, lowered);
    if (lowered->flags & LOWERED_HIDDEN)
        step->flags |= STEP_HIDDEN;

    // The same lanes come out of a hidden if as went in, unless a call halts some.
    bool guards_call = op == OP_if && lowered[1].op == OP_call;
    if (op != OP_barrier && (!(step->flags & STEP_HIDDEN) || guards_call)) {
        step->branch.cost = emitter->cost;
        emitter->cost = 0;
    }
    track_nesting(emitter, lowered);
}

static void add_instruction(Emitter *emitter, uint32_t index) {
    Plan *plan = emitter->plan;
    const Lowered *lowered = &emitter->code[index];
    Placement *placement = &emitter->placements[index];
    if (plan->steps.count >= emitter->next_bounce) {
        add_step(emitter, plan->engine.bounce, lowered);
        emitter->next_bounce = plan->steps.count + BOUNCE_INTERVAL;
    }
    if (lowered->flags & LOWERED_ENTRY) {
        add_step(emitter, plan->engine.charge, lowered)->branch.cost = emitter->cost;
        emitter->cost = 0;
    }
    placement->first = plan->steps.count;
    if (plan->launch->stats && starts_run(&plan->program, index))
        add_step(emitter, plan->engine.tally, lowered);

    // An endif is reached by the lanes that it rejoins, so it belongs to what follows it. Else and
    // endloop count themselves.
    bool counts = lowered->flags & LOWERED_FIRST, observed = counts && plan->launch->observer;
    bool after = lowered->op == OP_endif;
    if (observed && !after) {
        Step *step = add_step(emitter, plan->engine.observe, lowered);
        step->branch.parked = emitter->ifs - 1;
        step->branch.frame = emitter->loops - 1;
    }
    emitter->cost += counts && !after && lowered->op != OP_else && lowered->op != OP_endloop;
    placement->own = plan->steps.count;
    if (is_branch(lowered->op) || lowered->op == OP_barrier)
        add_control(emitter, lowered);
    else
        add_operation(emitter, lowered);
    emitter->cost += counts && after;
    if (observed && after)
        add_step(emitter, plan->engine.observe, lowered);
    placement->closer = emitter->closers[emitter->depth];
}

static void resolve_jumps(const Emitter *emitter) {
    const Placement *placements = emitter->placements;
    for (uint32_t i = 0; i < emitter->plan->program.code.count; i++) {
        const Lowered *lowered = &emitter->code[i];
        if (!is_branch(lowered->op))
            continue;
        uint32_t own = placements[i].own;
        Step *step = &emitter->plan->steps.items[own];
        step->branch.closer = (int32_t)(placements[placements[i].closer].first - own);
        if (lowered->op == OP_if || lowered->op == OP_else || lowered->op == OP_endloop)
            step->branch.target = (int32_t)(placements[lowered->value].own + 1 - own);
        else if (lowered->op == OP_call)
            step->branch.target = (int32_t)(placements[lowered->value].first - own);
    }
}

// The first instruction from which no device atomic can be reached; the length if that is unknown.
static uint32_t end_of_atomics(const Program *program) {
    uint32_t end = 0, outer_loop_end = 0;
    for (uint32_t i = 0; i < program->code.count; i++) {
        const Lowered *lowered = &program->code.items[i];
        if (lowered->op == OP_loop && i >= outer_loop_end)
            outer_loop_end = lowered->value;
        if (is_device_atomic(lowered->op))
            end = (i > outer_loop_end ? i : outer_loop_end) + 1;
    }
    return end < program->first_entry ? end : program->code.count;
}

// A word from each thread of a large launch overflows the caches, unless the kernel reads it back.
static uint32_t start_of_streaming(const Plan *plan) {
    enum { MANY_THREADS = 8 << 20 };
    const Program *program = &plan->program;
    uint32_t start = program->code.count;
    if (plan->geometry.workgroups * plan->geometry.threads < MANY_THREADS ||
        plan->atomics != ATOMICS_NONE || program->first_entry < start)
        return start;
    while (start && isa_ops[program->code.items[start - 1].op].form != FORM_DEVICE_LOAD)
        start--;
    return start;
}

bool emit_steps(Plan *plan, Error *error) {
    uint32_t length = plan->program.code.count;
    Emitter emitter = {.plan = plan,
                       .code = plan->program.code.items,
                       .placements = calloc(length + 1, sizeof(Placement)),
                       .first_streaming = plan->program.code.items + start_of_streaming(plan),
                       .closers = {length},
                       .next_bounce = BOUNCE_INTERVAL};
    if (!emitter.placements)
        return FAIL_NO_MEMORY(error);
    uint32_t turn_end = plan->atomics == ATOMICS_RETURN ? end_of_atomics(&plan->program) : length;
    for (uint32_t i = 0; i < length; i++) {
        if (i == turn_end)
            add_step(&emitter, plan->engine.pass_turn, &emitter.code[i]);
        add_instruction(&emitter, i);
    }
    emitter.placements[length].first = plan->steps.count;
    add_step(&emitter, plan->engine.leave_function, &emitter.code[length - 1]);
    if (!emitter.failed)
        resolve_jumps(&emitter);

    // With no recursion, no instruction is open twice.
    uint32_t calls = MIN(emitter.calls, MAX_CALL_DEPTH);
    plan->parked_count = MIN((calls + 1) * emitter.most_ifs, emitter.all_ifs);
    plan->frame_count = MIN((calls + 1) * emitter.most_loops, emitter.all_loops) + calls + 1;
    free(emitter.placements);
    return !emitter.failed || FAIL_NO_MEMORY(error);
}
