// Runs the built commands in a scratch folder, and measures them from start to exit.
#ifndef TESTS_BENCH_PROCESS_H
#define TESTS_BENCH_PROCESS_H

typedef struct {
    double best_ms, median_ms, peak_mib;
} Cost;

// Moves to a new folder, removed at exit, in which `examples` leads to the source's examples.
void process_start(const char *build_folder);

// Standard output goes to the file "stdout". A command that fails ends the program.
// The line is split at spaces.
Cost process_run(unsigned repetitions, const char *format, ...)
    __attribute__((format(printf, 2, 3)));

#endif
