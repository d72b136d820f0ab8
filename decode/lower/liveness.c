// Backward passes over the structured code, as one thread would run it, until nothing changes.
// All calls share one summary: a return may lead to the instruction after any of them.
#include "decode/lower/liveness.h"

#include <stdlib.h>

typedef struct {
    RegisterSet read, bits_seen, steering;
} Uses;

typedef struct {
    Uses after;         // at the instruction after its end
    Uses otherwise;     // of an if: where the lanes go whose predicate is false
    RegisterSet parked; // what lanes that wait outside the current instruction may read
    RegisterSet parked_outside;
} Construct;

typedef struct {
    Program *program;
    const RegisterSet *watched;
    uint32_t *slots; // for loops and call targets, an index into `targets`
    Uses *targets;
    Uses after_calls;
    RegisterSet parked_in_callers;
    Construct *stack; // entry 0 is the function itself
    unsigned depth;
    bool changed;
} Analysis;

static bool join(Uses *uses, const Uses *other) {
    bool grew = set_join(&uses->read, &other->read);
    grew |= set_join(&uses->bits_seen, &other->bits_seen);
    grew |= set_join(&uses->steering, &other->steering);
    return grew;
}

static bool always_read(const Analysis *analysis, unsigned number) {
    return number >= TRACKED_REGISTERS || set_has(analysis->watched, number);
}

static bool is_last_read(const Analysis *analysis, const Uses *after, unsigned number) {
    return !always_read(analysis, number) && !set_has(&after->read, number);
}

// A constant predicate is a read-only register, as far as this analysis goes.
static unsigned predicate_register(unsigned predicate) {
    return predicate & PREDICATE_TRUE ? ZERO_REGISTER
                                      : FIRST_PREDICATE + (predicate & PREDICATE_NUMBER);
}

static bool shows_source_bits(const Lowered *lowered) {
    const OpInfo *info = &isa_ops[lowered->op];
    switch (info->form) {
    case FORM_MOVE:
    case FORM_SELECT:
    case FORM_SIGN: return lowered->flags & LOWERED_BITS_SEEN;
    default: return info->op_class != CLASS_FLOAT || info->operands[1].type != TYPE_F32;
    }
}

static bool source_steers(const Lowered *lowered, unsigned source) {
    const OpInfo *info = &isa_ops[lowered->op];
    if (touches_memory(lowered->op))
        return source < SOURCE_VALUE;
    return (info->op_class == CLASS_INTEGER || info->form == FORM_MOVE) &&
           (lowered->flags & LOWERED_STEERS);
}

static void judge_results(const Analysis *analysis, uint32_t index, Uses *uses) {
    Lowered *lowered = &analysis->program->code.items[index];
    unsigned flags = lowered->flags & (LOWERED_FIRST | LOWERED_HIDDEN | LOWERED_ENTRY);
    if (lowered->result_count)
        flags |= LOWERED_UNUSED;
    if (isa_ops[lowered->op].form == FORM_COMPARE)
        flags |= LOWERED_STEERS;
    for (unsigned i = 0; i < lowered->result_count; i++) {
        unsigned number = lowered->result + i;
        bool always = always_read(analysis, number);
        if (always || set_has(&uses->read, number))
            flags &= ~LOWERED_UNUSED;
        if (always || set_has(&uses->bits_seen, number))
            flags |= LOWERED_BITS_SEEN;
        if (set_has(&uses->steering, number))
            flags |= LOWERED_STEERS;
        if (always || set_has(&analysis->stack[analysis->depth].parked, number) ||
            (index >= analysis->program->first_entry &&
             set_has(&analysis->parked_in_callers, number)))
            flags |= LOWERED_KEEPS_OLD;
        set_remove(&uses->read, number);
        set_remove(&uses->bits_seen, number);
        set_remove(&uses->steering, number);
    }
    lowered->flags = flags;
}

static void add_sources(const Analysis *analysis, Lowered *lowered, Uses *uses) {
    unsigned predicate = lowered->predicate == PREDICATE_TRUE ? lowered->guard : lowered->predicate;
    lowered->last_reads =
        is_last_read(analysis, uses, predicate_register(predicate)) ? LAST_PREDICATE_READ : 0;
    for (unsigned i = 0; i < lowered->source_count; i++)
        lowered->last_reads |= is_last_read(analysis, uses, lowered->sources[i]) << i;
    for (unsigned i = 0; i < lowered->source_count; i++) {
        set_add(&uses->read, lowered->sources[i]);
        if (shows_source_bits(lowered))
            set_add(&uses->bits_seen, lowered->sources[i]);
        if (source_steers(lowered, i))
            set_add(&uses->steering, lowered->sources[i]);
    }
    set_add(&uses->read, predicate_register(lowered->predicate));
    set_add(&uses->read, predicate_register(lowered->guard));
}

