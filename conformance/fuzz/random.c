#include "conformance/fuzz/random.h"

#include "conformance/fuzz/format.h"

// SplitMix64.
uint64_t random_bits(Random *random) {
    uint64_t bits = random->state += UINT64_C(0x9E3779B97F4A7C15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xBF58476D1CE4E5B9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94D049BB133111EB);
    return bits ^ bits >> 31;
}

static uint64_t float_edge(Format f, unsigned index) {
    uint64_t half = f.one - f.unit, quiet = f.infinity | f.unit / 2;
    uint64_t magnitudes[EDGE_COUNT / 2] = {
        0,         1,     f.unit - 1,         f.unit,     half,           f.one,
        f.one + 1, quiet, f.one | f.unit / 2, f.infinity, f.infinity - 1, f.infinity + 1};
    return magnitudes[index / 2] | (index % 2 ? f.sign : 0);
}

uint64_t edge_operand(Type type, unsigned index) {
    static const uint32_t integers[EDGE_COUNT] = {
        0,          1,          2,          3,          7,          10,
        31,         32,         33,         255,        0xFFFF,     0x10000,
        0xFFFFFF,   0x1000001,  0x55555555, 0x7FFFFFFE, 0x7FFFFFFF, 0x80000000,
        0x80000001, 0xFFFF0000, 0xFFFFFFE0, 0xFFFFFFF9, 0xFFFFFFFE, 0xFFFFFFFF};
    if (!isa_types[type].is_float)
        return integers[index];
    Format format = format_of(type);
    uint64_t high = is_packed(type) ? float_edge(format, (index * 7 + 3) % EDGE_COUNT) << 16 : 0;
    return high | float_edge(format, index);
}

// Few significant bits, give or take one in the last place: at or beside a tie once rounded.
static uint64_t near_tie(Random *random, int bits) {
    uint64_t value = random_bits(random) | 1;
    value <<= below(random, (uint32_t)bits);
    return value + below(random, 3) - 1;
}

static uint64_t random_float(Random *random, Format f) {
    if (one_in(random, 10))
        return float_edge(f, below(random, EDGE_COUNT));
    // These reach the limits of the integers, of f16 and of f32, and then everything.
    uint32_t reach = ONE_OF(random, 1, 3, 3, 12, 34, 155, 1100);
    int exponent = f.bias - (int)reach + (int)below(random, 2 * reach + 1);
    if (exponent < 0)
        exponent = (int)below(random, 3);
    if (exponent > 2 * f.bias)
        exponent = 2 * f.bias - (int)below(random, 3);
    uint64_t fraction = one_in(random, 2) ? random_bits(random) : near_tie(random, f.fraction_bits);
    return (one_in(random, 2) ? f.sign : 0) | (uint64_t)exponent * f.unit | fraction % f.unit;
}

static uint32_t random_integer(Random *random) {
    uint32_t place = below(random, 32);
    switch (below(random, 6)) {
    case 0: return (uint32_t)edge_operand(TYPE_U32, below(random, EDGE_COUNT));
    case 1: return below(random, 80) - 10;
    case 2: return (1U << place) + below(random, 3) - 1;
    case 3: return (uint32_t)near_tie(random, 32);
    case 4: return (uint32_t)random_bits(random) >> place;
    default: return (uint32_t)random_bits(random);
    }
}

uint64_t random_operand(Random *random, Type type) {
    if (!isa_types[type].is_float)
        return random_integer(random);
    uint64_t value = random_float(random, format_of(type));
    // The scalar 16-bit instructions must ignore the high half, so they get one too.
    if (type != TYPE_F32 && type != TYPE_F64)
        value |= random_float(random, format_of(type)) << 16;
    return value;
}
