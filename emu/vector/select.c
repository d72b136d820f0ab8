// The two instructions that give a register a value without arithmetic: select and mov_imm.
#include "emu/vector/handler.h"

// Its result is not read after the next branch, so no inactive lane needs the old value.
HANDLER(op_mov_imm) {
    set_shaped(result(step, team, 0), step->memo, SHAPE_UNIFORM);
    NEXT;
}

INLINE Step *select_rows(Step *step, Team *team, bool blends) {
    const uint32_t *holds = mask_word(&team->predicates[step->predicate.index], 0);
    unsigned first = step->predicate.flip & 1;
    Row a = spelled_source(step, team, first), b = spelled_source(step, team, !first);
    char *to = result_row(step, team, 0);
    set_varying(result(step, team, 0), to);
    FOR_EACH_BIT (block, team->span.active_blocks) {
        uint32_t bits = holds[block], active = team->active[block];
        FOR_EACH_VECTOR (lane) {
            uint32_t *lanes = block_of(to, block) + lane;
            Vec value = vec_select_bits(bits, lane, vec_load(row_block(a, block) + lane),
                                        vec_load(row_block(b, block) + lane));
            vec_store(lanes,
                      blends ? vec_select_bits(active, lane, value, vec_load(lanes)) : value);
        }
    }
    NEXT;
}

NOINLINE HANDLER(rows_select) {
    ready_results(step, team);
    return merges(step, team) ? select_rows(step, team, true) : select_rows(step, team, false);
}

HANDLER(op_select) {
    Mask first = read_predicate(team, step->predicate) & team->active;
    bool any_first = any_lane(first), any_second = any_lane(first ^ team->active);
    const Register *chosen = source(step, team, !any_first);
    if (any_first != any_second && chosen->shape >= 0 && !merges(step, team)) {
        set_shaped(result(step, team, 0), chosen->base, chosen->shape);
        NEXT;
    }
    return rows_select(step, team);
}

void add_select(Engine *engine) {
    engine->run[OP_mov_imm] = op_mov_imm;
    engine->run[OP_select] = op_select;
}
