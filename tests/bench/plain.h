// Each kernel's work as plain serial C. The arguments are the WAVE kernel's, in order.
#ifndef TESTS_BENCH_PLAIN_H
#define TESTS_BENCH_PLAIN_H

#include "tests/bench/job.h"

#if defined __FLT16_MANT_DIG__
#define HALF _Float16
#elif defined __clang__
#define HALF __fp16
#endif

typedef void Plain(const Argument *arguments);

Plain plain_saxpy, plain_nbody, plain_hash, plain_mandelbrot, plain_collatz, plain_gather,
    plain_scatter, plain_stencil, plain_matmul, plain_reduction, plain_histogram, plain_bincount,
    plain_scan, plain_row_share, plain_libm;

#ifdef HALF
Plain plain_cubic_f16;
#else
#define plain_cubic_f16 NULL
#endif

#endif
