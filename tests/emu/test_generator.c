// What generated kernels contain, and what the shrinker makes of them.
#include <inttypes.h>
#include <string.h>

#include "conformance/fuzz/fairness.h"
#include "conformance/fuzz/random.h"
#include "conformance/fuzz/shrink.h"
#include "tests/emu/model.h"
#include "tests/emu/recipes.h"
#include "tests/suite.h"

enum { SEEDS = 500 };

static Module must_assemble(const Scene *scene) {
    Module module;
    Error error;
    if (!scene_assemble(scene, &module, &error))
        ck_abort_msg("%s", error.message);
    return module;
}

// With the blocks of the functions that it calls, from `start` to its unguarded return.
static unsigned nesting(const Kernel *kernel, size_t start) {
    unsigned depth = 0, deepest = 0;
    for (size_t i = start; i < kernel->code.count; i++) {
        const Instruction *next = &kernel->code.items[i];
        if (next->op == OP_return && next->guard == PREDICATE_TRUE && depth == 0)
            break;
        depth += next->op == OP_if || next->op == OP_loop;
        depth -= next->op == OP_endif || next->op == OP_endloop;
        unsigned reach = depth + (next->op == OP_call ? nesting(kernel, next->operands[0]) : 0);
        deepest = reach > deepest ? reach : deepest;
    }
    return deepest;
}

static bool is_in_least(Op op) {
    const OpInfo *info = &isa_ops[op];
    return info->version == 1 && info->operands[0].type != TYPE_F64 &&
           info->operands[1].type != TYPE_F64 && strncmp(info->mnemonic, "mma_", 4) != 0;
}

START_TEST(kernels_use_all_that_the_target_offers_and_no_more) {
    const DeviceInfo target = recipe_for((RecipeName)_i).target;
    bool seen[OP_COUNT] = {0};
    unsigned deepest = 0, widths = 0;
    for (uint64_t seed = 0; seed < SEEDS; seed++) {
        Scene scene = must_generate((RecipeName)_i, seed).scene;
        Module module = must_assemble(&scene);
        const Kernel *kernel = &module.kernels.items[0];
        for (size_t i = 0; i < kernel->code.count; i++)
            seen[kernel->code.items[i].op] |= kernel->code.items[i].reachable;
        unsigned depth = nesting(kernel, 0);
        deepest = depth > deepest ? depth : deepest;
        widths |= scene.wave_width;

        DeviceProgram program = {
            .module = &module, .kernel = kernel, .wave_width = scene.wave_width};
        memcpy(program.workgroup, scene.workgroup, sizeof scene.workgroup);
        Error error;
        ck_assert_msg(device_admits(&target, &program, 0, &error), "seed %" PRIu64 ": %s", seed,
                      error.message);
        ck_assert_uint_le(scene.regions[0].size, target.queries[QUERY_DEVICE_MEMORY_SIZE]);
        module_free(&module);
        scene_free(&scene);
    }
    for (Op op = 0; op < OP_COUNT; op++)
        ck_assert_msg(seen[op] == (_i != FOR_LEAST || is_in_least(op)), "%s is %s generated",
                      isa_ops[op].mnemonic, seen[op] ? "wrongly" : "never");
    ck_assert_uint_eq(widths, target.widths);
    ck_assert_uint_ge(deepest, 31);
    ck_assert_uint_le(deepest, target.queries[QUERY_MIN_DIVERGENCE_DEPTH]);
}
END_TEST

static void mix(Random *hash, const void *bytes, size_t size) {
    for (size_t i = 0; i < size; i++)
        hash->state = random_bits(hash) + ((const uint8_t *)bytes)[i];
}

// gcc and clang evaluate arguments in opposite orders, and both must arrive at this number. It has
// to be renewed when the generator or the instruction table changes.
START_TEST(a_seed_gives_the_same_bytes_everywhere) {
    Random hash = {0};
    for (uint64_t seed = 0; seed < 200; seed++) {
        Scene scene = must_generate((RecipeName)(seed % RECIPE_COUNT), seed).scene;
        mix(&hash, scene.text, strlen(scene.text));
        mix(&hash, scene.grid, sizeof scene.grid);
        mix(&hash, scene.workgroup, sizeof scene.workgroup);
        mix(&hash, &scene.wave_width, sizeof scene.wave_width);
        mix(&hash, scene.arguments, sizeof scene.arguments);
        for (size_t i = 0; i < MAX_REGIONS; i++)
            mix(&hash, scene.regions[i].bytes, scene.regions[i].size);
        scene_free(&scene);
    }
    ck_assert_msg(hash.state == UINT64_C(0xdffc5384f1acc992), "the hash is %#" PRIx64, hash.state);
}
END_TEST

// A target that runs one instruction as another, of the same length.
static const char *const planted[][2] = {{" isub ", " iadd "},
                                         {" fmul ", " fdiv "},
                                         {"_reduce_min ", "_reduce_max "},
                                         {"local_atomic_xor ", "local_atomic_add "}};

static bool shows_fault(const Scene *scene, const char *const *fault) {
    Error error;
    if (!strstr(scene->text, fault[0]) || !check_fairness(scene, true, &error))
        return false;
    Scene wrong;
    ck_assert(scene_copy(scene, &wrong, &error));
    for (char *at = (char *)wrong.text; (at = strstr(at, fault[0]));)
        memcpy(at, fault[1], strlen(fault[1]));
    Setup setup = {.threads = 1};
    Outcome expected = run_once(scene, setup), actual = run_once(&wrong, setup);
    bool differs = !outcomes_agree(&expected, &actual, setup, &error);
    outcome_free(&expected);
    outcome_free(&actual);
    scene_free(&wrong);
    return differs;
}

static bool find_failure(void *context, const Scene *candidates, size_t count, size_t *first,
                         Error *error) {
    (void)error;
    for (*first = 0; *first < count && !shows_fault(&candidates[*first], context);)
        ++*first;
    return true;
}

// The model, which the shrinker's judge never asks, confirms that the result is fair.
START_TEST(a_shrunk_kernel_is_short_and_fair) {
    const char *const *fault = planted[_i];
    Scene scene = {0};
    uint64_t seed = 0;
    do {
        scene_free(&scene);
        ck_assert_uint_lt(seed, SEEDS);
        scene = must_generate(FOR_FULL, seed++).scene;
    } while (!shows_fault(&scene, fault));
    Judge judge = {.find_failure = find_failure, .context = (void *)fault, .batch_size = 1 + _i};
    Error error;
    ck_assert_msg(shrink(&scene, &judge, &error), "%s", error.message);
    ck_assert(shows_fault(&scene, fault));
    Module module = must_assemble(&scene);
    ck_assert_msg(module.instruction_count <= 25, "%.3000s", scene.text);

    uint64_t longest;
    Outcome usual = model_run(&scene, &longest);
    Outcome other = model_run_otherwise(&scene, OTHER_CHOICES);
    ck_assert_int_eq(usual.error.status, STATUS_OK);
    ck_assert_msg(outcomes_agree(&usual, &other, (Setup){0}, &error), "%s", error.message);
    outcome_free(&usual);
    outcome_free(&other);
    module_free(&module);
    scene_free(&scene);
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("generator");
    tcase_add_loop_test(cases, kernels_use_all_that_the_target_offers_and_no_more, 0, RECIPE_COUNT);
    tcase_add_test(cases, a_seed_gives_the_same_bytes_everywhere);
    tcase_add_loop_test(cases, a_shrunk_kernel_is_short_and_fair, 0, COUNT_OF(planted));
    return run_suite("generator", cases);
}
