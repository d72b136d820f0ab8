// The launch of a generated kernel, and its control flow.
#include <stdlib.h>

#include "tests/emu/generate_state.h"

static void block(Generator *g, unsigned statements);

static void inner_block(Generator *g) {
    g->at.depth++;
    block(g, below(&g->random, 5) + !one_in(&g->random, 10));
    g->at.depth--;
}

static void if_statement(Generator *g) {
    if (g->at.depth > 5)
        return;
    Context outer = g->at;
    bool uniform = one_in(&g->random, 4);
    write_line(g, "if %s", condition(g, uniform).text);
    g->at.converged &= uniform;
    inner_block(g);
    if (one_in(&g->random, 2)) {
        write_line(g, "else");
        inner_block(g);
    }
    write_line(g, "endif");
    g->at = outer;
}

static void exit_test(Generator *g, unsigned counter, unsigned limit) {
    unsigned choice = below(&g->random, 4);
    if (choice == 0) {
        write_line(g, "break !%s", comparison(g, "icmp_lt", counter, limit).text);
    } else if (choice == 1) {
        write_line(g, "if %s", comparison(g, "ucmp_le", limit, counter).text);
        write_line(g, "  break");
        write_line(g, "endif");
    } else {
        write_line(g, "break %s",
                   comparison(g, choice == 2 ? "ucmp_ge" : "icmp_ge", counter, limit).text);
    }
}

static void loop_statement(Generator *g) {
    Context outer = g->at;
    uint32_t trips = 1 + below(&g->random, 5);
    if (one_in(&g->random, 12))
        trips = 20 + below(&g->random, 80);
    if (outer.loops == MAX_LOOPS || g->cost + 10 * outer.repeats * trips > g->budget)
        return;
    unsigned counter = R_LOOPS + 2 * (MAX_LOOPS * outer.function + outer.loops),
             limit = counter + 1;
    unsigned choice = below(&g->random, 6);
    uint32_t step = 1;
    if (choice == 0) { // the threads stride through a range
        step = g->threads;
        write_line(g, "mov r%u, r%d", counter, R_THREAD);
        write_line(g, "mov_imm r%u, %u", limit, trips * step - below(&g->random, step));
    } else if (choice == 1) { // each has its own count
        write_line(g, "umod r%u, $s, r%u", limit, constant(g, trips + 1));
        write_line(g, "mov_imm r%u, 0", counter);
    } else {
        write_line(g, "mov_imm r%u, 0", counter);
        write_line(g, "mov r%u, r%u", limit, constant(g, trips));
    }
    bool tests_first = !one_in(&g->random, 3), steps_first = one_in(&g->random, 2);
    g->at.uniform_loop = choice >= 4;
    g->at.converged &= g->at.uniform_loop;
    g->at.may_continue = tests_first && steps_first;
    g->at.counters[g->at.loops++] = (Index){counter, (trips + 1) * step};
    g->at.repeats *= trips;

    write_line(g, "loop");
    g->at.depth++;
    g->claimed = 0;
    if (tests_first)
        exit_test(g, counter, limit);
    if (steps_first)
        write_line(g, "iadd r%u, r%u, r%u", counter, counter, constant(g, step));
    block(g, 1 + below(&g->random, 6));
    if (!steps_first)
        write_line(g, "iadd r%u, r%u, r%u", counter, counter, constant(g, step));
    if (!tests_first)
        exit_test(g, counter, limit);
    g->at = outer;
    write_line(g, "endloop");
}

static void leave_statement(Generator *g) {
    const Context *at = &g->at;
    if (at->loops && !one_in(&g->random, 8)) {
        if (at->uniform_loop && !at->converged)
            return;
        const char *name = at->may_continue && !one_in(&g->random, 3) ? "continue" : "break";
        Predicate p = condition(g, at->uniform_loop || one_in(&g->random, 6));
        if (!at->uniform_loop && one_in(&g->random, 6))
            write_line(g, "%s", name);
        else if (one_in(&g->random, 4))
            write_line(g, "@%s %s%s", p.text, name, at->uniform_loop ? "" : " $q");
        else
            write_line(g, "%s %s", name, p.text);
        return;
    }
    // Threads that halt store nothing more, so few do.
    bool returns = at->function && !one_in(&g->random, 6);
    if (returns ? at->uniform_function && !at->converged : !one_in(&g->random, 3))
        return;
    const char *name = returns || (!at->function && one_in(&g->random, 3)) ? "return" : "halt";
    if (at->depth > 0 && one_in(&g->random, 3))
        write_line(g, "%s", name);
    else
        write_line(g, "@%s %s", condition(g, returns && at->uniform_function).text, name);
}

