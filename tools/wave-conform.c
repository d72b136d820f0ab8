// wave-conform: runs conformance cases on a target.
#include "tools/wave-conform.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conformance/report.h"
#include "suite-paths.h"
#include "support/file.h"
#include "support/thread.h"
#include "tools/command.h"
#include "tools/launch/target.h"
#include "tools/launch/values.h"

static const char help[] =
    "Usage: wave-conform [OPTION]... [CASE]...\n"
    "  or:  wave-conform golden KERNEL [OPTION]... -o FILE\n"
    "  or:  wave-conform fuzz [OPTION]...\n"
    "Run conformance cases on a target. Each subcommand has its own --help.\n"
    "\n"
    "CASE is a file of cases, a folder of them, or a filter: a part of a case's name,\n"
    "or a pattern with * for all of it. Without a file or folder, the suite runs.\n"
    "\n"
    "Choosing cases:\n"
    "  --name NAME              the case of exactly this name; may be repeated\n"
    "  --section NUMBER         of the specification, as in 4 or 4.1; may be repeated\n"
    "  --shard I/N              every Nth case from the Ith, where I is 1 to N\n"
    "  --wave-width W           only at this width (each that the target has)\n"
    "  --list                   print names, sections and descriptions; run nothing\n"
    "\n"
    "Running and reporting:\n"
    "  -j, --jobs N             cases at once (one for each CPU)\n"
    "  --timeout SECONDS        the time limit of a case (60)\n"
    "  --max-skips N            fail if more cases than this are skipped\n"
    "  -v, --verbose            list the cases that pass too\n"
    "  -o, --output FILE        write the plain report there\n"
    "  --tap FILE, --junit FILE, --json FILE\n"
    "                           write that report too; - is standard output, and\n"
    "                           sends the plain report to standard error\n"
    "\n" TARGET_HELP "\n"
    "  -h, --help               print this help\n"
    "  -V, --version            print the version\n"
    "\n"
    "Exit status: 0 no case failed, 1 one did or a case file is damaged, 2 usage or\n"
    "I/O, 77 the target is not available here, or every kernel was skipped.\n";

enum {
    NAME = TARGET_FLAG_END,
    SECTION,
    SHARD,
    WAVE_WIDTH,
    LIST,
    TIMEOUT,
    MAX_SKIPS,
    TAP,
    JUNIT,
    JSON
};
enum { REPORT_PLAIN, REPORT_TAP, REPORT_JUNIT, REPORT_JSON, REPORT_COUNT };
enum { DEFAULT_TIMEOUT = 60 };

typedef struct {
    TargetFlags target;
    Selection selection;
    CaseSuite suite;
    Run run;
    Report report;
    bool list, verbose;
    uint64_t max_skips;
    const char *paths[REPORT_COUNT];
    Output outputs[REPORT_COUNT];
    FILE *plain;
} Session;

static bool push(Strings *strings, const char *text, Error *error) {
    return ARRAY_PUSH(strings, text) || FAIL_NO_MEMORY(error);
}

static bool parse_shard(const char *text, Selection *selection, Error *error) {
    Span fields[2];
    uint64_t index, count;
    if (split_fields(span_of(text), '/', fields, 2) != 2)
        return FAIL(error, STATUS_USAGE, "--shard takes I/N, as in 1/4, not '%s'", text);
    if (!parse_unsigned(fields[1], "the N of --shard I/N", 1, UINT32_MAX, &count, error) ||
        !parse_unsigned(fields[0], "the I of --shard I/N", 1, count, &index, error))
        return false;
    selection->shard = index - 1;
    selection->shard_count = count;
    return true;
}

static bool add_option(Session *session, int option, char *text, Error *error) {
    Run *run = &session->run;
    switch (option) {
    case NAME: return push(&session->selection.names, text, error);
    case SECTION: return push(&session->selection.sections, text, error);
    case SHARD: return parse_shard(text, &session->selection, error);
    case WAVE_WIDTH: return parse_wave_width(span_of(text), &run->width, error);
    case LIST: return session->list = true;
    case MAX_SKIPS:
        return parse_unsigned(span_of(text), "--max-skips", 0, UINT32_MAX, &session->max_skips,
                              error);
    case 'v': return session->verbose = true;
    case 'o': session->paths[REPORT_PLAIN] = text; return true;
    case TAP:
    case JUNIT:
    case JSON: session->paths[REPORT_TAP + option - TAP] = text; return true;
    case 'j': return parse_jobs(span_of(text), &run->jobs, error);
    case TIMEOUT:
        return parse_timeout(span_of(text), &run->time_limit, error) &&
               push(&session->report.command, "--timeout", error) &&
               push(&session->report.command, text, error);
    default: return target_flags_add(&session->target, option, text, error);
    }
}

