#include "conformance/hashes.h"

#include <inttypes.h>
#include <string.h>
#include <xxhash.h>

static void format_hash(XXH128_hash_t hash, char text[HASH_TEXT_SIZE]) {
    snprintf(text, HASH_TEXT_SIZE, "%016" PRIx64 "%016" PRIx64, hash.high64, hash.low64);
}

static void add_values(XXH3_state_t *state, const Values *values) {
    for (size_t i = 0; i < values->count; i++)
        XXH3_128bits_update(state, values->items[i].data.bytes, values->items[i].data.size);
}

bool case_hashes(const Case *test, Hashes *hashes, Error *error) {
    format_hash(test->assembly ? XXH3_128bits(test->assembly, strlen(test->assembly))
                               : XXH3_128bits(test->wbin.bytes, test->wbin.size),
                hashes->kernel);
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return FAIL_NO_MEMORY(error);
    XXH3_128bits_reset(state);
    add_values(state, &test->arguments);
    for (uint32_t i = 0; i < MAX_REGISTERS; i++)
        if (test->registers[i])
            XXH3_128bits_update(state, (uint32_t[]){i, test->registers[i]}, 2 * sizeof i);
    add_values(state, &test->memory);
    format_hash(XXH3_128bits_digest(state), hashes->inputs);
    XXH3_freeState(state);
    return true;
}

bool case_digest(const Case *test, uint64_t *digest, Error *error) {
    Hashes hashes;
    if (!case_hashes(test, &hashes, error))
        return false;
    *digest = XXH3_64bits_withSeed(&hashes, sizeof hashes, test->widths);
    *digest = XXH3_64bits_withSeed(test->grid, sizeof test->grid, *digest);
    *digest = XXH3_64bits_withSeed(test->workgroup, sizeof test->workgroup, *digest);
    return true;
}
