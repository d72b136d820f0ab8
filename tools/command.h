// What every command shares: help, version, messages and exit statuses.
//
//     command_start("wave-x", help);
//     static const struct option options[] = {{"raw", no_argument, NULL, RAW}, COMMAND_OPTIONS};
//     for (int option; (option = command_option(argc, argv, "o:", options)) != -1;) ...
//     const char *input = command_input(argc, argv);
//     return command_finish(run(input, &error), &error);
#ifndef TOOLS_COMMAND_H
#define TOOLS_COMMAND_H

#include <getopt.h>

#include "support/error.h"

// Ends a table of long options.
// clang-format off
#define COMMAND_OPTIONS {"help", no_argument, NULL, 'h'}, {"version", no_argument, NULL, 'V'}, {0}
// clang-format on

// Also makes SIGINT, SIGTERM, SIGHUP and SIGPIPE remove the temporaries of open outputs before they
// end the process.
void command_start(const char *name, const char *help);

// getopt_long, which answers -h and -V and refuses bad options itself, and exits when it does.
int command_option(int argc, char **argv, const char *short_options, const struct option *options);

// The one argument that must be left after the options.
const char *command_input(int argc, char **argv);

// Prints the message and a pointer to --help, and exits with STATUS_USAGE.
_Noreturn void command_usage_error(const char *format, ...) __attribute__((format(printf, 1, 2)));

// The state of -W, and the context of command_warn.
typedef struct {
    bool silent, fatal;
    unsigned count;
} Warnings;

void command_set_warning_mode(Warnings *warnings, const char *mode);
void command_warn(void *context, const char *message);
// Fails if there was one, under -W error.
bool command_check_warnings(const Warnings *warnings, Error *error);

// Fails if stdout could not be written. For use before replacing files, so that they stay whole.
bool command_flush(Error *error);

// The status for `main` to return: prints the error unless `ok`, and checks that stdout was
// written.
int command_finish(bool ok, const Error *error);

#endif
