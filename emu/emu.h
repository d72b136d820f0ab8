// The emulator: runs one launch of a verified kernel.
#ifndef EMU_EMU_H
#define EMU_EMU_H

#include <stdatomic.h>

#include "decode/module.h"

// A stretch of device memory. 32-bit and 64-bit addresses name the same space, and an access must
// lie within one region.
typedef struct {
    const char *name; // for faults: a buffer's name, or NULL for plain device memory
    uint64_t address; // a multiple of 16
    uint64_t size;
    uint8_t *bytes; // aligned to 4 or more; 64 is fastest
} Region;

typedef enum { VECTORS_BEST, VECTORS_BASELINE, VECTORS_AVX2, VECTORS_AVX512 } Vectors;

typedef struct {
    uint64_t loads, load_bytes, stores, store_bytes; // by lane
} MemoryStats;

// Instructions are counted by wave: see docs/emulator.md.
typedef struct {
    uint64_t instructions;
    uint64_t by_class[CLASS_COUNT];
    MemoryStats device, local;
    uint64_t barriers;           // by wave
    uint64_t divergent_branches; // if, break and continue that split a wave's active lanes
    uint64_t workgroups, waves;
} Stats;

#define DEFAULT_MAX_INSTRUCTIONS (UINT64_C(1) << 32)
enum { MAX_THREADS = 1024 };

typedef struct {
    const Module *module;
    const Kernel *kernel;
    uint32_t grid[3];
    uint32_t workgroup[3]; // all 0: the kernel's, else 32,1,1
    uint32_t wave_width;   // 0: DEFAULT_WAVE_WIDTH
    uint32_t local_bytes;  // for a kernel that declares none; 0: DEFAULT_LOCAL_BYTES
    uint32_t arguments[MAX_REGISTERS];
    const Region *regions; // by ascending address, not overlapping
    size_t region_count;
    uint64_t max_instructions; // wave instructions a workgroup; 0: no limit

    // None of these changes a result.
    unsigned threads; // 0: one for each CPU that the process may use
    Vectors vectors;
    const struct Observer *observer;       // optional: see emu/observer.h
    Stats *stats;                          // optional: filled when the run succeeds
    _Atomic uint64_t *finished_workgroups; // optional: counts up, for another thread to read
} Launch;

// Fails with STATUS_USAGE for a launch beyond the machine's limits or against the kernel's
// workgroup size, STATUS_BAD_INPUT for a fault, STATUS_LIMIT for the instruction limit, and
// STATUS_UNAVAILABLE for vectors that this CPU lacks. After a fault, memory is partly written.
bool emu_run(const Launch *launch, Error *error);

// The launch's checks alone, so that a caller can refuse it before preparing its memory.
bool emu_check(const Launch *launch, Error *error);

bool emu_has_vectors(Vectors vectors);

#endif
