#include "tests/bench/workloads.h"

#include <math.h>

enum { WORKGROUP = 256, TILE = 16, GEMM_TILE = 128, ITEMS_PER_STRIDING_THREAD = 64 };

static uint32_t scaled(double full_size, double scale) {
    return (uint32_t)ceil(full_size * scale);
}

static uint32_t groups(uint32_t items, uint32_t per_group) {
    return (items + per_group - 1) / per_group;
}

static void number(Job *job, uint32_t value) {
    job_number(job, (Argument){.u32 = value});
}

static void random_words(Job *job, size_t count, uint32_t least, uint32_t choices) {
    uint32_t *words = job_input(job, count, sizeof *words);
    for (size_t i = 0; i < count; i++)
        words[i] = least + job_random(job, choices);
}

// Above 0 and up to 1, in steps of 2^-bits. With few bits, sums of products are exact in any order.
static void random_floats(Job *job, size_t count, int bits) {
    float *floats = job_input(job, count, sizeof *floats), step = ldexpf(1, -bits);
    for (size_t i = 0; i < count; i++)
        floats[i] = (float)(1 + job_random(job, 1U << bits)) * step;
}

// Ends the arguments with n, and covers n items with a row of workgroups.
static void over_items(Job *job, uint32_t n, uint32_t per_thread) {
    number(job, n);
    job->grid[0] = groups(n, WORKGROUP * per_thread);
    job->grid[1] = 1;
    job->items = n;
}

static void over_square(Job *job, uint32_t side, uint32_t tile) {
    number(job, side);
    number(job, side);
    job->grid[0] = job->grid[1] = groups(side, tile);
    job->items = (double)side * side;
}

static void saxpy(Job *job, double scale) {
    uint32_t n = scaled(48e6, scale);
    random_floats(job, n, 12);
    random_floats(job, n, 12);
    job_output(job, n, sizeof(float));
    job_number(job, (Argument){.f32 = 2.5F});
    over_items(job, n, 1);
}

static void nbody(Job *job, double scale) {
    uint32_t n = scaled(4000, sqrt(scale));
    random_floats(job, (size_t)n * 4, 24);
    job_output(job, n, 3 * sizeof(float));
    over_items(job, n, 1);
    job->items *= n;
}

static void hash(Job *job, double scale) {
    uint32_t n = scaled(400e3, scale);
    job_output(job, n, sizeof(uint32_t));
    number(job, 100);
    over_items(job, n, 1);
}

static void mandelbrot(Job *job, double scale) {
    uint32_t side = scaled(560, sqrt(scale));
    job_output(job, (size_t)side * side, sizeof(uint32_t));
    over_square(job, side, TILE);
    number(job, 256);
}

static void collatz(Job *job, double scale) {
    uint32_t n = scaled(250e3, scale);
    random_words(job, n, 1, 100000); // none of these climbs past 32 bits
    job_output(job, n, sizeof(uint32_t));
    over_items(job, n, 1);
}

static void gather(Job *job, double scale) {
    uint32_t n = scaled(24e6, scale), table = scaled(1e6, scale);
    random_words(job, table, 0, UINT32_MAX);
    random_words(job, n, 0, table);
    job_output(job, n, sizeof(uint32_t));
    over_items(job, n, 1);
}

static void scatter(Job *job, double scale) {
    uint32_t n = scaled(10e6, scale);
    random_words(job, n, 0, UINT32_MAX);
    uint32_t *index = job_input(job, n, sizeof *index);
    for (uint32_t i = 0; i < n; i++) {
        uint32_t other = job_random(job, i + 1);
        index[i] = other == i ? i : index[other];
        index[other] = i;
    }
    job_output(job, n, sizeof(uint32_t));
    over_items(job, n, 1);
}

static void stencil(Job *job, double scale) {
    uint32_t side = scaled(6500, sqrt(scale));
    random_floats(job, (size_t)side * side, 12);
    job_output(job, (size_t)side * side, sizeof(float));
    over_square(job, side, TILE);
}

