#include "tests/emu/harness.h"

#include <check.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "conformance/fuzz/random.h"
#include "emu/observer.h"

void *allocate(size_t count, size_t size) {
    void *memory = calloc(count, size);
    if (!memory)
        abort();
    return memory;
}

unsigned available_vectors(Vectors vectors[static 3]) {
    unsigned count = 1;
    vectors[0] = VECTORS_BASELINE;
    for (Vectors each = VECTORS_AVX2; each <= VECTORS_AVX512; each++)
        if (emu_has_vectors(each))
            vectors[count++] = each;
    return count;
}

Launch outcome_launch(const Scene *scene, const Module *module, Outcome *outcome) {
    Launch launch = scene_launch(scene, module);
    memcpy(outcome->regions, scene->regions, sizeof outcome->regions);
    outcome->regions[0].size = scene->regions[0].size ?: DEFAULT_MEMORY_BYTES;
    launch.regions = outcome->regions;
    outcome->region_count = launch.region_count = launch.region_count ?: 1;
    for (size_t i = 0; i < launch.region_count; i++) {
        outcome->regions[i].bytes = allocate(outcome->regions[i].size, 1);
        if (scene->regions[i].bytes)
            memcpy(outcome->regions[i].bytes, scene->regions[i].bytes, scene->regions[i].size);
    }
    outcome->registers = launch.kernel->registers;
    return launch;
}

static bool has_room(const Outcome *outcome) {
    return outcome->states.count < (size_t)MAX_RECORDED_THREADS * (outcome->registers + 1);
}

void outcome_record(Outcome *outcome, const uint32_t *registers, uint32_t predicates) {
    if (!has_room(outcome))
        return;
    for (unsigned i = 0; i <= outcome->registers; i++)
        if (!ARRAY_PUSH(&outcome->states, i < outcome->registers ? registers[i] : predicates))
            abort();
}

void outcome_sight(Outcome *outcome, const Instruction *instruction, unsigned wave, uint64_t active,
                   uint32_t value) {
    Random hash = {active};
    hash.state = random_bits(&hash) + ((uint64_t)value << 32 | instruction->pc << 8 | wave);
    outcome->sightings += random_bits(&hash);
    outcome->observed_instructions++;
}

void outcome_free(Outcome *outcome) {
    for (size_t i = 0; i < outcome->region_count; i++)
        free(outcome->regions[i].bytes);
    free(outcome->states.items);
}

static bool watch_instruction(void *context, const Wave *wave, const Instruction *instruction,
                              Error *error) {
    if (wave->active == 0 || wave->active >> (wave->lanes - 1) > 1)
        return FAIL(error, STATUS_USAGE, "the observer saw lanes %#" PRIx64 " of %u at line %u",
                    wave->active, wave->lanes, instruction->line);
    unsigned lowest = (unsigned)__builtin_ctzll(wave->active);
    outcome_sight(context, instruction, wave->index, wave->active,
                  wave_register(wave, sighted_register(instruction), lowest));
    return true;
}

static bool record_wave(void *context, const Wave *wave, Error *error) {
    (void)error;
    Outcome *outcome = context;
    for (unsigned lane = 0; lane < wave->lanes && has_room(outcome); lane++) {
        uint32_t registers[MAX_REGISTERS] = {0}, predicates = 0;
        for (unsigned i = 0; i < outcome->registers; i++)
            registers[i] = wave_register(wave, i, lane);
        for (unsigned i = 0; i < PREDICATE_COUNT; i++)
            predicates |= (uint32_t)(wave_predicate(wave, i) >> lane & 1) << i;
        outcome_record(outcome, registers, predicates);
    }
    return true;
}

Outcome run_once(const Scene *scene, Setup setup) {
    Outcome outcome = {.observed = setup.observed, .counted = setup.counted};
    Module module;
    if (!scene_assemble(scene, &module, &outcome.error))
        ck_abort_msg("%s", outcome.error.message);
    Observer observer = {
        .context = &outcome, .instruction = watch_instruction, .wave_finished = record_wave};
    Launch launch = outcome_launch(scene, &module, &outcome);
    launch.vectors = setup.vectors;
    launch.threads = setup.threads;
    launch.observer = setup.observed ? &observer : NULL;
    launch.stats = setup.counted ? &outcome.stats : NULL;
    if (emu_run(&launch, &outcome.error))
        outcome.error = (Error){.status = STATUS_OK};
    module_free(&module);
    return outcome;
}

#define DIFFER(...) FAIL(difference, STATUS_BAD_INPUT, __VA_ARGS__)

static bool same_region(const Region *expected, const Region *actual, Error *difference) {
    if (memcmp(expected->bytes, actual->bytes, expected->size) == 0)
        return true;
    size_t at = 0;
    while (expected->bytes[at] == actual->bytes[at])
        at++;
    at -= at % 4;
    uint32_t right = 0, wrong = 0;
    size_t size = expected->size - at < 4 ? expected->size - at : 4;
    memcpy(&right, expected->bytes + at, size);
    memcpy(&wrong, actual->bytes + at, size);
    return DIFFER("the word at %#" PRIx64 " is %#x, not %#x", expected->address + at, wrong, right);
}

