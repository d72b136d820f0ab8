// The flags that choose a device and set it up.
#ifndef TOOLS_LAUNCH_TARGET_H
#define TOOLS_LAUNCH_TARGET_H

#include <getopt.h>

#include "runtime/device.h"
#include "support/diagnostic.h"

// FLAG(identifier, name, whether it takes a value)
#define TARGET_FLAGS(FLAG)                                                                         \
    FLAG(NAME, "target", required_argument)                                                        \
    FLAG(THREADS, "threads", required_argument)                                                    \
    FLAG(VECTORS, "vectors", required_argument)                                                    \
    FLAG(COMMAND, "command", required_argument)                                                    \
    FLAG(COMMAND_ARG, "command-arg", required_argument)                                            \
    FLAG(WBIN_VERSION, "wbin-version", required_argument)                                          \
    FLAG(WIDTHS, "widths", required_argument)                                                      \
    FLAG(CAPABILITIES, "capabilities", required_argument)                                          \
    FLAG(CONSTANT, "constant", required_argument)                                                  \
    FLAG(REPORTS_ERRORS, "reports-errors", no_argument)

#define TARGET_FLAG_ID(identifier, ...) TARGET_##identifier,
#define TARGET_FLAG_OPTION(identifier, name, value) {name, value, NULL, TARGET_##identifier},

// Clear of the launch flags. A command numbers its own long options from TARGET_FLAG_END.
enum { BEFORE_TARGET_FLAGS = 511, TARGET_FLAGS(TARGET_FLAG_ID) TARGET_FLAG_END };

// For a table of long options; it ends in a comma.
#define TARGET_OPTIONS TARGET_FLAGS(TARGET_FLAG_OPTION)

#define TARGET_HELP                                                                                \
    "The target:\n"                                                                                \
    "  --target NAME            emu, or command (emu)\n"                                           \
    "  --threads N              the emulator's (one for each CPU)\n"                               \
    "  --vectors KIND           the emulator's: avx512, avx2 or baseline (the best)\n"             \
    "\n"                                                                                           \
    "An outside implementation, which takes a .wbin and wave-emu's offset flags:\n"                \
    "  --command PROGRAM        the program, started without a shell\n"                            \
    "  --command-arg WORD       an argument to put first; may be repeated\n"                       \
    "  --wbin-version N         the newest that it reads (2)\n"                                    \
    "  --widths W,...           its wave widths (4,8,16,32,64)\n"                                  \
    "  --capabilities CAP,...   its capabilities, or none (the emulator's)\n"                      \
    "  --constant NAME=N        one of its constants (the emulator's)\n"                           \
    "  --reports-errors         it exits with 1 for a fault or a bad module, 2 for a\n"            \
    "                           refused launch and 3 at the instruction limit\n"

typedef struct {
    const char *name;          // for device_open, after target_flags_finish
    DeviceOptions options;     // likewise
    ARRAY(const char *) words; // the flags as they were given, for a command that repeats the run

    ARRAY(char *) command;
    const char *emulator_flag, *command_flag; // the last given of those that need that target
} TargetFlags;

TargetFlags target_flags_default(void);

// `flag` is what getopt_long returns for one of TARGET_OPTIONS.
bool target_flags_add(TargetFlags *flags, int flag, char *text, Error *error);

// After the last flag: checks that they go together.
bool target_flags_finish(TargetFlags *flags, Error *error);

void target_flags_free(TargetFlags *flags);

// The name of a capability, or else of a constant.
bool parse_query(Span name, bool is_capability, Query *query, Error *error);

bool parse_wave_width(Span text, uint32_t *width, Error *error);

#endif