// A function calls only those with higher numbers, which are generated before it.
static void call_statement(Generator *g) {
    unsigned callee = 1 + below(&g->random, MAX_FUNCTIONS);
    unsigned cost = g->functions[callee].cost * g->at.repeats;
    bool uniform = g->functions[callee].uniform;
    if (callee <= g->at.function || cost == 0 || g->cost + cost > g->budget ||
        (uniform && !g->at.converged))
        return;
    if (one_in(&g->random, 4))
        write_line(g, "@%s call function%u", condition(g, uniform).text, callee);
    else
        write_line(g, "call function%u", callee);
    g->cost += cost;
}

static void order_statement(Generator *g) {
    static const char *const idle[] = {"nop", "wait", "fence_acquire .device",
                                       "fence_release .workgroup", "fence_acq_rel .wave"};
    bool slipped = slips(g);
    if (one_in(&g->random, 2) || !(g->at.converged || slipped))
        write_line(g, "$g%s", may_seem_to_wait(g) ? PICK(&g->random, idle) : "nop");
    else if (one_in(&g->random, 3))
        write_line(g, "@%s barrier", condition(g, !slipped).text);
    else
        write_line(g, "barrier");
}

static void keep_statement(Generator *g) {
    keep(g, one_in(&g->random, 2) ? g->recent : below(&g->random, g->pool));
}

static void block(Generator *g, unsigned statements) {
    static const struct {
        void (*generate)(Generator *g);
        unsigned weight;
    } kinds[] = {{arithmetic_statement, 18}, {split_statement, 2},      {index_statement, 8},
                 {move_statement, 10},       {collective_statement, 6}, {input_statement, 9},
                 {plane_statement, 6},       {atomic_statement, 4},     {exchange_statement, 3},
                 {leader_statement, 1},      {fragment_statement, 1},   {if_statement, 9},
                 {loop_statement, 6},        {leave_statement, 7},      {call_statement, 4},
                 {order_statement, 2},       {keep_statement, 4}};
    for (; statements > 0 && g->cost < g->budget; statements--) {
        unsigned kind = 0;
        for (unsigned choice = below(&g->random, 100); choice >= kinds[kind].weight; kind++)
            choice -= kinds[kind].weight;
        g->claimed = 0;
        kinds[kind].generate(g);
    }
    g->claimed = 0;
}

static void choose_launch(Generator *g) {
    static const uint32_t shapes[][3] = {
        {1, 1, 1},    {3, 1, 1},   {16, 1, 1},  {32, 1, 1},  {32, 1, 1},  {33, 1, 1},  {64, 1, 1},
        {64, 1, 1},   {100, 1, 1}, {128, 1, 1}, {256, 1, 1}, {256, 1, 1}, {257, 1, 1}, {512, 1, 1},
        {1024, 1, 1}, {8, 8, 1},   {16, 16, 1}, {32, 8, 1},  {32, 32, 1}, {4, 4, 4},   {1, 40, 1},
        {5, 7, 1},    {3, 5, 7},   {24, 12, 1}, {1, 1, 70}};
    Scene *scene = &g->result->scene;
    const uint32_t *shape = PICK(&g->random, shapes);
    uint32_t any_shape[3] = {1 + below(&g->random, ONE_OF(&g->random, 70, 340)),
                             ONE_OF(&g->random, 1, 1, 2, 3), 1};
    if (one_in(&g->random, 5))
        shape = any_shape;
    g->threads = shape[0] * shape[1] * shape[2];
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
    scene->wave_width = ONE_OF(&g->random, 4, 8, 16, 32, 32, 32, 64);
    scene->max_instructions = 2000000;
    for (unsigned i = 0; i < g->pool; i++)
        if (one_in(&g->random, 2))
            scene->arguments[i] = (uint32_t)random_operand(&g->random, i % 2 ? TYPE_U32 : TYPE_F32);
    scene->arguments[R_ARGUMENT] = below(&g->random, 4);
    // Some regions straddle the place where an address turns negative, or carries.
    g->cursors[0] = ONE_OF(&g->random, 0, 0, 0, 0x1000, 0x7FFFFF00, 0xF0000000);
    g->cursors[1] = one_in(&g->random, 2) ? UINT64_C(0x1FFFFFF00) : UINT64_C(0x7F0000000000);
}

