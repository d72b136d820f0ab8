#include "emu/vector/shapes.h"

static void evaluate(const Team *team, const Memo *memo, Apply *apply,
                     uint32_t values[TEAM_LANES]) {
    for (size_t lane = 0; lane < team->row_bytes / 4; lane += VECTOR_LANES) {
        Vec in[MAX_SOURCES] = {0}, out[2];
        for (unsigned i = 0; i < 3; i++) {
            const Pattern *pattern = shape_pattern(team, (int32_t)(memo->operands[i] >> 32));
            in[i] = vec_load(pattern->offsets + lane) + (uint32_t)memo->operands[i];
        }
        apply(in, out);
        vec_store(values + lane, out[0]);
    }
}

static bool work_out(Team *team, Op op, Memo *memo, Apply *apply) {
    uint32_t values[TEAM_LANES] = {0};
    evaluate(team, memo, apply, values);
    if (isa_ops[op].form == FORM_COMPARE) {
        for (unsigned lane = 0; lane < TEAM_LANES; lane += VECTOR_LANES)
            memo->holds[lane / BLOCK_LANES] |= vec_bits((VecI)vec_load(values + lane))
                                               << lane % BLOCK_LANES;
        return true;
    }
    Register shaped;
    if (!intern_pattern(&team->worker->table, values, &shaped))
        return false;
    memo->shape = shaped.shape;
    memo->excess =
        shaped.base - apply_to_words(apply, (uint32_t)memo->operands[0],
                                     (uint32_t)memo->operands[1], (uint32_t)memo->operands[2]);
    return true;
}

// The slot that holds the memo, or the empty one where it belongs.
static uint16_t *find_slot(PatternTable *table, Op op, const uint64_t operands[3]) {
    uint64_t mixed = (operands[0] + op) * UINT64_C(0x9E3779B97F4A7C15) +
                     operands[1] * UINT64_C(0xC2B2AE3D27D4EB4F) +
                     operands[2] * UINT64_C(0x165667B19E3779F9);
    for (size_t at = mixed >> 48;; at++) {
        uint16_t *slot = &table->memo_slots[at % MEMO_SLOTS];
        if (!*slot || (table->memo_ops[*slot - 1] == op &&
                       !memcmp(table->memos[*slot - 1].operands, operands, 3 * sizeof *operands)))
            return slot;
    }
}

Step *seek_memo(Step *step, Team *team, uint64_t a, uint64_t b, uint64_t c, Apply *apply) {
    PatternTable *table = &team->worker->table;
    uint16_t *slot = find_slot(table, step->op, (uint64_t[]){a, b, c});
    if (!*slot) {
        if (!step->memo || table->memo_count == MAX_MEMOS)
            return run_on_rows(step, team);
        step->memo--;
        Memo *made = &table->memos[table->memo_count];
        *made = (Memo){.operands = {a, b, c}, .next = made, .holds = {0}};
        if (!work_out(team, step->op, made, apply))
            return run_on_rows(step, team);
        table->memo_ops[table->memo_count] = step->op;
        *slot = ++table->memo_count;
    }
    Memo *memo = &table->memos[*slot - 1];
    if (step->last_memo == &no_memo)
        step->last_memo = memo;
    step->last_memo->next = memo;
    return step;
}