static bool same_states(const Outcome *expected, const Outcome *actual, Error *difference) {
    if (expected->states.count != actual->states.count)
        return DIFFER("the observer saw the wrong number of threads finish");
    for (size_t i = 0; i < expected->states.count; i++) {
        uint32_t right = expected->states.items[i], wrong = actual->states.items[i];
        size_t thread = i / (expected->registers + 1), number = i % (expected->registers + 1);
        if (right != wrong && number == expected->registers)
            return DIFFER("thread %zu has predicates %#x, not %#x", thread, wrong, right);
        if (right != wrong)
            return DIFFER("thread %zu has r%zu = %#x, not %#x", thread, number, wrong, right);
    }
    return true;
}

static bool same_count(const char *what, uint64_t right, uint64_t wrong, Error *difference) {
    return right == wrong || DIFFER("%s is %" PRIu64 ", not %" PRIu64, what, wrong, right);
}

#define SAME(field) same_count(#field, expected->field, actual->field, difference)

static bool same_stats(const Stats *expected, const Stats *actual, Error *difference) {
    return SAME(by_class[CLASS_INTEGER]) && SAME(by_class[CLASS_FLOAT]) &&
           SAME(by_class[CLASS_MEMORY]) && SAME(by_class[CLASS_CONTROL]) &&
           SAME(by_class[CLASS_WAVE]) && SAME(by_class[CLASS_ATOMIC]) && SAME(instructions) &&
           SAME(device.loads) && SAME(device.load_bytes) && SAME(device.stores) &&
           SAME(device.store_bytes) && SAME(local.loads) && SAME(local.load_bytes) &&
           SAME(local.stores) && SAME(local.store_bytes) && SAME(barriers) &&
           SAME(divergent_branches) && SAME(workgroups) && SAME(waves);
}

static bool same_outcome(const Outcome *expected, const Outcome *actual, Error *difference) {
    const Error *right = &expected->error, *wrong = &actual->error;
    if (right->status != wrong->status ||
        (right->message[0] && strcmp(right->message, wrong->message) != 0))
        return DIFFER("status %d (%s), not %d (%s)", wrong->status, wrong->message, right->status,
                      right->message);
    if (right->status != STATUS_OK)
        return true;
    for (size_t i = 0; i < expected->region_count; i++)
        if (!same_region(&expected->regions[i], &actual->regions[i], difference))
            return false;
    if (expected->observed && actual->observed &&
        !(same_states(expected, actual, difference) && SAME(observed_instructions) &&
          SAME(sightings)))
        return false;
    return !expected->counted || !actual->counted ||
           same_stats(&expected->stats, &actual->stats, difference);
}

bool outcomes_agree(const Outcome *expected, const Outcome *actual, Setup setup,
                    Error *difference) {
    static const char *const names[] = {"the best vectors", "baseline vectors", "AVX2", "AVX-512"};
    Error what;
    return same_outcome(expected, actual, &what) ||
           DIFFER("with %s, %u threads, %s observer and %s: %s", names[setup.vectors],
                  setup.threads, setup.observed ? "an" : "no", setup.counted ? "stats" : "no stats",
                  what.message);
}

Outcome run_everywhere(const Scene *scene, Status status) {
    static const Setup setups[] = {
        {.threads = 1}, {.threads = 2}, {.threads = 3, .counted = true}, {.threads = 8}};
    Outcome first = run_once(scene, (Setup){VECTORS_BEST, 1, true, true});
    ck_assert_msg(first.error.status == status, "status %d (%s), not %d, from: %.1500s",
                  first.error.status, first.error.message, status, scene->text);
    Vectors vectors[3];
    size_t count = available_vectors(vectors) * COUNT_OF(setups);
    for (size_t i = 0; i < count; i++) {
        Setup setup = setups[i % COUNT_OF(setups)];
        setup.vectors = vectors[i / COUNT_OF(setups)];
        Outcome other = run_once(scene, setup);
        Error difference;
        ck_assert_msg(outcomes_agree(&first, &other, setup, &difference), "%s, from: %.1500s",
                      difference.message, scene->text);
        outcome_free(&other);
    }
    return first;
}

void expect_status(const Scene *scene, Status status) {
    Outcome outcome = run_everywhere(scene, status);
    outcome_free(&outcome);
}

void expect_words(const Scene *scene, const uint32_t *expected, size_t count) {
    Outcome outcome = run_everywhere(scene, STATUS_OK);
    for (size_t i = 0; i < count; i++)
        if (words(&outcome)[i] != expected[i])
            ck_abort_msg("word %zu is %#x, not %#x, from: %.1500s", i, words(&outcome)[i],
                         expected[i], scene->text);
    outcome_free(&outcome);
}