static void matrices(Job *job, uint32_t side, uint32_t depth, uint32_t tile) {
    random_floats(job, (size_t)side * depth, 6);
    random_floats(job, (size_t)depth * side, 6);
    job_output(job, (size_t)side * side, sizeof(float));
    over_square(job, side, tile);
    number(job, depth);
    // A small size pays for whole tiles, and must not look slower for it.
    job->items = pow(job->grid[0] * tile, 2) * depth;
}

static void matmul(Job *job, double scale) {
    uint32_t side = scaled(396, cbrt(scale));
    matrices(job, side, side, TILE);
}

static void gemm(Job *job, double scale) {
    // Mostly the depth shrinks, so that a small size still has workgroups for several threads.
    matrices(job, scaled(500, pow(scale, 1.0 / 6)), scaled(250, pow(scale, 2.0 / 3)), GEMM_TILE);
}

static void reduction(Job *job, double scale) {
    uint32_t n = scaled(80e6, scale);
    random_words(job, n, 0, UINT32_MAX);
    job_output(job, 1, sizeof(uint32_t));
    over_items(job, n, ITEMS_PER_STRIDING_THREAD);
}

static void histogram(Job *job, double scale) {
    uint32_t n = scaled(80e6, scale);
    random_words(job, groups(n, sizeof(uint32_t)), 0, UINT32_MAX);
    job_output(job, 256, sizeof(uint32_t));
    number(job, 0);
    over_items(job, n, ITEMS_PER_STRIDING_THREAD);
}

static void bincount(Job *job, double scale) {
    uint32_t n = scaled(60e6, scale), bins = 4096;
    random_words(job, n, 0, bins);
    job_output(job, bins, sizeof(uint32_t));
    over_items(job, n, 1);
}

static void scan(Job *job, double scale) {
    uint32_t n = 4000, rows = scaled(13000, scale);
    random_words(job, (size_t)rows * n, 0, UINT32_MAX);
    job_output(job, (size_t)rows * n, sizeof(uint32_t));
    number(job, n);
    number(job, rows);
    job->items = job->grid[0] = rows;
    job->grid[1] = 1;
}

static void row_share(Job *job, double scale) {
    uint32_t n = 32 * scaled(900e3, scale);
    random_floats(job, n, 12);
    job_output(job, n, sizeof(float));
    over_items(job, n, 1);
}

static void cubic_f16(Job *job, double scale) {
    uint32_t n = scaled(30e6, scale);
    uint16_t *halves = job_input(job, n, sizeof *halves);
    for (size_t i = 0; i < n; i++)
        halves[i] = (uint16_t)(0x3000 + job_random(job, 0x1000)); // from 1/8 to 2
    job_output(job, n, sizeof *halves);
    over_items(job, n, 1);
}

static void libm(Job *job, double scale) {
    uint32_t n = scaled(1.5e6, scale);
    random_floats(job, n, 24);
    job_output(job, n, sizeof(float));
    over_items(job, n, 1);
}

#define OWN(name) #name, "tests/bench/kernels", name
#define EXAMPLE(name) #name, "examples", name

const Workload workloads[] = {
    {OWN(saxpy), plain_saxpy, 0},
    {OWN(stencil), plain_stencil, 0},
    {OWN(nbody), plain_nbody, 1e-5},
    {OWN(hash), plain_hash, 0},
    {EXAMPLE(mandelbrot), plain_mandelbrot, 0},
    {OWN(collatz), plain_collatz, 0},
    {OWN(gather), plain_gather, 0},
    {OWN(scatter), plain_scatter, 0},
    {EXAMPLE(matmul), plain_matmul, 0},
    {EXAMPLE(reduction), plain_reduction, 0},
    {EXAMPLE(histogram), plain_histogram, 0},
    {OWN(bincount), plain_bincount, 0},
    {EXAMPLE(scan), plain_scan, 0},
    {OWN(row_share), plain_row_share, 0},
    {OWN(cubic_f16), plain_cubic_f16, 1e-3},
    {OWN(libm), plain_libm, 1e-6},
    {OWN(gemm), plain_matmul, 0},
};
const size_t workload_count = COUNT_OF(workloads);
