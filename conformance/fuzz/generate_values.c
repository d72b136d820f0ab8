// Generated statements that work on registers.
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "conformance/fuzz/format.h"
#include "conformance/fuzz/generate_state.h"

Op any_op(Generator *g, bool (*fits)(const OpInfo *info)) {
    Op ops[OP_COUNT];
    uint32_t count = 0;
    for (Op op = 0; op < OP_COUNT; op++)
        if (fits(&isa_ops[op]))
            ops[count++] = op;
    return any_op_of(g, ops, count);
}

Op any_op_of(Generator *g, const Op *ops, uint32_t count) {
    Op op;
    do
        op = ops[below(&g->random, count)];
    while (!g->offered[op]);
    return op;
}

static bool is_lanewise(const OpInfo *info) {
    return (info->op_class == CLASS_INTEGER || info->op_class == CLASS_FLOAT) &&
           info->form != FORM_FRAGMENT_COMPUTE;
}

static bool compares_words(const OpInfo *info) {
    return info->form == FORM_COMPARE && isa_types[info->operands[1].type].bytes == 4;
}

static bool compares_integers(const OpInfo *info) {
    return compares_words(info) && info->op_class == CLASS_INTEGER;
}

static bool is_collective(const OpInfo *info) {
    return info->op_class == CLASS_WAVE;
}

static bool is_shuffle(const OpInfo *info) {
    return info->form == FORM_SHUFFLE;
}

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

static Predicate plain_predicate(Generator *g) {
    unsigned first = !is_extended(g);
    return (Predicate){{'p', (char)('0' + first + below(&g->random, PREDICATE_COUNT - first))}};
}

static Predicate negated(Predicate p) {
    return (Predicate){{'!', 'p', p.text[1]}};
}

static Predicate any_guard(Generator *g) {
    Predicate p = plain_predicate(g);
    return one_in(&g->random, 2) ? negated(p) : p;
}

Predicate any_predicate(Generator *g) {
    return is_extended(g) ? any_guard(g) : plain_predicate(g);
}

void write_line(Generator *g, const char *format, ...) {
    char line[200];
    va_list arguments;
    va_start(arguments, format);
    g->text.failed |= vsnprintf(line, sizeof line, format, arguments) >= (int)sizeof line;
    va_end(arguments);
    Text *text = &g->text;
    unsigned written = g->recent;
    append(text, "%*s", 4 + 2 * (int)g->at.depth, "");
    for (const char *next = line; *next; next++) {
        switch (*next == '$' ? *++next : 0) {
        case 'd': append(text, "r%u", written = below(&g->random, g->pool)); break;
        case 's': append(text, "r%u", any_source(g)); break;
        case 'i': append(text, "r%u", identity(g).number); break;
        case 'p': append(text, "%s", plain_predicate(g).text); break;
        case 'q': append(text, "%s", any_predicate(g).text); break;
        case 'g':
            if (one_in(&g->random, 7))
                append(text, "@%s ", any_guard(g).text);
            break;
        default: {
            int length = (int)strcspn(next, "$");
            append(text, "%.*s", length, next);
            next += length - 1;
        }
        }
    }
    append(text, "\n");
    g->recent = written;
    g->cost += g->at.repeats;
    if (g->at.depth >= g->deepest) // a statement may open one block of its own
        g->deepest = g->at.depth + 1;
}

unsigned claim(Generator *g, unsigned count) {
    uint64_t bits = (UINT64_C(1) << count) - 1;
    unsigned first = below(&g->random, g->pool - count + 1);
    if (g->claimed & bits << first)
        first = below(&g->random, g->pool - count + 1);
    if (g->claimed & bits << first)
        for (first = g->pool; first < R_THREAD && g->claimed & bits << first;)
            first++;
    if (first > R_THREAD - count)
        g->overflowed = true;
    else
        g->claimed |= bits << first;
    return first;
}

