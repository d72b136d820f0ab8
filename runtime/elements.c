// Elements are made a block at a time: loops of a constant length are the ones that -O2 vectorises.
#include "runtime/elements.h"

#include <sys/param.h>

#include "runtime/parallel.h"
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
    float residue[BLOCK]; // only its sign matters, and the factor keeps that from underflowing
    for (int i = 0; i < BLOCK; i++)
        residue[i] = (float)((values[i] - block->f32[i]) * 0x1p100);
    uint32_t halves[BLOCK];
    for (int i = 0; i < BLOCK; i += VECTOR_LANES) {
        Vec odd = round_to_odd(vec_load(&block->f32[i]), vec_load(&residue[i]));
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

typedef struct Fill {
    void (*make_block)(const struct Fill *fill, size_t first, Block *block);
    uint8_t *to;
    Type type;
    double scale;
    uint64_t seed;
} Fill;

static void fill_part(void *context, size_t start, size_t end) {
    const Fill *fill = context;
    size_t item_bytes = isa_types[fill->type].bytes, first = start / item_bytes;
    for (size_t at = start; at < end; at += BLOCK * item_bytes, first += BLOCK) {
        Block block;
        fill->make_block(fill, first, &block);
        memcpy(fill->to + at, &block, MIN(end - at, BLOCK * item_bytes));
    }
}

static void make_iota(const Fill *fill, size_t first, Block *block) {
    if (isa_types[fill->type].is_float) {
        double values[BLOCK];
        for (int i = 0; i < BLOCK; i++)
            values[i] = ((double)first + i) * fill->scale;
        narrow_floats(block, fill->type, values);
    } else {
        uint32_t values[BLOCK], step = (uint32_t)(int64_t)fill->scale, value = first * step;
        for (int i = 0; i < BLOCK; i++, value += step)
            values[i] = value;
        narrow_integers(block, fill->type, values);
    }
}

void elements_iota(uint8_t *to, Type type, size_t count, double scale, unsigned threads) {
    Fill fill = {make_iota, to, type, .scale = scale};
    in_parts(count * isa_types[type].bytes, threads, fill_part, &fill);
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

static void make_random(const Fill *fill, size_t first, Block *block) {
    int bits = random_bits(fill->type);
    if (isa_types[fill->type].is_float) {
        double values[BLOCK], unit = 1 / (double)(UINT64_C(1) << bits);
        for (int i = 0; i < BLOCK; i++)
            values[i] = (double)(int64_t)(split_mix(fill->seed, first + i) >> (64 - bits)) * unit;
        narrow_floats(block, fill->type, values);
    } else {
        uint32_t values[BLOCK];
        for (int i = 0; i < BLOCK; i++)
            values[i] = (uint32_t)(split_mix(fill->seed, first + i) >> (64 - bits));
        narrow_integers(block, fill->type, values);
    }
}

void elements_random(uint8_t *to, Type type, size_t count, uint64_t seed, unsigned threads) {
    Fill fill = {make_random, to, type, .seed = seed};
    in_parts(count * isa_types[type].bytes, threads, fill_part, &fill);
}
