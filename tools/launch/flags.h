// The flags that describe a launch, for every command that runs a kernel. Each is checked here as
// far as it can be without the kernel; tools/launch/job.h does the rest.
#ifndef TOOLS_LAUNCH_FLAGS_H
#define TOOLS_LAUNCH_FLAGS_H

#include <getopt.h>

#include "emu/emu.h"
#include "tools/launch/values.h"

// FLAG(identifier, name). Each takes a value.
#define LAUNCH_FLAGS(FLAG)                                                                         \
    FLAG(KERNEL, "kernel")                                                                         \
    FLAG(GRID, "grid")                                                                             \
    FLAG(WORKGROUP, "workgroup")                                                                   \
    FLAG(WAVE_WIDTH, "wave-width")                                                                 \
    FLAG(REGISTERS, "registers")                                                                   \
    FLAG(LOCAL_MEMORY, "local-memory")                                                             \
    FLAG(DEVICE_MEMORY, "device-memory")                                                           \
    FLAG(MAX_INSTRUCTIONS, "max-instructions")                                                     \
    FLAG(PARAM, "param")                                                                           \
    FLAG(PRINT, "print")                                                                           \
    FLAG(SAVE, "save")                                                                             \
    FLAG(SET_REG, "set-reg")                                                                       \
    FLAG(FILL_ZERO, "fill-zero")                                                                   \
    FLAG(FILL_IOTA, "fill-iota")                                                                   \
    FLAG(ARG, "arg")                                                                               \
    FLAG(BUFFER, "buffer")                                                                         \
    FLAG(DUMP_U32, "dump-u32")                                                                     \
    FLAG(DUMP_I32, "dump-i32")                                                                     \
    FLAG(DUMP_F16, "dump-f16")                                                                     \
    FLAG(DUMP_BF16, "dump-bf16")                                                                   \
    FLAG(DUMP_F32, "dump-f32")                                                                     \
    FLAG(DUMP_F64, "dump-f64")                                                                     \
    FLAG(DUMP_MEMORY, "dump-memory")

#define LAUNCH_FLAG_ID(identifier, name) FLAG_##identifier,
#define LAUNCH_FLAG_OPTION(identifier, name) {name, required_argument, NULL, FLAG_##identifier},

// A command numbers its own long options from LAUNCH_FLAG_END.
enum { BEFORE_LAUNCH_FLAGS = 255, LAUNCH_FLAGS(LAUNCH_FLAG_ID) LAUNCH_FLAG_END };

// For a table of long options; it ends in a comma.
#define LAUNCH_OPTIONS LAUNCH_FLAGS(LAUNCH_FLAG_OPTION)

#define LAUNCH_HELP                                                                                \
    "Launch:\n"                                                                                    \
    "  --kernel NAME            the kernel to run (the file's first)\n"                            \
    "  --grid X[,Y[,Z]]         workgroups in the grid (1,1,1)\n"                                  \
    "  --workgroup X[,Y[,Z]]    threads in a workgroup (the kernel's, else 32,1,1)\n"              \
    "  --wave-width W           4, 8, 16, 32 or 64 lanes (32)\n"                                   \
    "  --local-memory BYTES     for a kernel that declares none (16384)\n"                         \
    "  --max-instructions N     wave instructions a workgroup; 0 is no limit (2^32)\n"             \
    "  --registers N            accepted; the kernel's own count holds\n"                          \
    "\n"                                                                                           \
    "Parameters by name:\n"                                                                        \
    "  --param NAME=VALUE       a number, FILE.npy, or a new buffer:\n"                            \
    "                           TYPE[COUNT] with an optional :iota or :random\n"                   \
    "  --print NAME             print a buffer, a value a line\n"                                  \
    "  --save NAME=FILE.npy     write a buffer\n"                                                  \
    "\n"                                                                                           \
    "Registers and memory by offset:\n"                                                            \
    "  --device-memory BYTES    the size of the flat space (1048576)\n"                            \
    "  --set-reg N:VALUE        start every thread's rN at an integer or a float\n"                \
    "  --fill-zero OFFSET:TYPE:COUNT\n"                                                            \
    "  --fill-iota OFFSET:TYPE:COUNT[:SCALE]\n"                                                    \
    "  --arg OFFSET:FILE        load a file's bytes, or a .npy file's elements\n"                  \
    "                           (also --buffer)\n"                                                 \
    "  --dump-u32 OFFSET:COUNT  print a value a line; also --dump-i32, --dump-f16,\n"              \
    "                           --dump-bf16, --dump-f32 and --dump-f64\n"                          \
    "  --dump-memory START:END  print bytes in hex\n"                                              \
    "\n"                                                                                           \
    "TYPE is u8, i8, u16, i16, u32, i32, f16, bf16, f32 or f64.\n"                                 \
    "Numbers are decimal or 0x.\n"

// One use of a flag that may repeat. Its strings are the command line's.
typedef struct {
    int flag;
    const char *text;  // the flag's whole value
    Span name;         // of a parameter
    const char *value; // what follows the name or the offset: a parameter's value, or a path
    uint64_t offset, count;
    Type type;
    double scale;
} Request;

typedef struct {
    Launch launch; // without module, kernel and memory
    const char *kernel_name;
    uint64_t flat_bytes;
    bool uses_offsets; // some flag names the flat space
    bool register_is_set[MAX_REGISTERS];
    ARRAY(Request) requests; // in command-line order
} LaunchFlags;

LaunchFlags launch_flags_default(void);

// `flag` is what getopt_long returns for one of LAUNCH_OPTIONS.
bool launch_flags_add(LaunchFlags *flags, int flag, const char *text, Error *error);

void launch_flags_free(LaunchFlags *flags);

// Puts the request's flag and value before the message. Always false.
bool blame_request(Error *error, const Request *request);

#endif
