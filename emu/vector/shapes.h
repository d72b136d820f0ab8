// Integer instructions whose operands are all uniform or patterns: shortcuts that take scalar time,
// and behind them a memo of what the instruction gave before. See emu/pattern.h.
#ifndef EMU_VECTOR_SHAPES_H
#define EMU_VECTOR_SHAPES_H

#include "emu/vector/choose.h"

// An instruction's arithmetic on vectors: one for each source register and each result register.
typedef void Apply(const Vec *in, Vec *out);

// The least and greatest lane, as the instruction reads them.
typedef struct {
    int64_t least, most;
} Range;

INLINE bool find_range(const Team *team, const Register *value, bool is_signed, Range *range) {
    range->least = is_signed ? (int64_t)(int32_t)value->base : (int64_t)value->base;
    range->most = range->least;
    if (value->shape == SHAPE_UNIFORM)
        return true;
    range->most += shape_pattern(team, value->shape)->span;
    return range->most <= (is_signed ? (int64_t)INT32_MAX : (int64_t)UINT32_MAX);
}

INLINE uint32_t apply_to_words(Apply *apply, uint32_t a, uint32_t b, uint32_t c) {
    Vec in[MAX_SOURCES] = {vec_splat(a), vec_splat(b), vec_splat(c)}, out[2];
    apply(in, out);
    return out[0][0];
}

INLINE uint64_t memo_operand(const Register *value, uint32_t base) {
    return (uint64_t)value->shape << 32 | base;
}

// A step meets its operands in the same order in every workgroup, so the memo that it wants is
// nearly always the one that followed its last. NULL if it is not.
INLINE const Memo *expected_memo(Step *step, const uint64_t operands[3], unsigned count) {
    Memo *memo = step->last_memo->next;
    UNROLLED for (unsigned i = 0; i < count; i++) {
        if (unlikely(memo->operands[i] != operands[i]))
            return NULL;
    }
    return step->last_memo = memo;
}

// Makes the memo for these operands the expected one, working it out if need be, and runs the step
// again; or runs it on rows if the step or the table has had enough.
#define seek_memo OWN_NAME(seek_memo)
Step *seek_memo(Step *step, Team *team, uint64_t a, uint64_t b, uint64_t c, Apply *apply);

// What an instruction that splits a number into quotient and remainder divides by, else 0.
INLINE uint32_t divisor_of(Op op, uint32_t operand) {
    switch (op) {
    case OP_shr:
    case OP_sar: return 1U << operand % 32;
    case OP_and: return operand & (operand + 1) ? 0 : operand + 1;
    case OP_idiv:
    case OP_imod: return (int32_t)operand > 0 ? operand : 0;
    case OP_udiv:
    case OP_umod: return operand;
    default: return 0;
    }
}

// Drops the part of each base that only adds a constant to the result, so that workgroups share
// memos although their bases differ.
INLINE void reduce_bases(Op op, const Team *team, const Register *const in[3], uint32_t bases[3]) {
    Range range;
    if (op == OP_iadd || op == OP_isub || op == OP_ineg || op == OP_not) {
        bases[0] = bases[1] = 0;
    } else if (op == OP_imul || op == OP_imad) {
        bases[2] = 0;
        if (in[1]->shape == SHAPE_UNIFORM)
            bases[0] = 0;
        else if (in[0]->shape == SHAPE_UNIFORM)
            bases[1] = 0;
    } else if (in[1]->shape == SHAPE_UNIFORM) {
        uint32_t divisor = divisor_of(op, bases[1]);
        if (op == OP_shl)
            bases[0] = 0;
        else if (divisor && find_range(team, in[0], true, &range) && range.least >= 0)
            bases[0] = op == OP_shr || op == OP_sar || op == OP_and ? bases[0] & (divisor - 1)
                                                                    : bases[0] % divisor;
    }
}

