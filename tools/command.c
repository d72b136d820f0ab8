#include "tools/command.h"

#include <errno.h>
#include <signal.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "config.h"
#include "support/array.h"
#include "support/file.h"
#include "support/suggest.h"

static const char *command_name, *command_help;

static void end_by_signal(int number) {
    output_remove_temporaries();
    raise(number);
}

void command_start(const char *name, const char *help) {
    command_name = name;
    command_help = help;
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGPIPE};
    struct sigaction action = {.sa_handler = end_by_signal, .sa_flags = SA_RESETHAND}, old;
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &old) == 0 && old.sa_handler != SIG_IGN)
            sigaction(fatal[i], &action, NULL);
    // Passing the file size limit is then a write error like any other.
    signal(SIGXFSZ, SIG_IGN);
}

static _Noreturn void refuse_long_option(const char *argument, const struct option *options) {
    const char *name = argument + 2;
    int length = (int)strcspn(name, "=");
    char completions[512] = "";
    Suggestion suggestion = suggestion_for(name, length);
    suggestion.prefix = "--";
    for (const struct option *option = options; option->name; option++) {
        suggestion_consider(&suggestion, option->name);
        size_t used = strlen(completions);
        if (strncmp(option->name, name, length) == 0)
            snprintf(completions + used, sizeof completions - used, " --%s", option->name);
    }
    if (optopt)
        command_usage_error("option '--%.*s' takes no value", length, name);
    if (completions[0])
        command_usage_error("ambiguous option '--%.*s'; it could be%s", length, name, completions);
    command_usage_error("unknown option '--%.*s'%s", length, name, suggestion_text(&suggestion));
}

int command_option(int argc, char **argv, const char *short_options, const struct option *options) {
    char letters[128];
    snprintf(letters, sizeof letters, ":hV%s", short_options);
    int before = optind, option = getopt_long(argc, argv, letters, options, NULL);
    switch (option) {
    case 'h': fputs(command_help, stdout); exit(command_finish(true, NULL));
    case 'V': printf("%s %s\n", command_name, PACKAGE_VERSION); exit(command_finish(true, NULL));
    case ':': command_usage_error("option '%s' needs a value", argv[optind - 1]);
    case '?':
        if (optind > before && strncmp(argv[optind - 1], "--", 2) == 0)
            refuse_long_option(argv[optind - 1], options);
        command_usage_error("unknown option '-%c'", optopt);
    default: return option;
    }
}

const char *command_input(int argc, char **argv) {
    if (optind >= argc)
        command_usage_error("no input file");
    if (optind + 1 < argc)
        command_usage_error("one input file at a time: '%s' follows '%s'", argv[optind + 1],
                            argv[optind]);
    return argv[optind];
}

void command_usage_error(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    fprintf(stderr, "%s: error: ", command_name);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fprintf(stderr, "\nTry '%s --help'.\n", command_name);
    exit(STATUS_USAGE);
}

void command_set_warning_mode(Warnings *warnings, const char *mode) {
    warnings->silent = strcmp(mode, "none") == 0;
    warnings->fatal = strcmp(mode, "error") == 0;
    if (!warnings->silent && !warnings->fatal && strcmp(mode, "all") != 0)
        command_usage_error("-W takes all, none or error, not '%s'", mode);
}

void command_warn(void *context, const char *message) {
    Warnings *warnings = context;
    warnings->count++;
    if (!warnings->silent)
        fprintf(stderr, "%s\n", message);
}

bool command_check_warnings(const Warnings *warnings, Error *error) {
    return !(warnings->fatal && warnings->count) ||
           FAIL(error, STATUS_BAD_INPUT, "warnings are errors with -W error");
}

bool command_flush(Error *error) {
    return (fflush(stdout) == 0 && !ferror(stdout)) ||
           FAIL(error, STATUS_USAGE, "cannot write standard output: %s", strerror(errno));
}

int command_finish(bool ok, const Error *error) {
    Error unwritten;
    bool flushed = command_flush(&unwritten);
    if (ok && flushed)
        return STATUS_OK;
    if (ok)
        error = &unwritten;
    if (!error->located)
        fprintf(stderr, "%s: error: ", command_name);
    fprintf(stderr, "%s\n", error->message);
    return (int)error->status;
}
