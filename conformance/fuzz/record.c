#include "conformance/fuzz/record.h"

#include <inttypes.h>
#include <string.h>

#include "conformance/trial.h"

static bool record_outcome(Case *test, uint32_t width, Error *error) {
    Device device;
    DeviceOptions plainest = {.threads = 1, .vectors = VECTORS_BASELINE};
    if (!device_open(&device, emulator_device.name, &plainest, error))
        return false;
    Trial trial = {.test = test, .width = width};
    trials_prepare(&device, &trial, 1);
    trial_run(&device, &trial);
    bool ok = trial.ending == ENDING_FINISHED
                  ? trial_record(&trial, test, error)
                  : FAIL(error, STATUS_BAD_INPUT, "the emulator cannot finish %s: %s", test->name,
                         trial.error.message);
    trial_free(&device, &trial);
    device_close(&device);
    return ok;
}

bool record_scene(const Scene *scene, uint64_t seed, bool portable, Case *test, Error *error) {
    *test = case_default();
    Text name = {0};
    append(&name, "fuzz/%" PRIu64, seed);
    test->name = name.items;
    test->assembly = scene_source(scene);
    test->emulator_schedule = !portable;
    memcpy(test->grid, scene->grid, sizeof test->grid);
    memcpy(test->workgroup, scene->workgroup, sizeof test->workgroup);
    memcpy(test->registers, scene->arguments, sizeof test->registers);
    if (!test->name || !test->assembly || !ARRAY_PUSH(&test->memory, (Value){.type = TYPE_U32}))
        return FAIL_NO_MEMORY(error);
    const Region *flat = &scene->regions[0];
    return bytes_copy(&test->memory.items[0].data, flat->bytes, flat->size, error) &&
           record_outcome(test, scene->wave_width, error);
}
