// wave-conform fuzz: compares a target with the emulator on generated kernels.
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conformance/fuzz/campaign.h"
#include "conformance/fuzz/text.h"
#include "conformance/text.h"
#include "support/thread.h"
#include "tools/command.h"
#include "tools/launch/target.h"
#include "tools/launch/values.h"
#include "tools/wave-conform.h"

static const char help[] =
    "Usage: wave-conform fuzz [OPTION]...\n"
    "Compare a target with the emulator on generated kernels, one for each seed. The\n"
    "first three that fail are shrunk and saved as cases. The emulator is compared\n"
    "with itself, across its kinds of vectors and numbers of threads.\n"
    "\n"
    "  --seed S                 the first seed (1)\n"
    "  --count N                how many kernels (1000)\n"
    "  --wave-width W           only at this width (any that the target has)\n"
    "  -j, --jobs N             kernels at once (one for each CPU)\n"
    "  --timeout SECONDS        the time limit of a kernel (20)\n"
    "  -o, --output DIR         where failures are saved (the current folder)\n"
    "\n" TARGET_HELP "\n"
    "  -h, --help               print this help\n"
    "  -V, --version            print the version\n"
    "\n"
    "Exit status: 0 no kernel failed, 1 one did, 2 usage or I/O, 77 the target is not\n"
    "available here.\n";

enum { SEED = TARGET_FLAG_END, COUNT, WAVE_WIDTH, TIMEOUT };

typedef struct {
    TargetFlags target;
    Campaign campaign;
    const char *folder, *timeout; // as given, or NULL
    bool on_terminal;
    int shown; // columns of the progress line
} Fuzzing;

static bool add_option(Fuzzing *fuzzing, int option, char *text, Error *error) {
    Campaign *campaign = &fuzzing->campaign;
    Span value = span_of(text ?: "");
    switch (option) {
    case SEED: return parse_unsigned(value, "--seed", 0, UINT64_MAX, &campaign->first_seed, error);
    case COUNT: return parse_unsigned(value, "--count", 1, UINT32_MAX, &campaign->count, error);
    case WAVE_WIDTH: return parse_wave_width(value, &campaign->run.width, error);
    case 'j': return parse_jobs(value, &campaign->run.jobs, error);
    case 'o': fuzzing->folder = text; return true;
    case TIMEOUT:
        fuzzing->timeout = value.start;
        return parse_timeout(value, &campaign->run.time_limit, error);
    default: return target_flags_add(&fuzzing->target, option, text, error);
    }
}

static void clear_progress(Fuzzing *fuzzing) {
    if (fuzzing->shown)
        fprintf(stderr, "\r%*s\r", fuzzing->shown, "");
    fuzzing->shown = 0;
}

static void show_progress(void *context, uint64_t done, bool is_shrinking) {
    Fuzzing *fuzzing = context;
    if (!fuzzing->on_terminal)
        return;
    char line[80];
    int length = snprintf(line, sizeof line, "%" PRIu64 " of %" PRIu64 " kernels%s", done,
                          fuzzing->campaign.count, is_shrinking ? ", shrinking" : "");
    fprintf(stderr, "\r%-*s", fuzzing->shown, line);
    fuzzing->shown = length;
}

// So that no line can pass for a verdict or the totals.
static void put_lines(const char *text) {
    while (*text) {
        int length = (int)strcspn(text, "\n");
        printf("    %.*s\n", length, text);
        text += length + (text[length] != '\0');
    }
}

// Up to the words that choose what to run.
static void put_command(const Fuzzing *fuzzing, const char *label, const char *subcommand,
                        const DeviceOptions *options) {
    static const char *const vectors[] = {
        [VECTORS_BASELINE] = "baseline", [VECTORS_AVX2] = "avx2", [VECTORS_AVX512] = "avx512"};
    printf("    %s: ", label);
    put_shell_word(stdout, program_invocation_name);
    fputs(subcommand, stdout);
    for (size_t i = 0; i < fuzzing->target.words.count; i++) {
        putchar(' ');
        put_shell_word(stdout, fuzzing->target.words.items[i]);
    }
    if (options->vectors != fuzzing->target.options.vectors)
        printf(" --vectors %s --threads %u", vectors[options->vectors], options->threads);
    if (fuzzing->timeout)
        printf(" --timeout %s", fuzzing->timeout);
}

