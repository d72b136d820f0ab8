// Something that runs kernels: the emulator, or a back end. A kind of device fills in a DeviceKind
// and joins the list in runtime/device.c.
#ifndef RUNTIME_DEVICE_H
#define RUNTIME_DEVICE_H

#include "emu/emu.h"

// The queries of spec/constants.md.
#define DEVICE_CONSTANTS(CONSTANT)                                                                 \
    CONSTANT(WAVE_WIDTH)                                                                           \
    CONSTANT(MAX_REGISTERS)                                                                        \
    CONSTANT(REGISTER_FILE_SIZE)                                                                   \
    CONSTANT(LOCAL_MEMORY_SIZE)                                                                    \
    CONSTANT(MAX_WORKGROUP_SIZE)                                                                   \
    CONSTANT(MAX_WORKGROUPS_PER_CORE)                                                              \
    CONSTANT(MAX_WAVES_PER_CORE)                                                                   \
    CONSTANT(DEVICE_MEMORY_SIZE)                                                                   \
    CONSTANT(CLUSTER_SIZE)                                                                         \
    CONSTANT(MAX_CALL_DEPTH)                                                                       \
    CONSTANT(MIN_DIVERGENCE_DEPTH)

#define DEVICE_CAPABILITIES(CAPABILITY)                                                            \
    CAPABILITY(CAP_F64)                                                                            \
    CAPABILITY(CAP_ATOMIC_F32)                                                                     \
    CAPABILITY(CAP_MMA)                                                                            \
    CAPABILITY(CAP_WAVE_PROGRESS)                                                                  \
    CAPABILITY(CAP_DEVICE_FENCE)                                                                   \
    CAPABILITY(CAP_ATOMIC_64)                                                                      \
    CAPABILITY(CAP_RECURSION)                                                                      \
    CAPABILITY(CAP_CLUSTER)

#define QUERY_ID(name) QUERY_##name,
typedef enum {
    DEVICE_CONSTANTS(QUERY_ID) DEVICE_CAPABILITIES(QUERY_ID) QUERY_COUNT,
    QUERY_FIRST_CAPABILITY = QUERY_CAP_F64,
} Query;

extern const char *const query_names[QUERY_COUNT];

// A set of capabilities, as in CAPABILITY_BIT(QUERY_CAP_F64).
typedef uint32_t Capabilities;
#define CAPABILITY_BIT(query) (UINT32_C(1) << (query))

// Those that its instructions show. Whether its waves wait for each other does not show.
Capabilities kernel_capabilities(const Kernel *kernel);

// A set of wave widths is their sum, since each is a power of two.
enum { ALL_WAVE_WIDTHS = 4 | 8 | 16 | 32 | 64, WAVE_WIDTH_COUNT = 5 };

static inline bool is_wave_width(uint64_t width) {
    return (width & ALL_WAVE_WIDTHS) && !(width & (width - 1));
}

// For each `width` of a set, from the narrowest.
#define FOR_EACH_WIDTH(width, widths)                                                              \
    for (uint32_t width = MIN_WAVE_WIDTH; (width) <= MAX_WAVE_WIDTH; (width) *= 2)                 \
        if ((widths) & (width))

typedef struct {
    uint32_t widths;
    uint64_t queries[QUERY_COUNT]; // a capability is 0 or 1; WAVE_WIDTH is the usual width
    unsigned wbin_version;         // the newest whose kernels it runs
    unsigned batch_size;           // how many programs are best prepared at once
    bool reports_errors;           // faults, the instruction limit, and what it must refuse
    bool bounds_buffers;           // an access just past a buffer is a fault too
    bool is_emulator;              // so it has the emulator's schedule and messages
} DeviceInfo;

typedef enum {
    ENDING_FINISHED,
    ENDING_FAULT,
    ENDING_LIMIT,
    ENDING_LAUNCH_REFUSED,
    ENDING_MODULE_REFUSED,
    ENDING_UNSUPPORTED, // valid, but the device cannot do it exactly; the message names why
    ENDING_BROKEN,      // the device, its compiler or the host failed
    ENDING_COUNT
} Ending;

// A kernel at one wave width and workgroup size, which is what a back end compiles.
typedef struct {
    const Module *module;
    const Kernel *kernel;
    uint32_t wave_width;
    uint32_t workgroup[3]; // all 0: the kernel's, else 32,1,1
    uint32_t local_bytes;  // for a kernel that declares none; 0: DEFAULT_LOCAL_BYTES
    void *compiled;        // the device's own
} DeviceProgram;

// Host memory that the device reads before a launch and writes after it.
typedef struct {
    const char *name;
    uint8_t *bytes;
    size_t size;
    unsigned first_register; // where the device puts its address
} DeviceBuffer;

typedef struct {
    uint32_t grid[3];
    uint64_t max_instructions;         // for a device that reports errors; 0: no limit
    uint32_t registers[MAX_REGISTERS]; // their first values, but for buffers' addresses
    bool wide;                         // addresses are 64 bits, in two registers
    const DeviceBuffer *buffers;
    size_t buffer_count;
    DeviceBuffer flat; // lies at address 0 and takes no register; may be empty
} DeviceLaunch;

// Each kind reads its own. For the emulator, all zeros gives the defaults.
typedef struct {
    unsigned threads; // emu
    Vectors vectors;  // emu
    // command: the program and its first arguments, ending in NULL, and what it is said to have
    char *const *command;
    DeviceInfo claims;
} DeviceOptions;

typedef struct Device Device;

typedef struct {
    const char *name;
    // Fills in `info`. Fails with STATUS_UNAVAILABLE if this machine has no such device.
    bool (*open)(Device *device, Error *error);
    // Optional: compiles a batch. A program that fails here keeps its message for `run` to give.
    void (*prepare)(Device *device, DeviceProgram *const *programs, size_t count);
    // Any ending but ENDING_FINISHED comes with a message in `error`.
    Ending (*run)(Device *device, const DeviceProgram *program, const DeviceLaunch *launch,
                  Error *error);
    // For a device that reports errors: whether its loader takes these bytes for a module.
    Ending (*load)(Device *device, const void *wbin, size_t size, Error *error);
    // Both optional.
    void (*release)(Device *device, DeviceProgram *program);
    void (*close)(Device *device);
} DeviceKind;

struct Device {
    const DeviceKind *kind;
    DeviceOptions options;
    DeviceInfo info;
    void *state; // the kind's own
};

extern const DeviceKind emulator_device, command_device;
DeviceInfo emulator_info(void);

// An unknown name is STATUS_USAGE, and a target that cannot run here STATUS_UNAVAILABLE.
const DeviceKind *device_find(const char *name, Error *error);
bool device_open(Device *device, const char *name, const DeviceOptions *options, Error *error);
void device_close(Device *device);

// Fails, naming the reason, if the program needs a width, version or capability that the device
// lacks, or more than one of its constants allows. `needs` adds to kernel_capabilities.
bool device_admits(const DeviceInfo *info, const DeviceProgram *program, Capabilities needs,
                   Error *error);

// The workgroup that the program runs with.
const uint32_t *program_workgroup(const DeviceProgram *program);

// A module of the kernel alone, without what only serves to launch it: parameters, source lines and
// a size that may change. So it has the lowest .wbin version that the code allows. It borrows from
// the program and from `copy`, and is not freed.
Module program_bare_module(const DeviceProgram *program, Kernel *copy);

#endif
