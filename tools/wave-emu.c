// wave-emu: runs a kernel on the emulator.
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "tools/command.h"
#include "tools/launch/progress.h"
#include "tools/launch/results.h"
#include "trace/text.h"

static const char help[] =
    "Usage: wave-emu [OPTION]... FILE\n"
    "Run a WAVE kernel, from a .wbin or assembly text, on the CPU.\n"
    "\n"
    "  wave-emu add.wave --grid 4 --param a=a.npy --param 'b=f32[1024]:iota' \\\n"
    "      --param 'out=f32[1024]' --param n=1024 --print out\n"
    "\n" LAUNCH_HELP "\n"
    "Looking at the run:\n"
    "  --stats                  count instructions and memory accesses\n"
    "  --trace                  print each wave instruction on standard error\n"
    "  --dump-regs              print each wave's final registers\n"
    "  -W, --warn MODE          for assembly text: all, none or error (all)\n"
    "\n"
    "The host, which changes no result:\n"
    "  --threads N              (one for each CPU that the process may use)\n"
    "  --vectors KIND           avx512, avx2 or baseline (the best that the CPU has)\n"
    "\n"
    "  -h, --help               print this help\n"
    "  -V, --version            print the version\n"
    "\n"
    "Exit status: 0 done, 1 bad input or a fault, 2 usage or I/O, 3 the instruction\n"
    "limit, 77 this CPU lacks the vectors.\n";

enum { STATS = LAUNCH_FLAG_END, TRACE, DUMP_REGS, THREADS, VECTORS };

typedef struct {
    LaunchFlags flags;
    Warnings warnings;
    bool stats, trace, dump_registers, warning_mode_given;
} Settings;

static bool add_option(Settings *settings, int option, const char *text, Error *error) {
    switch (option) {
    case 'W':
        command_set_warning_mode(&settings->warnings, text);
        return settings->warning_mode_given = true;
    case STATS: return settings->stats = true;
    case TRACE: return settings->trace = true;
    case DUMP_REGS: return settings->dump_registers = true;
    case VECTORS: return parse_vectors(text, &settings->flags.launch.vectors, error);
    case THREADS: return parse_threads(text, &settings->flags.launch.threads, error);
    default: return launch_flags_add(&settings->flags, option, text, error);
    }
}

static bool run_observed(Launch launch, const Settings *settings, Error *error) {
    static char trace_buffer[1 << 16];
    setvbuf(stderr, trace_buffer, _IOFBF, sizeof trace_buffer);
    Observer *observer = text_observer_create(&launch, settings->trace ? stderr : NULL,
                                              settings->dump_registers ? stdout : NULL);
    launch.observer = observer;
    bool ok = observer ? emu_run(&launch, error) : FAIL_NO_MEMORY(error);
    free(observer);
    if (fflush(stderr) != 0 && ok)
        return FAIL(error, STATUS_USAGE, "cannot write the trace: %s", strerror(errno));
    return ok;
}

static bool run(const char *path, Settings *settings, Error *error) {
    Job job;
    Results results = {0};
    Stats stats;
    bool ok = job_open(&job, path, &settings->flags, &settings->warnings, error) &&
              results_plan(&results, &job, error) && job_fill(&job, error);
    job.launch.stats = settings->stats ? &stats : NULL;
    ok = ok &&
         (settings->trace || settings->dump_registers ? run_observed(job.launch, settings, error)
                                                      : run_showing_progress(job.launch, error)) &&
         results_deliver(&results, job.launch.stats, error);
    if (!ok) // A failure of stdout is in `error` already.
        clearerr(stdout);
    results_free(&results);
    job_free(&job);
    return ok;
}

int main(int argc, char **argv) {
    static const struct option options[] = {
        {"stats", no_argument, NULL, STATS},
        {"trace", no_argument, NULL, TRACE},
        {"dump-regs", no_argument, NULL, DUMP_REGS},
        {"warn", required_argument, NULL, 'W'},
        {"threads", required_argument, NULL, THREADS},
        {"vectors", required_argument, NULL, VECTORS},
        LAUNCH_OPTIONS COMMAND_OPTIONS,
    };
    command_start("wave-emu", help);
    // hwloc's plugins find GPUs and displays, which takes far longer than pinning threads.
    setenv("HWLOC_PLUGINS_PATH", "", false);
    // Static, so that a leak checker can still reach it when a usage error exits.
    static Settings settings;
    settings.flags = launch_flags_default();
    Error error;
    bool ok = true;
    for (int option; ok && (option = command_option(argc, argv, "W:", options)) != -1;)
        ok = add_option(&settings, option, optarg, &error);
    // Scripts read the trace from stderr, where a quoted instruction would pass for a part of it.
    settings.warnings.silent |= settings.trace && !settings.warning_mode_given;
    ok = ok && run(command_input(argc, argv), &settings, &error);
    launch_flags_free(&settings.flags);
    return command_finish(ok, &error);
}
