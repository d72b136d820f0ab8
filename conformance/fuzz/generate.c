// The launch of a generated kernel, and the frame of its code.
#include <inttypes.h>
#include <stdlib.h>

#include "conformance/fuzz/generate_state.h"

enum { MAX_ATTEMPTS = 200, DELAY_STEPS = 200000 };

static void choose_launch(Generator *g) {
    static const uint32_t shapes[][3] = {
        {1, 1, 1},    {3, 1, 1},   {16, 1, 1},  {32, 1, 1},  {32, 1, 1},  {33, 1, 1},  {64, 1, 1},
        {64, 1, 1},   {100, 1, 1}, {128, 1, 1}, {256, 1, 1}, {256, 1, 1}, {257, 1, 1}, {512, 1, 1},
        {1024, 1, 1}, {8, 8, 1},   {16, 16, 1}, {32, 8, 1},  {32, 32, 1}, {4, 4, 4},   {1, 40, 1},
        {5, 7, 1},    {3, 5, 7},   {24, 12, 1}, {1, 1, 70}};
    Scene *scene = &g->result->scene;
    const uint32_t *shape;
    uint32_t any_shape[3] = {1, 1, 1};
    do {
        any_shape[0] = 1 + below(&g->random, ONE_OF(&g->random, 70, 340));
        any_shape[1] = ONE_OF(&g->random, 1, 1, 2, 3);
        shape = one_in(&g->random, 5) ? any_shape : PICK(&g->random, shapes);
        g->threads = shape[0] * shape[1] * shape[2];
    } while (g->threads > query(g, QUERY_MAX_WORKGROUP_SIZE) && g->threads > 1);
    g->workgroups = 1;
    for (unsigned axis = 0; axis < 3; axis++) {
        uint32_t count = axis == 0 ? ONE_OF(&g->random, 1, 2, 2, 3, 4, 7, 19)
                                   : ONE_OF(&g->random, 1, 1, 1, 1, 2, 3);
        while (g->threads * g->workgroups * count > 2100)
            count /= 2;
        scene->workgroup[axis] = shape[axis];
        scene->grid[axis] = count;
        g->workgroups *= count;
    }
    do
        scene->wave_width = ONE_OF(&g->random, 4, 8, 16, 32, 32, 32, 64);
    while (!(scene->wave_width & g->recipe->target.widths));
    scene->max_instructions = 2000000;
    for (unsigned i = 0; i < g->pool; i++)
        if (one_in(&g->random, 2))
            scene->arguments[i] = (uint32_t)random_operand(&g->random, i % 2 ? TYPE_U32 : TYPE_F32);
    scene->arguments[R_ARGUMENT] = below(&g->random, 4);
    if (!g->recipe->unruly)
        return;
    // Some regions straddle the place where an address turns negative, or carries.
    g->cursors[0] = ONE_OF(&g->random, 0, 0, 0, 0x1000, 0x7FFFFF00, 0xF0000000);
    g->cursors[1] = one_in(&g->random, 2) ? UINT64_C(0x1FFFFFF00) : UINT64_C(0x7F0000000000);
}

static void flatten(Generator *g, unsigned result, const char *position, const char *size,
                    const uint32_t counts[3]) {
    unsigned axis = counts[2] > 1 ? 2 : counts[1] > 1 ? 1 : 0;
    write_line(g, "mov_sr r%u, sr_%s_%c", result, position, "xyz"[axis]);
    while (axis-- > 0) {
        write_line(g, "mov_sr r%d, sr_%s_%c", R_TESTED, size, "xyz"[axis]);
        write_line(g, "mov_sr r%d, sr_%s_%c", R_HELD, position, "xyz"[axis]);
        write_line(g, "imad r%u, r%u, r%d, r%d", result, result, R_TESTED, R_HELD);
    }
}

static void write_start(Generator *g) {
    const Scene *scene = &g->result->scene;
    if (!g->portable && g->workgroups > 2 && one_in(&g->random, 4)) {
        g->result->delay_argument = R_DELAY;
        write_line(g, "loop");
        write_line(g, "  icmp_eq p0, r%d, r%d", R_DELAY, R_THREAD);
        write_line(g, "  break p0");
        write_line(g, "  mov_imm r%d, 1", R_TESTED);
        write_line(g, "  isub r%d, r%d, r%d", R_DELAY, R_DELAY, R_TESTED);
        write_line(g, "endloop");
        write_line(g, "mov_imm r%d, 0", R_TESTED);
    }
    flatten(g, R_THREAD, "thread_id", "workgroup_size", scene->workgroup);
    flatten(g, R_WORKGROUP, "workgroup_id", "grid_size", scene->grid);
    write_line(g, "imad r%d, r%d, r%u, r%d", R_GLOBAL, R_WORKGROUP, constant(g, g->threads),
               R_THREAD);
}

