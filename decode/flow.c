#include "decode/flow.h"

#include <stdlib.h>

// A stretch is an instruction outside every block, or an outermost block with all that it holds.
// Calls enter only at the start of one, so what a stretch reaches does not depend on the caller.
typedef struct {
    bool nested; // not the start of a stretch
    bool live;   // reached whenever its stretch is
    bool stops;  // ends a stretch that no lane falls out of
    enum { UNSEEN, ON_PATH, MEASURED } state;
    uint8_t calls_below; // the deepest nest of calls from here on, once measured
} Node;

typedef struct {
    size_t opener;
    size_t loop; // 1 + the depth of the innermost loop, this block included; 0 for none
    bool has_else;
    bool exits; // a live break, or a live end of the part before else
} Block;

typedef struct {
    Instruction *code;
    size_t count;
    Node *nodes; // with one for the end of the code
    Block blocks[MAX_NESTING];
    size_t depth;
    bool live;
    Site *site;
    Error *error;
} Flow;

#define REFUSE(flow, at, ...)                                                                      \
    ((flow)->site->part = SITE_MNEMONIC, (flow)->site->index = (at),                               \
     FAIL((flow)->error, STATUS_BAD_INPUT, __VA_ARGS__))

static const char *mnemonic_at(const Flow *flow, size_t at) {
    return isa_ops[flow->code[at].op].mnemonic;
}

static size_t innermost_loop(const Flow *flow) {
    return flow->depth ? flow->blocks[flow->depth - 1].loop : 0;
}

static bool open_block(Flow *flow, size_t at) {
    if (flow->depth == MAX_NESTING)
        return REFUSE(flow, at, "if and loop nest more than %d deep", MAX_NESTING);
    size_t loop = flow->code[at].op == OP_loop ? flow->depth + 1 : innermost_loop(flow);
    flow->blocks[flow->depth++] = (Block){.opener = at, .loop = loop};
    return true;
}

// else, endif and endloop.
static bool end_part(Flow *flow, size_t at) {
    Op op = flow->code[at].op, opener = op == OP_endloop ? OP_loop : OP_if;
    if (flow->depth == 0)
        return REFUSE(flow, at, "%s has no matching %s", mnemonic_at(flow, at),
                      isa_ops[opener].mnemonic);
    Block *block = &flow->blocks[flow->depth - 1];
    const char *open = mnemonic_at(flow, block->opener);
    if (flow->code[block->opener].op != opener)
        return REFUSE(flow, at, "%s does not match the open %s, which needs its end%s first",
                      mnemonic_at(flow, at), open, open);
    bool entered = flow->nodes[at].live = flow->nodes[block->opener].live;
    if (op == OP_else) {
        if (block->has_else)
            return REFUSE(flow, at, "this if already has an else");
        block->has_else = true;
        block->exits = flow->live;
        flow->live = entered;
        return true;
    }
    if (op == OP_endloop)
        flow->live = block->exits;
    else
        flow->live |= block->has_else ? block->exits : entered;
    flow->depth--;
    return true;
}

static bool follow(Flow *flow, size_t at) {
    const Instruction *instruction = &flow->code[at];
    bool all_lanes = instruction->guard == PREDICATE_TRUE;
    switch (instruction->op) {
    case OP_if:
    case OP_loop: return open_block(flow, at);
    case OP_else:
    case OP_endif:
    case OP_endloop: return end_part(flow, at);
    case OP_break:
    case OP_continue:
        if (!innermost_loop(flow))
            return REFUSE(flow, at, "%s is outside any loop", mnemonic_at(flow, at));
        flow->blocks[innermost_loop(flow) - 1].exits |= flow->live && instruction->op == OP_break;
        flow->live &= !(all_lanes && instruction->operands[0] == PREDICATE_TRUE);
        return true;
    case OP_return:
    case OP_halt: flow->live &= !all_lanes; return true;
    default: return true;
    }
}

static bool check_blocks(Flow *flow) {
    for (size_t at = 0; at < flow->count; at++) {
        Node *node = &flow->nodes[at];
        node->nested = flow->depth > 0;
        node->live = flow->live = flow->live || !node->nested;
        if (!follow(flow, at))
            return false;
        node->stops = flow->depth == 0 && !flow->live;
    }
    if (flow->depth == 0)
        return true;
    size_t opener = flow->blocks[flow->depth - 1].opener;
    const char *open = mnemonic_at(flow, opener);
    return REFUSE(flow, opener, "this %s has no end%s", open, open);
}

static bool check_targets(Flow *flow) {
    for (size_t at = 0; at < flow->count; at++)
        if (flow->code[at].op == OP_call && flow->nodes[flow->code[at].operands[0]].nested)
            return REFUSE(flow, at, "the target of this call is inside an if or a loop");
    return true;
}

// The node that a live call at `at` enters, or NULL.
static Node *callee(const Flow *flow, size_t at) {
    bool calls = flow->code[at].op == OP_call && flow->nodes[at].live;
    return calls ? &flow->nodes[flow->code[at].operands[0]] : NULL;
}

// Measures every node from `start` until the code stops or meets measured nodes. `caller` is the
// last of the `level` calls that lead here. C's recursion goes no deeper than MAX_CALL_DEPTH.
static bool measure_calls(Flow *flow, size_t start, size_t caller, unsigned level) {
    size_t end = start;
    bool stopped = false;
    for (; !stopped && flow->nodes[end].state == UNSEEN; end++) {
        flow->nodes[end].state = ON_PATH;
        flow->code[end].reachable = flow->nodes[end].live;
        stopped = flow->nodes[end].stops;
        const Node *target = callee(flow, end);
        if (!target)
            continue;
        if (level < MAX_CALL_DEPTH && !measure_calls(flow, target - flow->nodes, end, level + 1))
            return false;
        if (level + 1 + target->calls_below > MAX_CALL_DEPTH)
            return REFUSE(flow, end, "calls nest more than %d deep", MAX_CALL_DEPTH);
    }
    if (!stopped && flow->nodes[end].state == ON_PATH)
        return REFUSE(flow, caller,
                      "this call can reach itself, and recursion is not supported (code runs on "
                      "through a label unless return or halt stands before it)");
    uint8_t below = stopped ? 0 : flow->nodes[end].calls_below;
    while (end-- > start) {
        const Node *target = callee(flow, end);
        if (target && target->calls_below >= below)
            below = target->calls_below + 1;
        flow->nodes[end].calls_below = below;
        flow->nodes[end].state = MEASURED;
    }
    return true;
}

bool verify_flow(Kernel *kernel, Site *site, Error *error) {
    Flow flow = {
        .code = kernel->code.items, .count = kernel->code.count, .site = site, .error = error};
    Node *nodes = flow.nodes = calloc(flow.count + 1, sizeof *nodes);
    if (!nodes)
        return FAIL_NO_MEMORY(error);
    nodes[flow.count].state = MEASURED;
    for (size_t at = 0; at < flow.count; at++)
        flow.code[at].reachable = false;
    bool ok = check_blocks(&flow) && check_targets(&flow) && measure_calls(&flow, 0, 0, 0);
    free(nodes);
    return ok;
}