// Whether the result is one operand's pattern on a new base, and if so which shape that is.
INLINE bool keeps_shape(Op op, const Team *team, const Register *const in[3],
                        const uint32_t reduced[3], int32_t *shape) {
    const Register *a = in[0], *b = in[1];
    bool is_signed = op == OP_imin || op == OP_imax || op == OP_iclamp;
    Range x, y, z;
    switch (op) {
    case OP_mov: *shape = a->shape; return true;
    case OP_iadd: *shape = a->shape | b->shape; return !a->shape || !b->shape;
    case OP_isub: *shape = a->shape; return !b->shape;
    case OP_imad: *shape = in[2]->shape; return !a->shape && !b->shape;
    case OP_imin:
    case OP_imax:
    case OP_umin:
    case OP_umax:
        if (!find_range(team, a, is_signed, &x) || !find_range(team, b, is_signed, &y))
            return false;
        *shape = (x.most <= y.least) == (op == OP_imin || op == OP_umin) ? a->shape : b->shape;
        return x.most <= y.least || y.most <= x.least;
    case OP_iclamp:
        *shape = a->shape;
        return find_range(team, a, true, &x) && find_range(team, b, true, &y) &&
               find_range(team, in[2], true, &z) && y.most <= x.least && x.most <= z.least;
    default:
        // A division in which all lanes have the same quotient.
        *shape = op == OP_and || op == OP_imod || op == OP_umod ? a->shape : SHAPE_UNIFORM;
        return !b->shape && find_range(team, a, true, &x) && x.least >= 0 &&
               reduced[0] + (x.most - x.least) < divisor_of(op, b->base);
    }
}

INLINE Step *compute_shaped(Step *step, Team *team, Op op, Apply *apply, unsigned sources) {
    static const Register zero = {0};
    const Register *const in[3] = {source(step, team, 0),
                                   sources > 1 ? source(step, team, 1) : &zero,
                                   sources > 2 ? source(step, team, 2) : &zero};
    uint32_t reduced[3] = {in[0]->base, in[1]->base, in[2]->base};
    uint32_t base = apply_to_words(apply, reduced[0], reduced[1], reduced[2]);
    reduce_bases(op, team, in, reduced);
    int32_t shape;
    if (!keeps_shape(op, team, in, reduced, &shape)) {
        if (!(step->flags & STEP_STEERS))
            return run_on_rows(step, team);
        uint64_t key[3] = {memo_operand(in[0], reduced[0]), memo_operand(in[1], reduced[1]),
                           memo_operand(in[2], reduced[2])};
        const Memo *memo = expected_memo(step, key, sources);
        if (unlikely(!memo))
            return seek_memo(step, team, key[0], key[1], key[2], apply);
        base += memo->excess;
        shape = memo->shape;
    }
    set_shaped(result(step, team, 0), base, shape);
    NEXT;
}

INLINE Step *finish_uniform_compare(Step *step, Team *team, bool answer) {
    if (likely(answer ? step->flags & STEP_PASSES_IF_TRUE : step->flags & STEP_PASSES_IF_FALSE)) {
        int64_t left = team->budget - (int64_t)step[1].branch.cost * team->waves;
        if (likely(left >= 0)) {
            team->budget = left;
            return run_step(step + 2, team);
        }
    }
    write_predicate(step, team, (Mask){0} - (uint32_t)answer);
    NEXT;
}

INLINE bool is_signed_compare(Op op) {
    return op >= OP_icmp_eq && op <= OP_icmp_ge;
}

INLINE bool is_integer_compare(Op op) {
    return op >= OP_icmp_eq && op <= OP_ucmp_ge;
}

// The three answers are constants, so this compiles to one scalar comparison.
INLINE Step *compare_bases(Step *step, Team *team, Op op, Apply *apply) {
    uint32_t a = source(step, team, 0)->base, b = source(step, team, 1)->base;
    bool less = is_signed_compare(op) ? (int32_t)a < (int32_t)b : a < b;
    bool if_less = apply_to_words(apply, 0, 1, 0), if_equal = apply_to_words(apply, 0, 0, 0),
         if_greater = apply_to_words(apply, 1, 0, 0);
    if (less ? if_less : a == b ? if_equal : if_greater)
        return finish_uniform_compare(step, team, true);
    return finish_uniform_compare(step, team, false);
}

// When the operands have one pattern, or ranges that do not meet, lanes compare as their bases do.
INLINE Step *compare_shaped(Step *step, Team *team, Op op, Apply *apply) {
    const Register *a = source(step, team, 0), *b = source(step, team, 1);
    bool is_signed = is_signed_compare(op);
    Range x, y;
    if (((op == OP_icmp_eq || op == OP_icmp_ne) && a->shape == b->shape) ||
        (find_range(team, a, is_signed, &x) && find_range(team, b, is_signed, &y) &&
         (x.most < y.least || y.most < x.least || a->shape == b->shape)))
        return compare_bases(step, team, op, apply);
    uint64_t key[3] = {memo_operand(a, a->base), memo_operand(b, b->base), 0};
    const Memo *memo = expected_memo(step, key, 2);
    if (unlikely(!memo))
        return seek_memo(step, team, key[0], key[1], key[2], apply);
    write_predicate(step, team, memo->holds);
    NEXT;
}

#endif
