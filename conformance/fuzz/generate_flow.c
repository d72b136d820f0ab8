// The control flow of a generated kernel, and the choice of its statements.

#include "conformance/fuzz/generate_state.h"

// Whether that many more blocks fit, with one to spare for a statement's own.
static bool may_nest(const Generator *g, unsigned blocks) {
    return g->at.depth + blocks < query(g, QUERY_MIN_DIVERGENCE_DEPTH);
}

static void leave_always(Generator *g, const char *indent, const char *name) {
    if (is_extended(g)) {
        write_line(g, "%s%s", indent, name);
    } else {
        write_line(g, "%sicmp_eq p1, r0, r0", indent);
        write_line(g, "%s%s p1", indent, name);
    }
}

static void keep_statement(Generator *g) {
    keep(g, one_in(&g->random, 2) ? g->recent : below(&g->random, g->pool));
}

static void inner_block(Generator *g) {
    g->at.depth++;
    unsigned statements = below(&g->random, 5);
    write_block(g, statements + !one_in(&g->random, 10));
    g->at.depth--;
}

static void if_statement(Generator *g) {
    if (g->at.depth > 5 || !may_nest(g, 1))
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

// Each level loses a few threads. Some are loops that run once.
static void write_tower(Generator *g, unsigned levels) {
    write_block(g, one_in(&g->random, 3));
    if (levels == 0 || !may_nest(g, 1)) {
        keep_statement(g);
        return;
    }
    Context outer = g->at;
    bool is_loop = one_in(&g->random, 4);
    unsigned digit = claim(g, 1);
    uint32_t mask = ONE_OF(&g->random, 15, 31, 63);
    write_line(g, "and r%u, r%d, r%u", digit, R_GLOBAL, constant(g, mask));
    Predicate p = comparison(g, is_loop ? "icmp_eq" : "icmp_ne", digit,
                             constant(g, below(&g->random, mask + 1)));
    if (is_loop) {
        write_line(g, "loop");
        write_line(g, "  break %s", p.text);
        g->at.in_loop = true;
        g->at.uniform_loop = g->at.may_continue = false;
    } else {
        write_line(g, "if %s", p.text);
    }
    g->at.converged = false;
    g->at.depth++;
    write_tower(g, levels - 1);
    write_line(g, "iadd r0, r0, $i");
    g->at.depth--;
    if (is_loop) {
        leave_always(g, "  ", "break");
    } else if (one_in(&g->random, 3)) {
        write_line(g, "else");
        write_line(g, "  xor $d, $s, $i");
    }
    g->at = outer;
    write_line(g, is_loop ? "endloop" : "endif");
}

static void tower_statement(Generator *g) {
    unsigned levels = ONE_OF(&g->random, 6, 12, 20, 32, 32, 70);
    if (g->at.depth < 3 && g->at.repeats < 4)
        write_tower(g, levels);
}

static void exit_test(Generator *g, unsigned counter, unsigned limit) {
    unsigned choice = below(&g->random, 4);
    if (choice == 0 && is_extended(g)) {
        write_line(g, "break !%s", comparison(g, "icmp_lt", counter, limit).text);
    } else if (choice == 1) {
        write_line(g, "if %s", comparison(g, "ucmp_le", limit, counter).text);
        leave_always(g, "  ", "break");
        write_line(g, "endif");
    } else {
        write_line(g, "break %s",
                   comparison(g, choice == 2 && g->offered[OP_ucmp_ge] ? "ucmp_ge" : "icmp_ge",
                              counter, limit)
                       .text);
    }
}

static void loop_statement(Generator *g) {
    Context outer = g->at;
    uint32_t trips = 1 + below(&g->random, 5);
    if (one_in(&g->random, 12))
        trips = 20 + below(&g->random, 80);
    if (outer.loops == MAX_LOOPS || !may_nest(g, 1) ||
        g->cost + 10 * outer.repeats * trips > g->budget)
        return;
    unsigned *reserved = &g->functions[outer.function].counters[outer.loops];
    if (!*reserved) {
        if (g->registers + 2 > query(g, QUERY_MAX_REGISTERS))
            return;
        *reserved = g->registers;
        g->registers += 2;
    }
    unsigned counter = *reserved, limit = counter + 1;
    unsigned choice = below(&g->random, 6);
    uint32_t step = 1;
    if (choice == 0) { // the threads stride through a range
        step = g->threads;
        write_line(g, "mov r%u, r%d", counter, R_THREAD);
        write_line(g, "mov_imm r%u, %u", limit, trips * step - below(&g->random, step));
    } else if (choice == 1) { // each has its own count
        if (g->offered[OP_umod])
            write_line(g, "umod r%u, $s, r%u", limit, constant(g, trips + 1));
        else
            write_line(g, "and r%u, $s, r%u", limit, constant(g, trips));
        write_line(g, "mov_imm r%u, 0", counter);
    } else {
        write_line(g, "mov_imm r%u, 0", counter);
        write_line(g, "mov r%u, r%u", limit, constant(g, trips));
    }
    bool tests_first = !one_in(&g->random, 3), steps_first = one_in(&g->random, 2);
    g->at.in_loop = true;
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
    write_block(g, 1 + below(&g->random, 6));
    if (!steps_first)
        write_line(g, "iadd r%u, r%u, r%u", counter, counter, constant(g, step));
    if (!tests_first)
        exit_test(g, counter, limit);
    g->at = outer;
    write_line(g, "endloop");
}

static void leave_statement(Generator *g) {
    const Context *at = &g->at;
    if (at->in_loop && !one_in(&g->random, 8)) {
        if (at->uniform_loop && !at->converged)
            return;
        const char *name = at->may_continue && !one_in(&g->random, 3) ? "continue" : "break";
        Predicate p = condition(g, at->uniform_loop || one_in(&g->random, 6));
        if (!at->uniform_loop && one_in(&g->random, 6))
            leave_always(g, "", name);
        else if ((is_extended(g) || !at->uniform_loop) && one_in(&g->random, 4))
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
        (uniform && !g->at.converged) || !may_nest(g, g->functions[callee].depth))
        return;
    if (one_in(&g->random, 4))
        write_line(g, "@%s call function%u", condition(g, uniform).text, callee);
    else
        write_line(g, "call function%u", callee);
    g->cost += cost;
    if (g->deepest < g->at.depth + g->functions[callee].depth)
        g->deepest = g->at.depth + g->functions[callee].depth;
}

static void order_statement(Generator *g) {
    static const char *const fences[] = {"fence_acquire", "fence_release", "fence_acq_rel"};
    bool slipped = slips(g);
    if ((g->at.converged || slipped) && one_in(&g->random, 2)) {
        if (one_in(&g->random, 3))
            write_line(g, "@%s barrier", condition(g, !slipped).text);
        else
            write_line(g, "barrier");
    } else if (may_seem_to_wait(g) && !one_in(&g->random, 3)) {
        unsigned scopes = query(g, QUERY_CAP_DEVICE_FENCE) ? SCOPE_COUNT : SCOPE_DEVICE;
        const char *scope = isa_scope_names[below(&g->random, scopes)];
        write_line(g, "$g%s .%s", PICK(&g->random, fences), scope);
    } else {
        write_line(g, "$g%s", one_in(&g->random, 2) ? "nop" : "wait");
    }
}

void write_block(Generator *g, unsigned statements) {
    static const struct {
        void (*generate)(Generator *g);
        unsigned weight;
    } kinds[] = {{arithmetic_statement, 18}, {split_statement, 2},      {index_statement, 8},
                 {move_statement, 10},       {collective_statement, 6}, {input_statement, 9},
                 {plane_statement, 6},       {atomic_statement, 4},     {exchange_statement, 3},
                 {leader_statement, 1},      {fragment_statement, 1},   {if_statement, 9},
                 {loop_statement, 6},        {leave_statement, 7},      {call_statement, 4},
                 {order_statement, 2},       {keep_statement, 4},       {tower_statement, 1}};
    unsigned total = 0;
    for (size_t kind = 0; kind < COUNT_OF(kinds); kind++)
        total += kinds[kind].weight;
    for (; statements > 0 && g->cost < g->budget; statements--) {
        unsigned kind = 0;
        for (unsigned choice = below(&g->random, total); choice >= kinds[kind].weight; kind++)
            choice -= kinds[kind].weight;
        g->claimed = 0;
        kinds[kind].generate(g);
    }
    g->claimed = 0;
}