static Construct *enter(Analysis *analysis, const Uses *after) {
    Construct *construct = &analysis->stack[++analysis->depth];
    construct->after = construct->otherwise = *after;
    construct->parked = construct->parked_outside = construct[-1].parked;
    set_join(&construct->parked, &after->read);
    return construct;
}

// A loop's slot holds the uses at its head, and the next one those after its end.
static Uses *target(const Analysis *analysis, uint32_t index) {
    return &analysis->targets[analysis->slots[index]];
}

static Uses *entry_target(const Analysis *analysis, uint32_t index) {
    return target(analysis, index) + (analysis->program->code.items[index].op == OP_loop ? 2 : 0);
}

static void follow_branch(Analysis *analysis, uint32_t index, Uses *uses) {
    const Lowered *lowered = &analysis->program->code.items[index];
    Construct *construct = &analysis->stack[analysis->depth];
    bool all_leave = lowered->predicate == PREDICATE_TRUE && lowered->guard == PREDICATE_TRUE;
    if (all_leave && isa_ops[lowered->op].form != FORM_STRUCTURE && lowered->op != OP_call)
        *uses = (Uses){0};

    switch (lowered->op) {
    case OP_endif: enter(analysis, uses); break;
    case OP_else:
        construct->otherwise = *uses;
        construct->parked = construct->parked_outside;
        set_join(&construct->parked, &uses->read);
        *uses = construct->after;
        break;
    case OP_if:
        join(uses, &construct->otherwise);
        analysis->depth--;
        break;
    case OP_endloop:
        construct = enter(analysis, uses);
        target(analysis, lowered->value)[1] = *uses;
        *uses = *target(analysis, lowered->value);
        // Lanes that continue wait for the head while the rest of the body runs.
        if (has_continue(analysis->program, lowered->value))
            set_join(&construct->parked, &uses->read);
        break;
    case OP_loop:
        analysis->changed |= join(target(analysis, index), uses);
        analysis->depth--;
        break;
    case OP_break: join(uses, &target(analysis, lowered->value)[1]); break;
    case OP_continue: join(uses, target(analysis, lowered->value)); break;
    case OP_return: join(uses, &analysis->after_calls); break;
    case OP_call:
        analysis->changed |= join(&analysis->after_calls, uses);
        analysis->changed |= set_join(&analysis->parked_in_callers, &uses->read);
        analysis->changed |= set_join(&analysis->parked_in_callers, &construct->parked);
        *uses = *entry_target(analysis, lowered->value);
        break;
    default: break;
    }
}

static Uses run_pass(Analysis *analysis) {
    Uses uses = {0};
    for (uint32_t i = analysis->program->code.count; i--;) {
        Lowered *lowered = &analysis->program->code.items[i];
        if (is_branch(lowered->op))
            follow_branch(analysis, i, &uses);
        else
            judge_results(analysis, i, &uses);
        if (!is_dead(lowered))
            add_sources(analysis, lowered, &uses);
        if (lowered->flags & LOWERED_ENTRY)
            analysis->changed |= join(entry_target(analysis, i), &uses);
    }
    return uses;
}

bool analyse_liveness(Program *program, const RegisterSet *watched, RegisterSet *at_start,
                      Error *error) {
    Analysis analysis = {.program = program, .watched = watched};
    analysis.slots = calloc(program->code.count + 1, sizeof *analysis.slots);
    if (!analysis.slots)
        return FAIL_NO_MEMORY(error);
    size_t slot_count = 0;
    unsigned depth = 0, deepest = 0;
    for (size_t i = 0; i < program->code.count; i++) {
        const Lowered *lowered = &program->code.items[i];
        analysis.slots[i] = slot_count;
        slot_count += (lowered->op == OP_loop ? 2 : 0) + (lowered->flags & LOWERED_ENTRY ? 1 : 0);
        depth += lowered->op == OP_if || lowered->op == OP_loop;
        depth -= lowered->op == OP_endif || lowered->op == OP_endloop;
        deepest = depth > deepest ? depth : deepest;
    }
    analysis.targets = calloc(slot_count + 1, sizeof *analysis.targets);
    analysis.stack = calloc((size_t)deepest + 1, sizeof *analysis.stack);
    bool ok = (analysis.targets && analysis.stack) || FAIL_NO_MEMORY(error);
    for (analysis.changed = ok; analysis.changed;) {
        analysis.changed = false;
        *at_start = run_pass(&analysis).read;
    }
    free(analysis.slots);
    free(analysis.targets);
    free(analysis.stack);
    return ok;
}