static void flatten(Generator *g, unsigned result, const char *position, const char *size,
                    const uint32_t counts[3]) {
    unsigned axis = counts[2] > 1 ? 2 : counts[1] > 1 ? 1 : 0;
    write_line(g, "mov_sr r%u, sr_%s_%c", result, position, "xyz"[axis]);
    while (axis-- > 0) {
        write_line(g, "mov_sr r%d, sr_%s_%c", R_SPARE, size, "xyz"[axis]);
        write_line(g, "mov_sr r%d, sr_%s_%c", R_SPARE + 1, position, "xyz"[axis]);
        write_line(g, "imad r%u, r%u, r%d, r%d", result, result, R_SPARE, R_SPARE + 1);
    }
}

static void kernel_code(Generator *g) {
    const Scene *scene = &g->result->scene;
    if (g->workgroups > 2 && one_in(&g->random, 4)) {
        g->result->delay_argument = R_DELAY;
        write_line(g, "loop");
        write_line(g, "  icmp_eq p0, r%d, r%d", R_DELAY, R_THREAD);
        write_line(g, "  break p0");
        write_line(g, "  mov_imm r%d, 1", R_SPARE);
        write_line(g, "  isub r%d, r%d, r%d", R_DELAY, R_DELAY, R_SPARE);
        write_line(g, "endloop");
        write_line(g, "mov_imm r%d, 0", R_SPARE);
    }
    flatten(g, R_THREAD, "thread_id", "workgroup_size", scene->workgroup);
    flatten(g, R_WORKGROUP, "workgroup_id", "grid_size", scene->grid);
    write_line(g, "imad r%d, r%d, r%u, r%d", R_GLOBAL, R_WORKGROUP, constant(g, g->threads),
               R_THREAD);
    for (unsigned count = below(&g->random, 4); count > 0; count--) {
        g->claimed = 0;
        input_statement(g);
    }
    block(g, 4 + below(&g->random, 40));

    // What is not kept is dead, which the emulator may exploit.
    unsigned odds = 1 + below(&g->random, 3);
    for (unsigned p = 0; p < PREDICATE_COUNT; p++)
        if (one_in(&g->random, 2 * odds))
            write_line(g, "@p%u not r0, r0", p);
    for (unsigned number = 0; number < g->pool; number++)
        if (number == 0 || one_in(&g->random, odds))
            keep(g, number);
}

static void begin_function(Generator *g, unsigned number, bool uniform, unsigned budget) {
    g->at = (Context){
        .function = number, .repeats = 1, .converged = uniform, .uniform_function = uniform};
    g->cost = 0;
    g->budget = budget;
}

Generated generate(uint64_t seed) {
    Generated result = {0};
    Generator generator = {.random = {seed}, .result = &result}, *g = &generator;
    g->pool = ONE_OF(&g->random, 5, 6, 8, 8, 12, MAX_POOL);
    result.careless = one_in(&g->random, 10);
    choose_launch(g);
    g->ordered = g->threads <= 256 && one_in(&g->random, 3);
    if (one_in(&g->random, 4))
        g->sole_atomic = commuting_atomic(g);
    unsigned budget = 150 + 100000 / (100 + g->threads * g->workgroups);

    append(&g->text, "%s", "");
    for (unsigned number = MAX_FUNCTIONS; number > 0 && !one_in(&g->random, 3); number--) {
        g->functions[number].uniform = one_in(&g->random, 4);
        begin_function(g, number, g->functions[number].uniform, budget / 4);
        append(&g->text, "function%u:\n", number);
        block(g, 1 + below(&g->random, 6));
        write_line(g, "return");
        g->functions[number].cost = g->cost;
    }
    Text functions = g->text, whole = {0};
    g->text = (Text){0};
    begin_function(g, 0, true, budget);
    kernel_code(g);
    if (!one_in(&g->random, 3)) // or else it runs on into a function
        write_line(g, "halt");
    finish_memory(g);

    append(&whole, ".registers %u\n.local_memory %u\n%s%s%s", R_CONSTANTS + g->constant_count,
           result.scene.local_bytes, g->hoisted.items ?: "", g->text.items, functions.items);
    result.scene.text = whole.items;
    free(g->hoisted.items);
    free(g->text.items);
    free(functions.items);
    return result;
}

void generated_free(Generated *generated) {
    free((char *)generated->scene.text);
    for (size_t i = 0; i < MAX_REGIONS; i++)
        free(generated->scene.regions[i].bytes);
}
