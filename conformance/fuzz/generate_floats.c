// Keeping the bits of a NaN out of a portable kernel's results. A float that arithmetic gave is
// read only by more arithmetic of its type, until a NaN in it has been replaced by a fixed one.
#include "conformance/fuzz/format.h"
#include "conformance/fuzz/generate_state.h"

static const char *conversion(Type to, Type from) {
    Op op = 0;
    while (isa_ops[op].form != FORM_UNARY || isa_ops[op].operands[0].type != to ||
           isa_ops[op].operands[1].type != from)
        op++;
    return isa_ops[op].mnemonic;
}

// `tested` holds the value as an f32.
static void replace_nan(Generator *g, unsigned number, Type type, unsigned tested) {
    Predicate p = comparison(g, "fcmp_unord", tested, tested);
    uint64_t nan = format_of(type).sign - 1;
    for (unsigned i = 0; i < isa_type_registers(type); i++, nan >>= 32)
        write_line(g, "@%s mov_imm r%u, %#x", p.text, number + i, (uint32_t)nan);
}

static void widen(Generator *g, unsigned number, Type type) {
    write_line(g, "%s r%d, r%u", conversion(TYPE_F32, type), R_TESTED, number);
}

static void make_halves_canonical(Generator *g, unsigned number, Type half) {
    write_line(g, "mov_imm r%d, 16", R_TESTED);
    write_line(g, "shr r%d, r%u, r%d", R_HELD, number, R_TESTED);
    make_canonical(g, R_HELD, half);
    widen(g, number, half);
    write_line(g, "%s r%u, r%d", conversion(half, TYPE_F32), number, R_TESTED);
    replace_nan(g, number, half, R_TESTED);
    write_line(g, "mov_imm r%d, 16", R_TESTED);
    write_line(g, "bfi r%u, r%u, r%d, r%d, r%d", number, number, R_HELD, R_TESTED, R_TESTED);
}

void make_canonical(Generator *g, unsigned number, Type type) {
    if (!g->portable || !isa_types[type].is_float)
        return;
    if (is_packed(type)) {
        make_halves_canonical(g, number, element_type(type));
    } else if (type == TYPE_F32) {
        replace_nan(g, number, type, number);
    } else {
        widen(g, number, type);
        replace_nan(g, number, type, R_TESTED);
    }
}
