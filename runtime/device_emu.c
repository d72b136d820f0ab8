// The emulator as a device.
#include <string.h>
#include <unistd.h>

#include "decode/wbin.h"
#include "runtime/device.h"
#include "runtime/device_memory.h"

DeviceInfo emulator_info(void) {
    return (DeviceInfo){
        .widths = ALL_WAVE_WIDTHS,
        // A core is a host thread, which holds one workgroup of any size.
        .queries =
            {
                [QUERY_WAVE_WIDTH] = DEFAULT_WAVE_WIDTH,
                [QUERY_MAX_REGISTERS] = MAX_REGISTERS,
                [QUERY_REGISTER_FILE_SIZE] =
                    sizeof(uint32_t) * MAX_REGISTERS * MAX_WORKGROUP_THREADS,
                [QUERY_LOCAL_MEMORY_SIZE] = MAX_LOCAL_BYTES,
                [QUERY_MAX_WORKGROUP_SIZE] = MAX_WORKGROUP_THREADS,
                [QUERY_MAX_WORKGROUPS_PER_CORE] = 1,
                [QUERY_MAX_WAVES_PER_CORE] = MAX_WORKGROUP_THREADS / MIN_WAVE_WIDTH,
                [QUERY_DEVICE_MEMORY_SIZE] =
                    (uint64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                [QUERY_CLUSTER_SIZE] = 1,
                [QUERY_MAX_CALL_DEPTH] = MAX_CALL_DEPTH,
                [QUERY_MIN_DIVERGENCE_DEPTH] = MAX_NESTING,
                [QUERY_CAP_F64] = 1,
                [QUERY_CAP_ATOMIC_F32] = 1,
                [QUERY_CAP_MMA] = 1,
                [QUERY_CAP_WAVE_PROGRESS] = 1,
                [QUERY_CAP_DEVICE_FENCE] = 1,
            },
        .wbin_version = 2,
        .batch_size = 1,
        .reports_errors = true,
        .bounds_buffers = true,
        .is_emulator = true,
    };
}

static bool open_emulator(Device *device, Error *error) {
    device->info = emulator_info();
    return emu_has_vectors(device->options.vectors) ||
           FAIL(error, STATUS_UNAVAILABLE, "this CPU lacks the vectors that were asked for");
}

// The buffers get the addresses that wave-emu would give them, and stay where they are on the host.
static bool place_buffers(const DeviceLaunch *from, DeviceMemory *memory, Launch *launch,
                          Error *error) {
    bool has_flat = from->flat.size > 0;
    if (has_flat && !device_memory_add(memory, NULL, from->flat.size, error))
        return false;
    for (size_t i = 0; i < from->buffer_count; i++)
        if (!device_memory_add(memory, from->buffers[i].name, from->buffers[i].size, error))
            return false;
    if (!device_memory_place(memory, from->wide, error))
        return false;
    Region *regions = memory->regions.items;
    if (has_flat)
        regions[0].bytes = from->flat.bytes;
    for (size_t i = 0; i < from->buffer_count; i++) {
        Region *region = &regions[has_flat + i];
        region->bytes = from->buffers[i].bytes;
        memcpy(&launch->arguments[from->buffers[i].first_register], &region->address,
               from->wide ? sizeof(uint64_t) : sizeof(uint32_t));
    }
    launch->regions = regions;
    launch->region_count = memory->regions.count;
    return true;
}

static Ending run_on_emulator(Device *device, const DeviceProgram *program,
                              const DeviceLaunch *from, Error *error) {
    Launch launch = {
        .module = program->module,
        .kernel = program->kernel,
        .wave_width = program->wave_width,
        .local_bytes = program->local_bytes,
        .max_instructions = from->max_instructions,
        .threads = device->options.threads,
        .vectors = device->options.vectors,
    };
    memcpy(launch.grid, from->grid, sizeof launch.grid);
    memcpy(launch.workgroup, program->workgroup, sizeof launch.workgroup);
    memcpy(launch.arguments, from->registers, sizeof launch.arguments);
    if (!emu_check(&launch, error))
        return ENDING_LAUNCH_REFUSED;
    DeviceMemory memory = {0};
    bool ok = place_buffers(from, &memory, &launch, error) && emu_run(&launch, error);
    device_memory_free(&memory);
    if (ok)
        return ENDING_FINISHED;
    if (error->status == STATUS_LIMIT)
        return ENDING_LIMIT;
    return error->status == STATUS_BAD_INPUT ? ENDING_FAULT : ENDING_BROKEN;
}

static Ending load_on_emulator(Device *device, const void *wbin, size_t size, Error *error) {
    (void)device;
    Module module;
    if (!wbin_read("wbin", wbin, size, &module, error))
        return error->status == STATUS_BAD_INPUT ? ENDING_MODULE_REFUSED : ENDING_BROKEN;
    module_free(&module);
    return ENDING_FINISHED;
}

const DeviceKind emulator_device = {
    .name = "emu", .open = open_emulator, .run = run_on_emulator, .load = load_on_emulator};
