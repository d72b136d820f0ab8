// Generated statements that work on registers.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/emu/generate_state.h"
#include "tests/emu/model_lane.h"

static Index identity(Generator *g) {
    switch (below(&g->random, 5 + 2 * g->at.loops)) {
    case 0: return (Index){R_WORKGROUP, g->workgroups - 1};
    case 1:
    case 2: return (Index){R_THREAD, g->threads - 1};
    case 3:
    case 4: return (Index){R_GLOBAL, g->threads * g->workgroups - 1};
    default: return g->at.counters[below(&g->random, g->at.loops)];
    }
}

// Reading what was just written makes the pairs that the emulator fuses.
static unsigned any_source(Generator *g) {
    unsigned choice = below(&g->random, 10);
    return choice < 3 ? g->recent : choice < 9 ? below(&g->random, g->pool) : identity(g).number;
}

Predicate any_predicate(Generator *g) {
    static const Predicate all[] = {{"p0"},  {"p1"},  {"p2"},  {"p3"},
                                    {"!p0"}, {"!p1"}, {"!p2"}, {"!p3"}};
    return PICK(&g->random, all);
}

void write_line(Generator *g, const char *format, ...) {
    char line[200];
    va_list arguments;
    va_start(arguments, format);
    if (vsnprintf(line, sizeof line, format, arguments) >= (int)sizeof line)
        abort();
    va_end(arguments);
    Text *text = &g->text;
    unsigned written = g->recent;
    append(text, "%*s", 4 + 2 * (int)g->at.depth, "");
    for (const char *next = line; *next; next++) {
        switch (*next == '$' ? *++next : 0) {
        case 'd': append(text, "r%u", written = below(&g->random, g->pool)); break;
        case 's': append(text, "r%u", any_source(g)); break;
        case 'i': append(text, "r%u", identity(g).number); break;
        case 'p': append(text, "p%u", below(&g->random, PREDICATE_COUNT)); break;
        case 'q': append(text, "%s", any_predicate(g).text); break;
        case 'g':
            if (one_in(&g->random, 7))
                append(text, "@%s ", any_predicate(g).text);
            break;
        default: append(text, "%c", *next);
        }
    }
    append(text, "\n");
    g->recent = written;
    g->cost += g->at.repeats;
}

unsigned claim(Generator *g, unsigned count) {
    uint64_t bits = (UINT64_C(1) << count) - 1;
    unsigned first = below(&g->random, g->pool - count + 1);
    if (g->claimed & bits << first)
        first = below(&g->random, g->pool - count + 1);
    if (g->claimed & bits << first)
        for (first = R_SPARE; g->claimed & bits << first;)
            first++;
    if (first + count > R_THREAD)
        abort();
    g->claimed |= bits << first;
    return first;
}

// Set on the spot, set once at the start, or passed as an argument.
unsigned constant(Generator *g, uint32_t value) {
    unsigned slot = 0;
    while (slot < g->constant_count && g->values[slot] != value)
        slot++;
    if (slot == COUNT_OF(g->values) || one_in(&g->random, 2)) {
        unsigned number = claim(g, 1);
        write_line(g, "mov_imm r%u, %#x", number, value);
        return number;
    }
    if (slot == g->constant_count) {
        g->values[g->constant_count++] = value;
        if (one_in(&g->random, 2))
            g->result->scene.arguments[R_CONSTANTS + slot] = value;
        else
            append(&g->hoisted, "    mov_imm r%u, %#x\n", R_CONSTANTS + slot, value);
    }
    return R_CONSTANTS + slot;
}

static uint32_t small_number(Generator *g) {
    return ONE_OF(&g->random, 1, 1, 2, 2, 3, 4, 4, 5, 7, 8, 12, 15, 16, 31, 32, 33, 64, 100, 256);
}

static Index starting_index(Generator *g) {
    const Scene *scene = &g->result->scene;
    if (!one_in(&g->random, 3))
        return identity(g);
    const struct {
        Special special;
        uint32_t count;
    } choices[] = {{SR_thread_id_x, scene->workgroup[0]},
                   {SR_thread_id_y, scene->workgroup[1]},
                   {SR_thread_id_z, scene->workgroup[2]},
                   {SR_workgroup_id_x, scene->grid[0]},
                   {SR_workgroup_id_y, scene->grid[1]},
                   {SR_lane_id, scene->wave_width},
                   {SR_wave_id, (g->threads - 1) / scene->wave_width + 1}};
    unsigned choice = below(&g->random, COUNT_OF(choices)), number = claim(g, 1);
    write_line(g, "mov_sr r%u, %s", number, isa_special_names[choices[choice].special]);
    return (Index){number, choices[choice].count - 1};
}

