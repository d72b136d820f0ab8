// Built with -O2 -march=native and none of the project's floating-point flags.
#include "tests/bench/plain.h"

#include <math.h>

void plain_saxpy(const Argument *arguments) {
    const float *x = arguments[0].buffer, *y = arguments[1].buffer;
    float *z = arguments[2].buffer, a = arguments[3].f32;
    size_t n = arguments[4].u32;
    for (size_t i = 0; i < n; i++)
        z[i] = a * x[i] + y[i];
}

void plain_nbody(const Argument *arguments) {
    const struct { float x, y, z, mass; } *bodies = arguments[0].buffer;
    float *out = arguments[1].buffer;
    size_t n = arguments[2].u32;
    for (size_t i = 0; i < n; i++) {
        float ax = 0, ay = 0, az = 0;
        for (size_t j = 0; j < n; j++) {
            float dx = bodies[j].x - bodies[i].x;
            float dy = bodies[j].y - bodies[i].y;
            float dz = bodies[j].z - bodies[i].z;
            float inverse = 1 / sqrtf(0.01F + dx * dx + dy * dy + dz * dz);
            float pull = bodies[j].mass * (inverse * inverse * inverse);
            ax += dx * pull;
            ay += dy * pull;
            az += dz * pull;
        }
        out[3 * i] = ax;
        out[3 * i + 1] = ay;
        out[3 * i + 2] = az;
    }
}

void plain_hash(const Argument *arguments) {
    uint32_t *out = arguments[0].buffer, rounds = arguments[1].u32, n = arguments[2].u32;
    for (uint32_t i = 0; i < n; i++) {
        uint32_t h = i;
        for (uint32_t round = 0; round < rounds; round++)
            h = (h ^ h >> 15) * 0x2c1b3c6d + round;
        out[i] = h;
    }
}

void plain_collatz(const Argument *arguments) {
    const uint32_t *starts = arguments[0].buffer;
    uint32_t *steps = arguments[1].buffer;
    size_t n = arguments[2].u32;
    for (size_t i = 0; i < n; i++) {
        uint32_t count = 0;
        for (uint32_t x = starts[i]; x != 1; count++)
            x = x & 1 ? 3 * x + 1 : x / 2;
        steps[i] = count;
    }
}

void plain_gather(const Argument *arguments) {
    const uint32_t *table = arguments[0].buffer, *index = arguments[1].buffer;
    uint32_t *out = arguments[2].buffer;
    size_t n = arguments[3].u32;
    for (size_t i = 0; i < n; i++)
        out[i] = table[index[i]];
}

void plain_scatter(const Argument *arguments) {
    const uint32_t *in = arguments[0].buffer, *index = arguments[1].buffer;
    uint32_t *out = arguments[2].buffer;
    size_t n = arguments[3].u32;
    for (size_t i = 0; i < n; i++)
        out[index[i]] = in[i];
}

void plain_stencil(const Argument *arguments) {
    const float *in = arguments[0].buffer;
    float *out = arguments[1].buffer;
    size_t width = arguments[2].u32, height = arguments[3].u32;
    for (size_t y = 1; y < height - 1; y++)
        for (size_t x = 1; x < width - 1; x++) {
            size_t i = y * width + x;
            out[i] = (in[i - 1] + in[i + 1] + in[i - width] + in[i + width]) * 0.25F;
        }
}

void plain_matmul(const Argument *arguments) {
    const float *a = arguments[0].buffer, *b = arguments[1].buffer;
    float *c = arguments[2].buffer;
    size_t m = arguments[3].u32, n = arguments[4].u32, k = arguments[5].u32;
    for (size_t row = 0; row < m; row++)
        for (size_t column = 0; column < n; column++) {
            float sum = 0;
            for (size_t i = 0; i < k; i++)
                sum += a[row * k + i] * b[i * n + column];
            c[row * n + column] = sum;
        }
}

void plain_reduction(const Argument *arguments) {
    const uint32_t *in = arguments[0].buffer;
    uint32_t *out = arguments[1].buffer, sum = 0;
    size_t n = arguments[2].u32;
    for (size_t i = 0; i < n; i++)
        sum += in[i];
    *out = sum;
}

void plain_histogram(const Argument *arguments) {
    const uint8_t *bytes = arguments[0].buffer;
    uint32_t *bins = arguments[1].buffer, shift = arguments[2].u32;
    size_t n = arguments[3].u32;
    for (size_t i = 0; i < n; i++)
        bins[bytes[i] >> shift]++;
}

void plain_bincount(const Argument *arguments) {
    const uint32_t *keys = arguments[0].buffer;
    uint32_t *bins = arguments[1].buffer;
    size_t n = arguments[2].u32;
    for (size_t i = 0; i < n; i++)
        bins[keys[i]]++;
}

// The kernel learns the number of rows from its grid, and ignores the last argument.
void plain_scan(const Argument *arguments) {
    const uint32_t *in = arguments[0].buffer;
    uint32_t *out = arguments[1].buffer;
    size_t n = arguments[2].u32, rows = arguments[3].u32;
    for (size_t row = 0; row < rows; row++) {
        uint32_t sum = 0;
        for (size_t i = row * n; i < (row + 1) * n; i++)
            out[i] = sum += in[i];
    }
}

void plain_row_share(const Argument *arguments) {
    const float *in = arguments[0].buffer;
    float *out = arguments[1].buffer;
    size_t n = arguments[2].u32;
    for (size_t row = 0; row < n; row += 32) {
        float sum = 0;
        for (size_t i = 0; i < 32; i++)
            sum += in[row + i];
        for (size_t i = 0; i < 32; i++)
            out[row + i] = in[row + i] / sum;
    }
}

#ifdef HALF
void plain_cubic_f16(const Argument *arguments) {
    const HALF *in = arguments[0].buffer;
    HALF *out = arguments[1].buffer;
    size_t n = arguments[2].u32;
    for (size_t i = 0; i < n; i++) {
        float x = in[i];
        HALF y = (HALF)(0.125F * x + 0.25F);
        y = (HALF)(y * x + 0.5F);
        out[i] = (HALF)(y * x + 1.0F);
    }
}
#endif

void plain_libm(const Argument *arguments) {
    const float *in = arguments[0].buffer;
    float *out = arguments[1].buffer;
    size_t n = arguments[2].u32;
    for (size_t i = 0; i < n; i++) {
        float x = in[i];
        out[i] = exp2f(-x) * sinf(8 * x) + log2f(1 + x) * cosf(3 * x);
    }
}

// Last in the file, since contraction stays off from here on: it would change the counts.
#ifdef __clang__
#pragma STDC FP_CONTRACT OFF
#else
#pragma GCC optimize("fp-contract=off")
#endif
void plain_mandelbrot(const Argument *arguments) {
    uint32_t *steps = arguments[0].buffer;
    uint32_t width = arguments[1].u32, height = arguments[2].u32, limit = arguments[3].u32;
    for (uint32_t row = 0; row < height; row++)
        for (uint32_t column = 0; column < width; column++) {
            float cx = ((float)column + 0.5F) / (float)width * 3 - 2;
            float cy = ((float)row + 0.5F) / (float)height * 2.5F - 1.25F;
            float x = 0, y = 0;
            uint32_t step = 0;
            for (; step < limit && x * x + y * y <= 4; step++) {
                float next_x = x * x - y * y + cx;
                y = 2 * x * y + cy;
                x = next_x;
            }
            steps[row * width + column] = step;
        }
}
