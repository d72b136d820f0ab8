#include "tests/emu/apply.h"

#include <check.h>
#include <stdlib.h>
#include <string.h>

#include "tests/emu/harness.h"

Sources applied_sources(const Application *application, uint32_t thread) {
    uint32_t rows[PLACE_COUNT] = {
        [PLACE_LANE] = thread, [PLACE_WORKGROUP] = thread - thread % APPLY_WORKGROUP};
    Sources sources;
    for (unsigned i = 0; i < MAX_SOURCES; i++)
        sources.at[i] = application->rows[rows[application->places[i]]].at[i];
    return sources;
}

// The operands are in the pairs from r0, and the result in r8 and r9.
static void place_source(const Application *application, unsigned index, Text *text, Scene *scene) {
    Place place = application->places[index];
    uint64_t first = application->rows[0].at[index];
    unsigned low = 2 * index;
    if (place == PLACE_ARGUMENT) {
        memcpy(&scene->arguments[low], &first, sizeof first);
    } else if (place == PLACE_IMMEDIATE) {
        append(text, "mov_imm r%u, %#x | mov_imm r%u, %#x |", low, (uint32_t)first, low + 1,
               (uint32_t)(first >> 32));
    } else {
        bool wide = isa_ops[application->op].operands[1].type == TYPE_F64;
        append(text, "mov_imm r10, %zu | mov_imm r11, %zu | imad r10, %s, r10, r11 |",
               sizeof(Sources) * (place == PLACE_LANE ? 1 : APPLY_WORKGROUP),
               sizeof(uint64_t) * (application->count + index),
               place == PLACE_LANE ? "r22" : "r21");
        append(text, "device_load_u%d r%u, r10 |", wide ? 64 : 32, low);
    }
}

void apply(const Application *application, Vectors vectors, uint64_t *results) {
    const OpInfo *info = &isa_ops[application->op];
    uint64_t size = application->count * sizeof *results;
    Scene scene = {.grid = {application->count / APPLY_WORKGROUP},
                   .workgroup = {APPLY_WORKGROUP},
                   .regions = {{"results", 0, size, NULL},
                               {"rows", size, application->count * sizeof(Sources),
                                (uint8_t *)application->rows}}};
    Text text = {0};
    append(&text, PROLOGUE);
    for (unsigned i = 0; i < source_count(application->op); i++)
        place_source(application, i, &text, &scene);
    append(&text, "%s %s", info->mnemonic, info->form == FORM_COMPARE ? "p1" : "r8");
    for (unsigned i = 0; i < source_count(application->op); i++)
        append(&text, ", r%u", 2 * i);
    if (info->form == FORM_COMPARE)
        append(&text, "| select r8, p1, r25, r24");
    append(&text, "| iadd r23, r23, r23 | device_store_u%d r23, r8",
           info->operands[0].type == TYPE_F64 ? 64 : 32);
    scene.text = text.items;

    Outcome outcome = run_once(&scene, (Setup){.vectors = vectors, .threads = 1});
    if (outcome.error.status != STATUS_OK)
        ck_abort_msg("%s", outcome.error.message);
    memcpy(results, outcome.regions[0].bytes, size);
    outcome_free(&outcome);
    free(text.items);
}