// Index arithmetic as real kernels have it, too small to wrap.
Index bounded_index(Generator *g) {
    static const Op steps[] = {OP_iadd, OP_iadd, OP_imul, OP_imad, OP_imad, OP_shl, OP_shr,
                               OP_udiv, OP_idiv, OP_umod, OP_imod, OP_and,  OP_xor, OP_umin};
    Index index = starting_index(g);
    for (unsigned count = below(&g->random, 3); count > 0; count--) {
        Op op = PICK(&g->random, steps);
        uint32_t k = op == OP_shl || op == OP_shr ? below(&g->random, 6) : small_number(g);
        unsigned operand = constant(g, k), result = claim(g, 1);
        if (op == OP_imad) {
            Index other = starting_index(g);
            write_line(g, "imad r%u, r%u, r%u, r%u", result, index.number, operand, other.number);
            index.most = index.most * k + other.most;
        } else {
            write_line(g, "%s r%u, r%u, r%u", isa_ops[op].mnemonic, result, index.number, operand);
            if (op == OP_umod || op == OP_imod || op == OP_and)
                index.most = k;
            else
                index.most = model_binary(op == OP_xor ? OP_iadd : op, index.most, k);
        }
        index.number = result;
    }
    return index;
}

// Often puts a place where the integers wrap among a workgroup's values.
static uint32_t awkward_number(Generator *g) {
    uint32_t offset =
        below(&g->random, g->threads * (one_in(&g->random, 2) ? g->workgroups : 1) + 1);
    switch (below(&g->random, 8)) {
    case 0: return offset;
    case 1: return -offset;
    case 2: return 0x80000000 - offset;
    case 3: return -small_number(g);
    case 4: return (uint32_t)random_operand(&g->random, TYPE_U32);
    case 5: return 1U << (20 + below(&g->random, 12));
    default: return small_number(g);
    }
}

// The same arithmetic with no care for range.
unsigned wild_index(Generator *g) {
    static const Op steps[] = {OP_iadd, OP_iadd, OP_iadd, OP_isub, OP_isub, OP_imul,   OP_imul,
                               OP_imad, OP_shl,  OP_shr,  OP_sar,  OP_and,  OP_or,     OP_xor,
                               OP_udiv, OP_umod, OP_idiv, OP_imod, OP_imin, OP_imax,   OP_umin,
                               OP_umax, OP_ineg, OP_not,  OP_iabs, OP_bfe,  OP_iclamp, OP_imul_hi};
    unsigned from = one_in(&g->random, 6) ? g->recent : starting_index(g).number;
    unsigned result = claim(g, 1);
    for (unsigned count = 1 + below(&g->random, 4); count > 0; count--, from = result) {
        Op op = PICK(&g->random, steps);
        const char *name = isa_ops[op].mnemonic;
        uint64_t claimed = g->claimed;
        unsigned other =
            one_in(&g->random, 4) ? starting_index(g).number : constant(g, awkward_number(g));
        bool swapped = one_in(&g->random, 5);
        if (source_count(op) == 1)
            write_line(g, "%s r%u, r%u", name, result, from);
        else if (source_count(op) == 2)
            write_line(g, "%s r%u, r%u, r%u", name, result, swapped ? other : from,
                       swapped ? from : other);
        else if (swapped || op == OP_imad)
            write_line(g, "%s r%u, r%u, r%u, $i", name, result, from, other);
        else
            write_line(g, "%s r%u, r%u, r%u, r%u", name, result, from, other,
                       constant(g, small_number(g)));
        g->claimed = claimed;
    }
    return result;
}

Predicate comparison(Generator *g, const char *mnemonic, unsigned left, unsigned right) {
    char number = (char)('0' + below(&g->random, PREDICATE_COUNT));
    write_line(g, "%s p%c, r%u, r%u", mnemonic, number, left, right);
    return (Predicate){{'p', number}};
}

Predicate condition(Generator *g, bool uniform) {
    unsigned left, right;
    Op op = any_op_between(g, OP_icmp_eq, OP_ucmp_ge);
    unsigned choice = below(&g->random, 8);
    if (uniform) {
        left = choice < 5 ? R_WORKGROUP : R_ARGUMENT;
        if (g->at.converged && g->at.loops && choice % 2)
            left = g->at.counters[g->at.loops - 1].number;
        right = constant(g, below(&g->random, 4));
    } else if (choice == 0) {
        return any_predicate(g);
    } else if (choice <= 2) {
        op = any_op_between(g, OP_icmp_eq, OP_fcmp_unord);
        left = any_source(g);
        right = any_source(g);
    } else if (choice == 3) {
        left = wild_index(g);
        right = one_in(&g->random, 4) ? identity(g).number : constant(g, awkward_number(g));
    } else {
        Index index = bounded_index(g);
        uint32_t within = below(&g->random, index.most + 1);
        left = index.number;
        right = constant(g, ONE_OF(&g->random, within, within, within, within, within & ~15U, 0,
                                   index.most, index.most + 1));
    }
    bool swapped = one_in(&g->random, 4);
    Predicate p =
        comparison(g, isa_ops[op].mnemonic, swapped ? right : left, swapped ? left : right);
    return one_in(&g->random, 3) ? (Predicate){{'!', 'p', p.text[1]}} : p;
}