// The suite is found from the program's own folder, so that an installed tree may be moved.
static bool load_default_suite(CaseSuite *suite, Error *error) {
    char path[PATH_MAX + sizeof SUITE_FROM_BINDIR] = "", real[PATH_MAX];
    char *slash = readlink("/proc/self/exe", path, PATH_MAX - 1) > 0 ? strrchr(path, '/') : NULL;
    if (!slash)
        return suite_load(suite, INSTALLED_SUITE, error);
    *slash = '\0';
    if (realpath(BUILD_FOLDER, real) && strcmp(path, real) == 0)
        return suite_load(suite, SOURCE_SUITE, error);
    memcpy(slash, SUITE_FROM_BINDIR, sizeof SUITE_FROM_BINDIR);
    return suite_load(suite, realpath(path, real) ? real : INSTALLED_SUITE, error);
}

static bool gather_cases(Session *session, char **words, Error *error) {
    CaseSuite *suite = &session->suite;
    for (; *words; words++) {
        bool is_path = access(*words, F_OK) == 0;
        if (!(is_path ? suite_load(suite, *words, error)
                      : push(&session->selection.filters, *words, error)))
            return false;
    }
    return (suite->cases.count || load_default_suite(suite, error)) &&
           suite_choose(suite, &session->selection, error);
}

// The files need not exist yet.
static bool is_same_place(const char *a, const char *b) {
    char folder[PATH_MAX], real[2][PATH_MAX];
    for (int i = 0; i < 2; i++) {
        const char *path = i ? b : a;
        snprintf(folder, sizeof folder, "%.*s.", (int)(basename(path) - path), path);
        if (!realpath(folder, real[i]))
            return false;
    }
    return strcmp(real[0], real[1]) == 0 && strcmp(basename(a), basename(b)) == 0;
}

// `--json mine.json` is easily taken for a flag and the file to run.
static bool check_holds_no_cases(const char *path, Error *error) {
    struct stat status;
    Cases cases = {0};
    bool holds_cases = strcmp(path, "-") != 0 && stat(path, &status) == 0 &&
                       S_ISREG(status.st_mode) && cases_load(path, &cases, &(Error){0});
    cases_free(&cases);
    return !holds_cases ||
           FAIL(error, STATUS_USAGE, "a report would replace the cases in %s", path);
}

// Before the run, so that a report that cannot be written wastes none.
static bool open_reports(Session *session, Error *error) {
    session->plain = stdout;
    for (size_t i = 0; i < REPORT_COUNT; i++) {
        const char *path = session->paths[i];
        if (!path)
            continue;
        for (size_t other = 0; other < i; other++)
            if (session->paths[other] && is_same_place(session->paths[other], path))
                return FAIL(error, STATUS_USAGE, "two reports cannot both go to %s", path);
        if (!check_holds_no_cases(path, error) || !output_open(&session->outputs[i], path, error))
            return false;
        if (strcmp(path, "-") == 0)
            session->plain = stderr;
    }
    if (session->paths[REPORT_PLAIN])
        session->plain = session->outputs[REPORT_PLAIN].stream;
    return true;
}

static void list_cases(const Session *session) {
    for (size_t i = 0; i < session->suite.chosen.count; i++) {
        const Case *test = session->suite.chosen.items[i].test;
        fprintf(session->plain, "%s\t", test->name);
        for (size_t s = 0; s < test->sections.count; s++)
            fprintf(session->plain, "%s%s", s ? "," : "", test->sections.items[s]);
        fprintf(session->plain, "\t%s\n", test->description ? test->description : "");
    }
}

static void show_result(void *context, size_t index) {
    Session *session = context;
    report_case(session->plain, &session->report, index, session->verbose);
    fflush(session->plain);
}

static bool run_cases(Session *session, Error *error) {
    Run *run = &session->run;
    run->target = device_find(session->target.name, error);
    run->options = session->target.options;
    run->entries = session->suite.chosen.items;
    run->count = session->suite.chosen.count;
    run->on_result = show_result;
    run->context = session;
    Report *report = &session->report;
    report->run = run;
    for (size_t i = 0; i < session->target.words.count; i++)
        if (!push(&report->command, session->target.words.items[i], error))
            return false;
    if (!pool_run(run, error) || !report_summary(session->plain, report, error))
        return false;
    static bool (*const writers[REPORT_COUNT])(FILE *, const Report *, Error *) = {
        [REPORT_TAP] = report_tap, [REPORT_JUNIT] = report_junit, [REPORT_JSON] = report_json};
    for (size_t i = REPORT_TAP; i < REPORT_COUNT; i++)
        if (session->paths[i] && !writers[i](session->outputs[i].stream, report, error))
            return false;
    return true;
}

