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

static bool work_out(Team *team, Memo *memo, Apply *apply) {
    uint32_t values[TEAM_LANES] = {0};
    evaluate(team, memo, apply, values);
    if (isa_ops[memo->op].form == FORM_COMPARE) {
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

Step *learn_memo(Step *step, Team *team, uint64_t a, uint64_t b, uint64_t c, Apply *apply) {
    PatternTable *table = &team->worker->table;
    if (!step->memo || table->memo_count == MAX_MEMOS)
        return run_on_rows(step, team);
    step->memo--;
    Memo *memo = &table->memos[table->memo_count];
    *memo = (Memo){.operands = {a, b, c}, .op = step->op, .holds = {0}};
    if (work_out(team, memo, apply)) {
        uint32_t slot = memo_hash(memo->op, memo->operands);
        while (table->memo_slots[slot])
            slot = (slot + 1) % MEMO_SLOTS;
        table->memo_slots[slot] = ++table->memo_count;
    }
    return step;
}
