// Copy propagation. A copy of a read-only register is followed through control flow, and a copy of
// any other only to the next branch, since until there the same lanes are active.
#include <stdlib.h>
#include <string.h>

#include "decode/lower/register_set.h"

typedef struct {
    uint16_t original[TRACKED_REGISTERS]; // plus one; 0 when the register is no known copy
    uint32_t written_at[TRACKED_REGISTERS];
    uint32_t run_start; // the first instruction after the last branch
} Copies;

typedef ARRAY(RegisterSet) Sets;

static void add_results(RegisterSet *set, const Lowered *lowered) {
    for (unsigned i = 0; i < lowered->result_count; i++)
        set_add(set, lowered->result + i);
}

static bool opens(Op op) {
    return op == OP_if || op == OP_loop;
}

static bool closes(Op op) {
    return op == OP_endif || op == OP_endloop;
}

// What each if and loop writes, in the order in which they open. Set 0 is what calls may write.
static bool find_writes(const Program *program, Sets *writes) {
    size_t open[MAX_PROGRAM_NESTING] = {0};
    unsigned depth = 0;
    if (!ARRAY_PUSH(writes, (RegisterSet){0}))
        return false;
    for (size_t i = program->first_entry; i < program->code.count; i++)
        add_results(&writes->items[0], &program->code.items[i]);

    for (size_t i = 0; i < program->code.count; i++) {
        const Lowered *lowered = &program->code.items[i];
        if (opens(lowered->op)) {
            open[++depth] = writes->count;
            if (!ARRAY_PUSH(writes, (RegisterSet){0}))
                return false;
        } else if (closes(lowered->op)) {
            if (--depth)
                set_join(&writes->items[open[depth]], &writes->items[open[depth + 1]]);
        } else if (depth) {
            add_results(&writes->items[open[depth]], lowered);
            if (lowered->op == OP_call)
                set_join(&writes->items[open[depth]], &writes->items[0]);
        }
    }
    return true;
}

static void forget(Copies *copies, const RegisterSet *set) {
    for (unsigned word = 0; word < SET_WORDS; word++)
        for (uint64_t bits = set->words[word]; bits; bits &= bits - 1)
            copies->original[word * 64 + __builtin_ctzll(bits)] = 0;
}

static unsigned original_of(const Copies *copies, unsigned number) {
    if (number >= TRACKED_REGISTERS || !copies->original[number])
        return number;
    unsigned original = copies->original[number] - 1U;
    uint32_t copied_at = copies->written_at[number];
    bool holds = is_read_only(original) ||
                 (copied_at >= copies->run_start && copies->written_at[original] < copied_at);
    return holds ? original : number;
}

static void note_results(Copies *copies, const Lowered *lowered, uint32_t index) {
    for (unsigned i = 0; i < lowered->result_count && lowered->result < TRACKED_REGISTERS; i++) {
        copies->original[lowered->result + i] = lowered->op == OP_mov ? lowered->sources[0] + 1 : 0;
        copies->written_at[lowered->result + i] = index;
    }
}

bool propagate_copies(Program *program, Error *error) {
    Sets writes = {0};
    if (!find_writes(program, &writes)) {
        free(writes.items);
        return FAIL_NO_MEMORY(error);
    }
    Copies copies = {0};
    size_t open[MAX_PROGRAM_NESTING] = {0}, opened = 0;
    unsigned depth = 0;
    for (uint32_t i = 0; i < program->code.count; i++) {
        Lowered *lowered = &program->code.items[i];
        if (lowered->flags & LOWERED_ENTRY)
            memset(copies.original, 0, sizeof copies.original);
        for (unsigned k = 0; k < lowered->source_count; k++)
            lowered->sources[k] = original_of(&copies, lowered->sources[k]);
        note_results(&copies, lowered, i);

        if (opens(lowered->op))
            open[++depth] = ++opened;
        if (lowered->op == OP_call)
            forget(&copies, &writes.items[0]);
        else if (isa_ops[lowered->op].form == FORM_STRUCTURE)
            forget(&copies, &writes.items[open[depth]]);
        if (closes(lowered->op))
            depth--;
        if (is_branch(lowered->op))
            copies.run_start = i + 1;
    }
    free(writes.items);
    return true;
}