static void write_body(Generator *g) {
    for (unsigned count = below(&g->random, 4); count > 0; count--) {
        g->claimed = 0;
        input_statement(g);
    }
    write_block(g, 4 + below(&g->random, 40));

    // What is not kept is dead, which the emulator may exploit.
    unsigned odds = 1 + below(&g->random, 3);
    for (unsigned p = !is_extended(g); p < PREDICATE_COUNT; p++)
        if (one_in(&g->random, 2 * odds))
            write_line(g, "@p%u not r0, r0", p);
    for (unsigned number = 0; number < g->pool; number++)
        if (number == 0 || one_in(&g->random, odds))
            keep(g, number);
    if (g->local_bytes && !one_in(&g->random, 3)) {
        keep_local_memory(g);
        write_line(g, "barrier"); // a function may follow
    }
}

static void begin_function(Generator *g, unsigned number, bool uniform, unsigned budget) {
    g->at = (Context){
        .function = number, .repeats = 1, .converged = uniform, .uniform_function = uniform};
    g->cost = g->deepest = 0;
    g->budget = budget;
}

// What has been written since the last call.
static Text take_text(Generator *g) {
    Text text = g->text;
    g->text = (Text){0};
    return text;
}

static void write_functions(Generator *g, unsigned budget) {
    for (unsigned number = MAX_FUNCTIONS; number > 0 && !one_in(&g->random, 3); number--) {
        g->functions[number].uniform = one_in(&g->random, 4);
        begin_function(g, number, g->functions[number].uniform, budget);
        append(&g->text, "function%u:\n", number);
        write_block(g, 1 + below(&g->random, 6));
        write_line(g, "return");
        g->functions[number].cost = g->cost;
        g->functions[number].depth = g->deepest;
    }
}

static bool write_kernel(Generator *g) {
    g->pool = ONE_OF(&g->random, 5, 6, 8, 8, 12, MAX_POOL);
    g->result->careless = g->recipe->unruly && one_in(&g->random, 10);
    choose_launch(g);
    g->ordered = !g->portable && g->threads <= 256 && one_in(&g->random, 3);
    if (one_in(&g->random, 4))
        g->sole_atomic = commuting_atomic(g);
    unsigned budget = 150 + 100000 / (100 + g->threads * g->workgroups);

    write_functions(g, budget / 4);
    Text functions = take_text(g);
    begin_function(g, 0, true, budget);
    write_start(g);
    Text start = take_text(g);
    write_body(g);
    if (!one_in(&g->random, 3)) // or else it runs on into a function
        write_line(g, "halt");
    Text body = take_text(g), whole = {0};
    if (g->portable && g->local_bytes)
        initialise_local_memory(g);
    bool filled = finish_memory(g);

    append(&whole, ".registers %u\n.local_memory %u\n", g->registers, g->result->scene.local_bytes);
    Text parts[] = {g->hoisted, start, g->text, body, functions};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        append_text(&whole, parts[i]);
    g->result->scene.text = whole.items;
    return filled && !whole.failed;
}

static bool is_offered(const DeviceInfo *target, Op op) {
    Instruction instruction = {.op = op, .reachable = true};
    Capabilities needs = kernel_capabilities(&(Kernel){.code = {&instruction, 1, 1}});
    for (Query each = QUERY_FIRST_CAPABILITY; each < QUERY_COUNT; each++)
        if (needs & CAPABILITY_BIT(each) && !target->queries[each])
            return false;
    return isa_ops[op].version <= target->wbin_version;
}

// Memory is laid out as statements ask for it, so only a whole kernel is known to fit.
static bool fits(const Generator *g) {
    return !g->overflowed && g->result->scene.local_bytes <= query(g, QUERY_LOCAL_MEMORY_SIZE) &&
           (g->recipe->unruly || g->cursors[0] <= query(g, QUERY_DEVICE_MEMORY_SIZE));
}

bool generate(const Recipe *recipe, uint64_t seed, Generated *result, Error *error) {
    if (!(recipe->target.widths & ALL_WAVE_WIDTHS))
        return FAIL(error, STATUS_USAGE, "the target has no wave width to generate kernels for");
    Generator fresh = {.random = {seed},
                       .recipe = recipe,
                       .portable = !recipe->target.is_emulator,
                       .result = result,
                       .registers = R_FREE};
    for (Op op = 0; op < OP_COUNT; op++)
        fresh.offered[op] = is_offered(&recipe->target, op);
    for (unsigned attempt = 0; attempt < MAX_ATTEMPTS; attempt++) {
        Generator g = fresh;
        *result = (Generated){0};
        bool written = write_kernel(&g);
        if (written && fits(&g))
            return true;
        scene_free(&result->scene);
        if (!written)
            return FAIL_NO_MEMORY(error);
        fresh.random = g.random;
    }
    return FAIL(error, STATUS_USAGE, "no kernel of seed %" PRIu64 " fits the target's memory",
                seed);
}

void prolong(Scene *scene, unsigned delay_argument) {
    scene->arguments[delay_argument] =
        DELAY_STEPS / (scene->grid[0] * scene->grid[1] * scene->grid[2]);
}
