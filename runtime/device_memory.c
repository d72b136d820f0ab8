#include "runtime/device_memory.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/param.h>

#include "runtime/huge_pages.h"

#define NARROW_LIMIT (UINT64_C(1) << 32)
#define WIDE_LIMIT (UINT64_C(1) << 56)
#define MAX_REGION_BYTES (UINT64_C(1) << 46)

enum {
    // An odd number of cache lines, so that a[i] and b[i] differ in their low twelve bits.
    STAGGER = 17 * 64,
    // Clearing a huge page takes about as long as faulting in this much in small ones.
    HUGE_PAGE_BREAK_EVEN = 256 << 10,
    MAX_PADDING = 6 << 20, // bounds the memory that huge pages take and nothing touches
};

static uint64_t round_down(uint64_t value, uint64_t power_of_two) {
    return value & ~(power_of_two - 1);
}

bool device_memory_add(DeviceMemory *memory, const char *name, uint64_t size, Error *error) {
    if (size > MAX_REGION_BYTES)
        return FAIL(error, STATUS_USAGE, "%s%s of %" PRIu64 " bytes is above the limit of 64 TiB",
                    name ? "buffer " : "device memory", name ? name : "", size);
    return ARRAY_PUSH(&memory->regions, (Region){.name = name, .size = size}) ||
           FAIL_NO_MEMORY(error);
}

// Shares the free addresses out as gaps around the buffers, so that an overrun lands in none.
static bool spread_buffers(Region *buffers, size_t count, uint64_t start, uint64_t limit,
                           Error *error) {
    uint64_t used = start;
    for (size_t i = 0; i < count; i++)
        used += buffers[i].size;
    // Aligning a buffer can double the gap before it.
    uint64_t gap = used < limit ? (limit - used) / (2 * count + 1) : 0;
    if (gap < PAGE)
        return FAIL(error, STATUS_USAGE,
                    "%" PRIu64 " bytes of device memory and buffers do not fit the kernel's "
                    "addresses; past 4 GiB it needs '.address_bits 64'",
                    used);
    gap = UINT64_C(1) << (63 - __builtin_clzll(gap));
    for (size_t i = 0; i < count; i++) {
        buffers[i].address = roundup(start + gap, gap);
        start = buffers[i].address + buffers[i].size;
    }
    return true;
}

// Where region `index` goes in the mapping, if the one before it ends at `end`.
static uint64_t host_offset(size_t index, uint64_t end) {
    return roundup(end, PAGE) + index * STAGGER % PAGE;
}

bool device_memory_place(DeviceMemory *memory, bool wide, Error *error) {
    Region *regions = memory->regions.items;
    size_t count = memory->regions.count, first_buffer = count && !regions[0].name;
    uint64_t flat_bytes = first_buffer ? regions[0].size : 0;
    return first_buffer == count ||
           spread_buffers(regions + first_buffer, count - first_buffer,
                          wide && flat_bytes < NARROW_LIMIT ? NARROW_LIMIT : flat_bytes,
                          wide ? WIDE_LIMIT : NARROW_LIMIT, error);
}

bool device_memory_map(DeviceMemory *memory, bool wide, Error *error) {
    if (!device_memory_place(memory, wide, error))
        return false;
    Region *regions = memory->regions.items;
    size_t count = memory->regions.count;
    uint64_t end = 0;
    for (size_t i = 0; i < count; i++)
        end = host_offset(i, end) + regions[i].size;
    size_t size = roundup(end, HUGE_PAGE) + HUGE_PAGE;
    void *mapping = mmap(NULL, size, PROT_READ | PROT_WRITE,
                         MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
    if (mapping == MAP_FAILED)
        return FAIL(error, STATUS_USAGE, "cannot reserve %" PRIu64 " bytes of device memory: %s",
                    end, strerror(errno));
    memory->mapping = mapping;
    memory->mapped_bytes = size;

    uint8_t *base = (uint8_t *)mapping + -(uintptr_t)mapping % HUGE_PAGE;
    end = 0;
    for (size_t i = 0; i < count; i++) {
        regions[i].bytes = base + host_offset(i, end);
        end = host_offset(i, end) + regions[i].size;
    }
    // Some hosts use huge pages unasked, which a sparse kernel cannot afford.
    madvise(mapping, size, MADV_NOHUGEPAGE);
    if (end > DEFAULT_FLAT_BYTES && end <= SMALL_MEMORY)
        device_memory_expect(memory, base, end);
    return true;
}

void device_memory_expect(DeviceMemory *memory, uint8_t *bytes, size_t size) {
    if (size < HUGE_PAGE_BREAK_EVEN)
        return;
    uintptr_t at = (uintptr_t)bytes;
    uintptr_t start = round_down(at, HUGE_PAGE), end = roundup(at + size, HUGE_PAGE);
    size_t padding = end - start - size;
    if (memory->padding_bytes + padding <= MAX_PADDING) {
        memory->padding_bytes += padding;
    } else {
        start = roundup(at, HUGE_PAGE);
        end = round_down(at + size, HUGE_PAGE);
    }
    if (start < end)
        madvise(bytes + (intptr_t)(start - at), end - start, MADV_HUGEPAGE);
}

void device_memory_free(DeviceMemory *memory) {
    if (memory->mapping)
        munmap(memory->mapping, memory->mapped_bytes);
    free(memory->regions.items);
    *memory = (DeviceMemory){0};
}
