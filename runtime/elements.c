// Elements are made a block at a time: loops of a constant length are the ones that -O2 vectorises.
#include "runtime/elements.h"

#include <sys/param.h>

#include "spec/lanes_f16.h"

enum { BLOCK = 256 };

typedef union {
    uint8_t u8[BLOCK];
    uint16_t u16[BLOCK];
    uint32_t u32[BLOCK];
    float f32[BLOCK];
    double f64[BLOCK];
} Block;

static void narrow_integers(Block *restrict block, Type type, const uint32_t *restrict values) {
    if (isa_types[type].bytes == 1)
        for (int i = 0; i < BLOCK; i++)
            block->u8[i] = (uint8_t)values[i];
    else if (isa_types[type].bytes == 2)
        for (int i = 0; i < BLOCK; i++)
            block->u16[i] = (uint16_t)values[i];
    else
        memcpy(block->u32, values, sizeof block->u32);
}

static void narrow_floats(Block *restrict block, Type type, const double *restrict values) {
    if (type == TYPE_F64) {
        memcpy(block->f64, values, sizeof block->f64);
        return;
    }
    for (int i = 0; i < BLOCK; i++)
        block->f32[i] = (float)values[i];
    if (type == TYPE_F32)
        return;
    // An inexact f32 is made odd, so that rounding it again gives what rounding once would.
    float excess[BLOCK];
    for (int i = 0; i < BLOCK; i++)
        excess[i] = (float)((values[i] - block->f32[i]) * 0x1p100);
    uint32_t halves[BLOCK];
    for (int i = 0; i < BLOCK; i += VECTOR_LANES) {
        VecF lacks = (VecF)vec_load(&excess[i]);
        Vec odd = round_to_odd(vec_load(&block->f32[i]), (Vec)(lacks > 0.0F), (Vec)(lacks < 0.0F));
        vec_store(&halves[i], type == TYPE_F16 ? lane_cvt_f16_f32(odd) : lane_cvt_bf16_f32(odd));
    }
    narrow_integers(block, type, halves);
}

uint64_t element_round(Type type, double value) {
    Block block;
    narrow_floats(&block, type, (double[BLOCK]){value});
    uint64_t bits = 0;
    memcpy(&bits, &block, isa_types[type].bytes);
    return bits;
}

static void store_block(uint8_t *to, Type type, size_t first, size_t count, const Block *block) {
    size_t bytes = isa_types[type].bytes;
    memcpy(to + first * bytes, block, MIN(count - first, BLOCK) * bytes);
}

void elements_iota(uint8_t *to, Type type, size_t count, double scale) {
    for (size_t first = 0; first < count; first += BLOCK) {
        Block block;
        if (isa_types[type].is_float) {
            double values[BLOCK];
            for (int i = 0; i < BLOCK; i++)
                values[i] = ((double)first + i) * scale;
            narrow_floats(&block, type, values);
        } else {
            uint32_t values[BLOCK];
            for (int i = 0; i < BLOCK; i++)
                values[i] = ((uint32_t)first + i) * (uint32_t)(int64_t)scale;
            narrow_integers(&block, type, values);
        }
        store_block(to, type, first, count, &block);
    }
}

static uint64_t split_mix(uint64_t seed, uint64_t index) {
    uint64_t bits = seed + (index + 1) * UINT64_C(0x9e3779b97f4a7c15);
    bits = (bits ^ bits >> 30) * UINT64_C(0xbf58476d1ce4e5b9);
    bits = (bits ^ bits >> 27) * UINT64_C(0x94d049bb133111eb);
    return bits ^ bits >> 31;
}

// As many as the type holds exactly, so that no float rounds up to 1.
static int random_bits(Type type) {
    switch (type) {
    case TYPE_F16: return 11;
    case TYPE_BF16: return 8;
    case TYPE_F32: return 24;
    case TYPE_F64: return 53;
    default: return 8 * isa_types[type].bytes;
    }
}

void elements_random(uint8_t *to, Type type, size_t count, uint64_t seed) {
    int bits = random_bits(type);
    double unit = 1 / (double)(UINT64_C(1) << bits);
    for (size_t first = 0; first < count; first += BLOCK) {
        Block block;
        if (isa_types[type].is_float) {
            double values[BLOCK];
            for (int i = 0; i < BLOCK; i++)
                values[i] = (double)(int64_t)(split_mix(seed, first + i) >> (64 - bits)) * unit;
            narrow_floats(&block, type, values);
        } else {
            uint32_t values[BLOCK];
            for (int i = 0; i < BLOCK; i++)
                values[i] = (uint32_t)(split_mix(seed, first + i) >> (64 - bits));
            narrow_integers(&block, type, values);
        }
        store_block(to, type, first, count, &block);
    }
}