// Set on the spot, set once at the start, or passed as an argument.
unsigned constant(Generator *g, uint32_t value) {
    unsigned slot = 0;
    while (slot < g->constant_count && g->constants[slot].value != value)
        slot++;
    bool is_new = slot == g->constant_count;
    // Loops get the last registers.
    bool is_full = g->registers + 2 * (MAX_LOOPS + 1) >= query(g, QUERY_MAX_REGISTERS);
    if ((is_new && is_full) || one_in(&g->random, 2)) {
        unsigned number = claim(g, 1);
        write_line(g, "mov_imm r%u, %#x", number, value);
        return number;
    }
    if (is_new) {
        unsigned number = g->constants[slot].number = g->registers++;
        g->constants[g->constant_count++].value = value;
        if (one_in(&g->random, 2))
            g->result->scene.arguments[number] = value;
        else
            append(&g->hoisted, "    mov_imm r%u, %#x\n", number, value);
    }
    return g->constants[slot].number;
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

static uint32_t most_after(Op op, uint32_t most, uint32_t k) {
    switch (op) {
    case OP_iadd:
    case OP_xor: return most + k;
    case OP_imul: return most * k;
    case OP_shl: return most << k;
    case OP_shr: return most >> k;
    case OP_udiv:
    case OP_idiv: return most / k;
    case OP_umin: return most < k ? most : k;
    default: return k; // a remainder or a mask
    }
}

// Index arithmetic as real kernels have it, too small to wrap.
Index bounded_index(Generator *g) {
    static const Op steps[] = {OP_iadd, OP_iadd, OP_imul, OP_imad, OP_imad, OP_shl, OP_shr,
                               OP_udiv, OP_idiv, OP_umod, OP_imod, OP_and,  OP_xor, OP_umin};
    Index index = starting_index(g);
    for (unsigned count = below(&g->random, 3); count > 0; count--) {
        Op op = PICK_OP(g, steps);
        uint32_t k = op == OP_shl || op == OP_shr ? below(&g->random, 6) : small_number(g);
        unsigned operand = constant(g, k), result = claim(g, 1);
        if (op == OP_imad) {
            Index other = starting_index(g);
            write_line(g, "imad r%u, r%u, r%u, r%u", result, index.number, operand, other.number);
            index.most = index.most * k + other.most;
        } else {
            write_line(g, "%s r%u, r%u, r%u", isa_ops[op].mnemonic, result, index.number, operand);
            index.most = most_after(op, index.most, k);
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
        Op op = PICK_OP(g, steps);
        const char *name = isa_ops[op].mnemonic;
        uint64_t claimed = g->claimed;
        unsigned other =
            one_in(&g->random, 4) ? starting_index(g).number : constant(g, awkward_number(g));
        bool swapped = one_in(&g->random, 5);
        if (isa_ops[op].form == FORM_UNARY)
            write_line(g, "%s r%u, r%u", name, result, from);
        else if (isa_ops[op].form == FORM_BINARY)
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
    Predicate p = plain_predicate(g);
    write_line(g, "%s %s, r%u, r%u", mnemonic, p.text, left, right);
    return p;
}

Predicate condition(Generator *g, bool uniform) {
    unsigned left, right;
    Op op = any_op(g, compares_integers);
    unsigned choice = below(&g->random, 8);
    if (uniform) {
        left = choice < 5 ? R_WORKGROUP : R_ARGUMENT;
        if (g->at.converged && g->at.loops && choice % 2)
            left = g->at.counters[g->at.loops - 1].number;
        right = constant(g, below(&g->random, 4));
    } else if (choice == 0) {
        return any_predicate(g);
    } else if (choice <= 2) {
        op = any_op(g, compares_words);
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
    return is_extended(g) && one_in(&g->random, 3) ? negated(p) : p;
}

// Any operands, so destinations overlap sources in every way, and pairs by halves. Leaves the
// destination in `recent`.
static void write_with_any_operands(Generator *g, Op op) {
    Text line = {0};
    unsigned written = g->recent;
    append(&line, "$g%s ", isa_ops[op].mnemonic);
    for (unsigned i = 0; i < MAX_OPERANDS && isa_ops[op].operands[i].kind != OPERAND_NONE; i++) {
        Operand operand = isa_ops[op].operands[i];
        unsigned places = g->pool + 1 - isa_type_registers(operand.type);
        append(&line, "%s", i ? ", " : "");
        if (operand.kind == OPERAND_PREDICATE_WRITE || operand.kind == OPERAND_PREDICATE_READ)
            append(&line, "%s", i ? "$q" : "$p");
        else if (i == 0)
            append(&line, "r%u", written = below(&g->random, places));
        else if (places < g->pool)
            append(&line, "r%u", below(&g->random, places));
        else if (one_in(&g->random, 6))
            append(&line, "r%u", constant(g, (uint32_t)random_operand(&g->random, operand.type)));
        else
            append(&line, "$s");
    }
    write_line(g, "%s", line.items ?: "");
    g->text.failed |= line.failed;
    g->recent = written;
    free(line.items);
}

// Feeds a float straight into more arithmetic, which tempts a compiler to fuse or reorder it.
static void continue_float(Generator *g, unsigned number, Type type) {
    static const Op common[] = {OP_fadd, OP_fadd, OP_fsub, OP_fmul, OP_fdiv};
    Op op = one_in(&g->random, 2) ? PICK(&g->random, common) : any_op(g, is_lanewise);
    for (unsigned tries = OP_COUNT;
         isa_ops[op].form != FORM_BINARY || isa_ops[op].operands[0].type != type ||
         isa_ops[op].operands[1].type != type || !g->offered[op];
         op = (op + 1) % OP_COUNT)
        if (tries-- == 0)
            return;
    unsigned count = isa_type_registers(type), other = below(&g->random, g->pool + 1 - count);
    if (other + count > number && number + count > other)
        other = number;
    bool swapped = one_in(&g->random, 2);
    write_line(g, "%s r%u, r%u, r%u", isa_ops[op].mnemonic, number, swapped ? other : number,
               swapped ? number : other);
}

static void write_operation(Generator *g, Op op) {
    Type type = isa_ops[op].operands[0].type;
    write_with_any_operands(g, op);
    if (!is_float_arithmetic(op) || !isa_types[type].is_float)
        return;
    while (one_in(&g->random, 3))
        continue_float(g, g->recent, type);
    make_canonical(g, g->recent, type);
}

void arithmetic_statement(Generator *g) {
    static const Op common[] = {OP_iadd, OP_iadd,   OP_isub,       OP_imul, OP_imad, OP_xor,
                                OP_xor,  OP_and,    OP_shl,        OP_shr,  OP_fadd, OP_fadd,
                                OP_fsub, OP_fmul,   OP_fmul,       OP_fma,  OP_fma,  OP_fmax,
                                OP_fneg, OP_select, OP_cvt_f32_i32};
    for (unsigned count = 1 + below(&g->random, 3); count > 0; count--)
        write_operation(g, one_in(&g->random, 2) ? PICK_OP(g, common) : any_op(g, is_lanewise));
}

void index_statement(Generator *g) {
    unsigned result = one_in(&g->random, 4) ? bounded_index(g).number : wild_index(g);
    if (one_in(&g->random, 3))
        write_line(g, "%s $p, r%u, $s", isa_ops[any_op(g, compares_integers)].mnemonic, result);
    if (one_in(&g->random, 2))
        write_line(g, "$gmov $d, r%u", result);
    else
        keep(g, result);
}

void move_statement(Generator *g) {
    switch (below(&g->random, 7)) {
    case 0: {
        unsigned count = query(g, QUERY_CAP_MMA) ? SR_COUNT : SR_mma_supported;
        write_line(g, "$gmov_sr $d, %s", isa_special_names[below(&g->random, count)]);
        break;
    }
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
        write_operation(g, any_op(g, is_collective));
        return;
    }
    uint32_t width = g->result->scene.wave_width, any = below(&g->random, width + 2);
    unsigned lane = one_in(&g->random, 4)
                        ? bounded_index(g).number
                        : constant(g, ONE_OF(&g->random, any, any, any, 0, 1, 2, width / 2, ~any));
    write_line(g, "$g%s $d, $s, r%u", isa_ops[any_op(g, is_shuffle)].mnemonic, lane);
    if (one_in(&g->random, 2))
        return;
    Op sum = one_in(&g->random, 2) ? OP_iadd : OP_fadd;
    write_line(g, "%s $d, $s, r%u", isa_ops[sum].mnemonic, g->recent);
    make_canonical(g, g->recent, isa_ops[sum].operands[0].type);
}
