#include "runtime/device.h"

#include <string.h>

#include "support/suggest.h"

static const DeviceKind *const kinds[] = {&emulator_device, &command_device};

// Targets of WAVE that have no device in this build.
static const char *const absent[] = {"cuda", "hip",      "sycl",     "metal",
                                     "wgsl", "hip-host", "hip-nvcc", "metal-host"};

const DeviceKind *device_find(const char *name, Error *error) {
    Suggestion suggestion = suggestion_for(name, strlen(name));
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        if (strcmp(name, kinds[i]->name) == 0)
            return kinds[i];
        suggestion_consider(&suggestion, kinds[i]->name);
    }
    error_set(error, STATUS_USAGE, "unknown target '%s'%s", name, suggestion_text(&suggestion));
    for (size_t i = 0; i < COUNT_OF(absent); i++)
        if (strcmp(name, absent[i]) == 0)
            error_set(error, STATUS_UNAVAILABLE, "this build has no %s target", name);
    return NULL;
}

bool device_open(Device *device, const char *name, const DeviceOptions *options, Error *error) {
    *device = (Device){.kind = device_find(name, error), .options = *options};
    return device->kind && device->kind->open(device, error);
}

void device_close(Device *device) {
    if (device->kind->close)
        device->kind->close(device);
}
