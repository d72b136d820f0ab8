#include "conformance/fuzz/scene.h"

#include <stdlib.h>
#include <string.h>

#include "decode/assemble.h"

char *scene_source(const Scene *scene) {
    Text text = {0};
    append(&text, ".kernel probe\n%s%s.end\n", scene->text,
           scene->text[0] && strchr(scene->text, '\0')[-1] == '\n' ? "" : "\n");
    for (char *bar = text.items; bar && (bar = strchr(bar, '|'));)
        *bar = '\n';
    return text.items;
}

bool scene_assemble(const Scene *scene, Module *module, Error *error) {
    char *source = scene_source(scene);
    if (!source)
        return FAIL_NO_MEMORY(error);
    bool assembled = assemble("probe.wave", source, strlen(source), module, error);
    free(source);
    return assembled;
}

Launch scene_launch(const Scene *scene, const Module *module) {
    Launch launch = {.module = module,
                     .kernel = &module->kernels.items[0],
                     .wave_width = scene->wave_width,
                     .local_bytes = scene->local_bytes,
                     .regions = scene->regions,
                     .max_instructions = scene->max_instructions};
    while (launch.region_count < MAX_REGIONS && scene->regions[launch.region_count].size)
        launch.region_count++;
    for (unsigned axis = 0; axis < 3; axis++) {
        launch.grid[axis] = scene->grid[axis] ?: 1;
        launch.workgroup[axis] = scene->workgroup[axis] ?: scene->workgroup[0] != 0;
    }
    memcpy(launch.arguments, scene->arguments, sizeof launch.arguments);
    return launch;
}

bool scene_copy(const Scene *scene, Scene *copy, Error *error) {
    *copy = *scene;
    copy->text = strdup(scene->text);
    bool ok = copy->text;
    for (size_t i = 0; i < MAX_REGIONS; i++) {
        const Region *region = &scene->regions[i];
        uint8_t *bytes = copy->regions[i].bytes = region->size ? calloc(region->size, 1) : NULL;
        ok &= bytes || !region->size;
        if (bytes && region->bytes)
            memcpy(bytes, region->bytes, region->size);
    }
    if (!ok)
        scene_free(copy);
    return ok || FAIL_NO_MEMORY(error);
}

void scene_free(Scene *scene) {
    free((char *)scene->text);
    for (size_t i = 0; i < MAX_REGIONS; i++)
        free(scene->regions[i].bytes);
    *scene = (Scene){0};
}