static bool save_case(const Fuzzing *fuzzing, const Finding *finding, Error *error) {
    const char *folder = fuzzing->folder ?: ".";
    Text path = {0};
    append(&path, "%s%s/fuzz-%s-%" PRIu64 ".json", folder[0] == '-' ? "./" : "", folder,
           fuzzing->target.name, finding->seed);
    bool ok =
        path.items ? cases_save(path.items, finding->shrunk, 1, error) : FAIL_NO_MEMORY(error);
    if (ok) {
        put_lines(finding->shrunk->assembly);
        put_command(fuzzing, "saved case", "", finding->options);
        putchar(' ');
        put_shell_word(stdout, path.items);
        putchar('\n');
    }
    free(path.items);
    return ok;
}

static bool show_finding(void *context, const Finding *finding, Error *error) {
    Fuzzing *fuzzing = context;
    clear_progress(fuzzing);
    printf("%s seed %" PRIu64 "\n", finding->verdict == VERDICT_FAIL ? "FAIL" : "SKIP",
           finding->seed);
    put_lines(finding->message);
    if (finding->shrunk && !save_case(fuzzing, finding, error))
        return false;
    put_command(fuzzing, "repeat", " fuzz", finding->options);
    if (fuzzing->campaign.run.width)
        printf(" --wave-width %u", fuzzing->campaign.run.width);
    printf(" --seed %" PRIu64 " --count 1\n", finding->seed);
    return command_flush(error);
}

// Before the run, so that a failure that cannot be saved wastes none.
static bool prepare_folder(const char *folder, Error *error) {
    struct stat status;
    if ((mkdir(folder, 0777) != 0 && errno != EEXIST) || stat(folder, &status) != 0 ||
        (S_ISDIR(status.st_mode) && access(folder, W_OK) != 0))
        return FAIL(error, STATUS_USAGE, "cannot write to %s: %s", folder, strerror(errno));
    return S_ISDIR(status.st_mode) || FAIL(error, STATUS_USAGE, "%s is not a folder", folder);
}

static bool fuzz(Fuzzing *fuzzing, Error *error) {
    Campaign *campaign = &fuzzing->campaign;
    if (!target_flags_finish(&fuzzing->target, error) ||
        (fuzzing->folder && !prepare_folder(fuzzing->folder, error)))
        return false;
    campaign->run.target = device_find(fuzzing->target.name, error);
    campaign->run.options = fuzzing->target.options;
    bool ok = campaign_run(campaign, error);
    clear_progress(fuzzing);
    if (ok)
        put_totals(stdout, campaign->totals);
    return ok;
}

int fuzz_main(int argc, char **argv) {
    static const struct option options[] = {
        {"seed", required_argument, NULL, SEED},
        {"count", required_argument, NULL, COUNT},
        {"wave-width", required_argument, NULL, WAVE_WIDTH},
        {"jobs", required_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"output", required_argument, NULL, 'o'},
        TARGET_OPTIONS COMMAND_OPTIONS,
    };
    command_start("wave-conform fuzz", help);
    // Static, so that a leak checker can still reach it when a usage error exits.
    static Fuzzing fuzzing = {.campaign = {.run.time_limit = 20,
                                           .first_seed = 1,
                                           .count = 1000,
                                           .on_progress = show_progress,
                                           .on_finding = show_finding,
                                           .context = &fuzzing}};
    fuzzing.target = target_flags_default();
    fuzzing.campaign.run.jobs = allowed_cpu_count();
    fuzzing.on_terminal = isatty(STDERR_FILENO);
    Error error;
    bool ok = true;
    for (int option; ok && (option = command_option(argc, argv, "j:o:", options)) != -1;)
        ok = add_option(&fuzzing, option, optarg, &error);
    if (ok && optind < argc)
        command_usage_error("fuzz takes only options, not '%s'", argv[optind]);
    ok = ok && fuzz(&fuzzing, &error);
    target_flags_free(&fuzzing.target);
    int status = command_finish(ok, &error);
    return status == STATUS_OK && fuzzing.campaign.totals.of[VERDICT_FAIL] ? STATUS_BAD_INPUT
                                                                           : status;
}