// Any operands, so destinations overlap sources in every way, and pairs by halves.
static void write_with_any_operands(Generator *g, Op op) {
    Text line = {0};
    append(&line, "$g%s ", isa_ops[op].mnemonic);
    for (unsigned i = 0; i < MAX_OPERANDS && isa_ops[op].operands[i].kind != OPERAND_NONE; i++) {
        Operand operand = isa_ops[op].operands[i];
        append(&line, "%s", i ? ", " : "");
        if (operand.kind == OPERAND_PREDICATE_WRITE || operand.kind == OPERAND_PREDICATE_READ)
            append(&line, "%s", i ? "$q" : "$p");
        else if (operand.type == TYPE_F64)
            append(&line, "r%u", below(&g->random, g->pool - 1));
        else if (i > 0 && one_in(&g->random, 6))
            append(&line, "r%u", constant(g, (uint32_t)random_operand(&g->random, operand.type)));
        else
            append(&line, "%s", i ? "$s" : "$d");
    }
    write_line(g, "%s", line.items);
    free(line.items);
}

void arithmetic_statement(Generator *g) {
    static const Op common[] = {OP_iadd, OP_iadd,   OP_isub,       OP_imul, OP_imad, OP_xor,
                                OP_xor,  OP_and,    OP_shl,        OP_shr,  OP_fadd, OP_fadd,
                                OP_fsub, OP_fmul,   OP_fmul,       OP_fma,  OP_fma,  OP_fmax,
                                OP_fneg, OP_select, OP_cvt_f32_i32};
    for (unsigned count = 1 + below(&g->random, 3); count > 0; count--)
        write_with_any_operands(g, one_in(&g->random, 2) ? PICK(&g->random, common)
                                                         : any_op_between(g, OP_iadd, OP_select));
}

void index_statement(Generator *g) {
    unsigned result = one_in(&g->random, 4) ? bounded_index(g).number : wild_index(g);
    if (one_in(&g->random, 3))
        write_line(g, "%s $p, r%u, $s", isa_ops[any_op_between(g, OP_icmp_eq, OP_ucmp_ge)].mnemonic,
                   result);
    if (one_in(&g->random, 2))
        write_line(g, "$gmov $d, r%u", result);
    else
        keep(g, result);
}

void move_statement(Generator *g) {
    switch (below(&g->random, 7)) {
    case 0: write_line(g, "$gmov_sr $d, %s", PICK(&g->random, isa_special_names)); break;
    case 1:
        write_line(g, "$gmov_imm $d, %#x", (uint32_t)random_operand(&g->random, TYPE_U32));
        break;
    case 2:
        write_line(g, "$gmov_imm $d, %#x", (uint32_t)random_operand(&g->random, TYPE_F32));
        break;
    case 3: write_line(g, "select $d, %s, $s, $s", condition(g, one_in(&g->random, 4)).text); break;
    case 4: {
        unsigned a = claim(g, 1), b = claim(g, 1), held = claim(g, 1);
        write_line(g, "mov r%u, r%u", held, a);
        write_line(g, "$gmov r%u, r%u", a, b);
        write_line(g, "mov r%u, r%u", b, held);
        break;
    }
    default: write_line(g, "$gmov $d, $s");
    }
}

void collective_statement(Generator *g) {
    if (one_in(&g->random, 2)) {
        write_with_any_operands(g, any_op_between(g, OP_wave_shuffle, OP_wave_reduce_fmax));
        return;
    }
    uint32_t width = g->result->scene.wave_width, any = below(&g->random, width + 2);
    unsigned lane = one_in(&g->random, 4)
                        ? bounded_index(g).number
                        : constant(g, ONE_OF(&g->random, any, any, any, 0, 1, 2, width / 2, ~any));
    write_line(g, "$g%s $d, $s, r%u",
               isa_ops[any_op_between(g, OP_wave_shuffle, OP_wave_broadcast)].mnemonic, lane);
    if (one_in(&g->random, 2))
        write_line(g, "%s $d, $s, r%u", one_in(&g->random, 2) ? "iadd" : "fadd", g->recent);
}
