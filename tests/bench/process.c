#include "tests/bench/process.h"

#include <err.h>
#include <fcntl.h>
#include <ftw.h>
#include <limits.h>
#include <math.h>
#include <spawn.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/array.h"
#include "support/error.h"
#include "tests/bench/clock.h"

static char build[PATH_MAX], scratch[PATH_MAX];

static int remove_entry(const char *path, const struct stat *status, int kind, struct FTW *walk) {
    (void)status, (void)kind, (void)walk;
    return remove(path);
}

static void remove_scratch(void) {
    nftw(scratch, remove_entry, 2, FTW_DEPTH | FTW_PHYS);
}

void process_start(const char *build_folder) {
    char examples[PATH_MAX];
    if (!realpath(build_folder, build))
        err(STATUS_USAGE, "%s", build_folder);
    if (!realpath("examples", examples))
        err(STATUS_USAGE, "examples");
    const char *parent = getenv("TMPDIR");
    char pattern[PATH_MAX];
    snprintf(pattern, sizeof pattern, "%s/wave-bench-XXXXXX", parent ? parent : "/tmp");
    if (!mkdtemp(pattern) || !realpath(pattern, scratch) || atexit(remove_scratch) ||
        chdir(scratch) || symlink(examples, "examples"))
        err(STATUS_USAGE, "%s", pattern);
}

static double run_once(const char *path, char **arguments, double *peak_mib) {
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    int output = open("stdout", O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    if (output < 0)
        err(STATUS_USAGE, "%s/stdout", scratch);
    posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);

    pid_t child;
    int status;
    struct rusage usage;
    double start = now_ms();
    int failure = posix_spawn(&child, path, &actions, NULL, arguments, environ);
    if (failure)
        errx(STATUS_USAGE, "%s: %s", path, strerror(failure));
    if (wait4(child, &status, 0, &usage) < 0 || status != 0)
        errx(STATUS_BAD_INPUT, "%s failed", path);
    double time = now_ms() - start;

    close(output);
    posix_spawn_file_actions_destroy(&actions);
    *peak_mib = fmax(*peak_mib, (double)usage.ru_maxrss / 1024);
    return time;
}

static int by_value(const void *left, const void *right) {
    double a = *(const double *)left, b = *(const double *)right;
    return (a > b) - (a < b);
}

Cost process_run(unsigned repetitions, const char *format, ...) {
    char line[1024], *rest = line, *arguments[32] = {0}, path[PATH_MAX + sizeof line];
    va_list values;
    va_start(values, format);
    vsnprintf(line, sizeof line, format, values);
    va_end(values);
    for (size_t i = 0; rest && i < COUNT_OF(arguments) - 1; i++)
        arguments[i] = strsep(&rest, " ");
    snprintf(path, sizeof path, "%s/%s", build, line);

    Cost cost = {0};
    double times[repetitions];
    for (unsigned i = 0; i < repetitions; i++)
        times[i] = run_once(path, arguments, &cost.peak_mib);
    qsort(times, repetitions, sizeof *times, by_value);
    cost.best_ms = times[0];
    cost.median_ms = times[repetitions / 2];
    return cost;
}