static bool conform(Session *session, char **words, Error *error) {
    const char *const *paths = session->paths;
    if (session->list && (paths[REPORT_TAP] || paths[REPORT_JUNIT] || paths[REPORT_JSON]))
        return FAIL(error, STATUS_USAGE, "--list runs nothing, so there is nothing to report");
    if (!target_flags_finish(&session->target, error) || !gather_cases(session, words, error) ||
        !open_reports(session, error))
        return false;
    if (session->list)
        list_cases(session);
    else if (!run_cases(session, error))
        return false;
    for (size_t i = 0; i < REPORT_COUNT; i++)
        if (paths[i] && !output_commit(&session->outputs[i], error))
            return false;
    return true;
}

// Skips must not let a broken target pass. Queries alone show nothing of what it computes.
static bool check_skips(const Session *session, Error *error) {
    const Run *run = &session->run;
    size_t skipped = 0;
    bool ran_a_kernel = false;
    for (size_t i = 0; i < run->count; i++) {
        const Case *test = run->entries[i].test;
        // Nothing failed, so a message tells of a skip at some width.
        skipped += run->results[i].message != NULL;
        ran_a_kernel |= run->results[i].passed_widths && (test->assembly || test->wbin.bytes);
    }
    if (skipped > session->max_skips)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%zu skipped at some width, and --max-skips allows %zu", skipped,
                    (size_t)session->max_skips);
    return ran_a_kernel || !skipped ||
           FAIL(error, STATUS_UNAVAILABLE,
                "every case with a kernel was skipped, so none was tested");
}

static void session_free(Session *session) {
    for (size_t i = 0; i < REPORT_COUNT; i++)
        output_abandon(&session->outputs[i]);
    run_free(&session->run);
    suite_free(&session->suite);
    target_flags_free(&session->target);
    free(session->selection.names.items);
    free(session->selection.filters.items);
    free(session->selection.sections.items);
    free(session->report.command.items);
}

int main(int argc, char **argv) {
    // hwloc's plugins find GPUs and displays, which takes far longer than pinning threads.
    setenv("HWLOC_PLUGINS_PATH", "", false);
    static const struct {
        const char *name;
        int (*main)(int argc, char **argv);
    } subcommands[] = {
        {"golden", golden_main},
        {"fuzz", fuzz_main},
    };
    for (size_t i = 0; argc > 1 && i < COUNT_OF(subcommands); i++)
        if (strcmp(argv[1], subcommands[i].name) == 0)
            return subcommands[i].main(argc - 1, argv + 1);

    static const struct option options[] = {
        {"name", required_argument, NULL, NAME},
        {"section", required_argument, NULL, SECTION},
        {"shard", required_argument, NULL, SHARD},
        {"wave-width", required_argument, NULL, WAVE_WIDTH},
        {"list", no_argument, NULL, LIST},
        {"jobs", required_argument, NULL, 'j'},
        {"timeout", required_argument, NULL, TIMEOUT},
        {"max-skips", required_argument, NULL, MAX_SKIPS},
        {"verbose", no_argument, NULL, 'v'},
        {"output", required_argument, NULL, 'o'},
        {"tap", required_argument, NULL, TAP},
        {"junit", required_argument, NULL, JUNIT},
        {"json", required_argument, NULL, JSON},
        TARGET_OPTIONS COMMAND_OPTIONS,
    };
    command_start("wave-conform", help);
    // Static, so that a leak checker can still reach it when a usage error exits.
    static Session session = {.selection.shard_count = 1, .run.time_limit = DEFAULT_TIMEOUT};
    session.target = target_flags_default();
    session.max_skips = UINT64_MAX;
    session.run.jobs = allowed_cpu_count();
    Error error;
    bool ok = push(&session.report.command, argv[0], &error);
    for (int option; ok && (option = command_option(argc, argv, "j:o:v", options)) != -1;)
        ok = add_option(&session, option, optarg, &error);
    ok = ok && conform(&session, argv + optind, &error);
    bool some_failed = ok && run_totals(&session.run).of[VERDICT_FAIL];
    ok = ok && (some_failed || check_skips(&session, &error));
    session_free(&session);
    int status = command_finish(ok, &error);
    return status == STATUS_OK && some_failed ? STATUS_BAD_INPUT : status;
}
