// bench-commands: the time and memory of whole processes. See README.md.
//
// Files are streamed, never held: a child's peak memory starts from its parent's.
#include <err.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>

#include "support/error.h"
#include "tests/bench/process.h"

enum { MANY = 201, FEW = 5, LARGE = 1 << 24, LARGE_MIB = LARGE * 4 >> 20, LONG_KERNEL = 1000000 };

static void report(const char *what, Cost cost, double device_mib) {
    printf("%-46s %9.2f %9.2f %9.1f\n", what, cost.best_ms, cost.median_ms,
           cost.peak_mib - device_mib);
    fflush(stdout);
}

static FILE *open_file(const char *path, const char *mode) {
    FILE *file = fopen(path, mode);
    if (!file)
        err(STATUS_USAGE, "%s", path);
    return file;
}

// An .npy file ends with its elements.
static FILE *open_large_array(const char *path) {
    FILE *file = open_file(path, "rb");
    if (fseek(file, -(long)LARGE * 4, SEEK_END))
        errx(STATUS_BAD_INPUT, "%s is too short", path);
    return file;
}

static float next_float(FILE *file) {
    float value;
    if (fread_unlocked(&value, sizeof value, 1, file) != 1)
        errx(STATUS_BAD_INPUT, "an array ends early");
    return value;
}

static void expect_last_line(double expected) {
    FILE *file = open_file("stdout", "r");
    char line[256] = "", *end;
    while (fgets(line, sizeof line, file)) {
    }
    fclose(file);
    if (strtod(line, &end) != expected || end == line)
        errx(STATUS_BAD_INPUT, "expected %.17g, and wave-emu printed %s", expected, line);
}

static void expect_same_files(const char *left_path, const char *right_path) {
    FILE *left = open_file(left_path, "rb"), *right = open_file(right_path, "rb");
    for (int byte = 0; byte != EOF;)
        if ((byte = getc_unlocked(left)) != getc_unlocked(right))
            errx(STATUS_BAD_INPUT, "%s and %s differ", left_path, right_path);
    fclose(left);
    fclose(right);
}

static void add_256(const char *what, const char *kernel, unsigned grid, unsigned repetitions) {
    Cost cost = process_run(repetitions,
                            "wave-emu %s --grid %u --param a=f32[256]:iota --param b=f32[256]:iota "
                            "--param c=f32[256] --param n=256 --print c",
                            kernel, grid);
    expect_last_line(255 + 255);
    report(what, cost, 0);
}

static void add_large_files(void) {
    const char *start = "wave-emu examples/vector_add.wave";
    process_run(1,
                "%s --param a=f32[%d]:random --param b=f32[%d]:iota --param c=f32[1] --param n=0 "
                "--save a=a.npy --save b=b.npy",
                start, LARGE, LARGE);
    Cost cost = process_run(FEW,
                            "%s --grid %d --param a=a.npy --param b=b.npy --param c=f32[%d] "
                            "--param n=%d --save c=c.npy",
                            start, LARGE / 256, LARGE, LARGE);
    FILE *a = open_large_array("a.npy"), *b = open_large_array("b.npy");
    FILE *c = open_large_array("c.npy");
    for (int i = 0; i < LARGE; i++)
        if (next_float(a) + next_float(b) != next_float(c))
            errx(STATUS_BAD_INPUT, "element %d of c.npy is wrong", i);
    fclose(a);
    fclose(b);
    fclose(c);
    report("wave-emu, add two 64 MiB .npy files and save", cost, 3 * LARGE_MIB);
}

static void reduce_large_file(void) {
    const char *start = "wave-emu examples/reduction.wave --param sum=u32[1]";
    process_run(1, "%s --param in=u32[%d]:iota --param n=0 --save in=in.npy", start, LARGE);
    Cost cost =
        process_run(FEW, "%s --grid 1024 --param in=in.npy --param n=%d --print sum", start, LARGE);
    expect_last_line((uint32_t)((uint64_t)LARGE * (LARGE - 1) / 2));
    report("wave-emu, sum a 64 MiB .npy file", cost, LARGE_MIB);
}

// Every thread makes an atomic, and their order is fixed: none may be kept for long.
static void count_on_huge_grid(void) {
    Cost cost = process_run(1, "wave-emu examples/histogram.wave --grid 400000 --param n=512 "
                               "--param bytes=u8[512]:iota --param bins=u32[256] "
                               "--param shift=0 --print bins");
    expect_last_line(2);
    report("wave-emu, 100 million threads with atomics", cost, 0);
}

static void write_long_kernel(const char *path) {
    FILE *file = open_file(path, "w");
    fputs(".kernel long\n", file);
    for (unsigned i = 0; i < LONG_KERNEL / 8; i++) {
        unsigned r = 4 + i % 200;
        fprintf(file,
                "    mov_imm r%u, %u ; a comment\n    ucmp_lt p1, r%u, r%u\n    if p1\n"
                "        device_load_u32 r%u, r0\n        fma r%u, r%u, r2, r3\n"
                "        @p1 local_store_u32 r1, r%u\n    endif\n    iadd r0, r0, r%u\n",
                r, i, r, r + 1, r + 2, r + 3, r + 2, r + 3, r);
    }
    fputs(".end\n", file);
    if (fclose(file))
        err(STATUS_USAGE, "%s", path);
}

// Leaves the binary in out.wbin.
static void round_trip(const char *path, const char *size, unsigned repetitions) {
    Cost assembling = process_run(repetitions, "wave-asm %s -o out.wbin", path);
    Cost disassembling = process_run(repetitions, "wave-dis out.wbin -o back.wave");
    process_run(1, "wave-asm back.wave -o back.wbin");
    expect_same_files("out.wbin", "back.wbin");
    char what[64];
    snprintf(what, sizeof what, "wave-asm, %s", size);
    report(what, assembling, 0);
    snprintf(what, sizeof what, "wave-dis, %s", size);
    report(what, disassembling, 0);
}

int main(int argc, char **argv) {
    if (argc != 2 || argv[1][0] == '-')
        errx(STATUS_USAGE, "run it from the source's root, as: bench-commands BUILD_FOLDER");
    process_start(argv[1]);
    printf("%-46s %9s %9s %9s\n", "whole processes", "best ms", "median ms", "extra MiB");

    write_long_kernel("long.wave");
    round_trip("long.wave", "a million instructions", FEW);
    round_trip("examples/vector_add.wave", "vector_add", MANY);
    add_256("wave-emu, one workgroup from .wbin", "out.wbin", 1, MANY);
    add_256("wave-emu, one workgroup from .wave", "examples/vector_add.wave", 1, MANY);
    add_large_files();
    reduce_large_file();
    add_256("wave-emu, 4 billion threads, nearly all idle", "out.wbin", 16000000, 1);
    count_on_huge_grid();
    return STATUS_OK;
}
