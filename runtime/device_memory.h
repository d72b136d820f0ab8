// A launch's device memory: regions over one mapping, whose untouched pages cost nothing.
// Start from all zeros, add the regions, then map them. Fresh memory reads as zeros.
#ifndef RUNTIME_DEVICE_MEMORY_H
#define RUNTIME_DEVICE_MEMORY_H

#include "emu/emu.h"

#define DEFAULT_FLAT_BYTES (UINT64_C(1) << 20)

typedef struct {
    ARRAY(Region) regions;
    void *mapping;
    size_t mapped_bytes;
    size_t padding_bytes; // of huge pages, beyond the ranges that asked for them
} DeviceMemory;

// A buffer, whose name stays the caller's. A NULL name is the flat space, which must come first.
bool device_memory_add(DeviceMemory *memory, const char *name, uint64_t size, Error *error);

// Gives each region its address: 0 for the flat space, and far apart for buffers, which lie above
// 4 GiB if `wide` and below it otherwise.
bool device_memory_place(DeviceMemory *memory, bool wide, Error *error);

// Gives each region its address and its bytes.
bool device_memory_map(DeviceMemory *memory, bool wide, Error *error);

// A hint that all of this range will be touched.
void device_memory_expect(DeviceMemory *memory, uint8_t *bytes, size_t size);

void device_memory_free(DeviceMemory *memory);

#endif
