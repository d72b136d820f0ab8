// What the parts of the kernel generator share. A statement is a few instructions that are safe
// whatever the pool of registers holds, and leave anything there.
#ifndef CONFORMANCE_FUZZ_GENERATE_STATE_H
#define CONFORMANCE_FUZZ_GENERATE_STATE_H

#include "conformance/fuzz/generate.h"
#include "conformance/fuzz/random.h"

enum { MAX_LOOPS = 3, MAX_FUNCTIONS = 3, MAX_POOL = 24, PLANES = 4, TABLES = 3 };

// The registers outside the pool. Those between it and these are spare: a statement that the pool
// has no room for takes them.
enum {
    R_THREAD = 44,
    R_WORKGROUP,
    R_GLOBAL,
    R_ARGUMENT,
    R_DELAY,
    R_TESTED, // these two hold what no other statement may read
    R_HELD,
    R_FREE, // from here on: loop counters and constants, as they are needed
};

// A register, and the most that it can hold.
typedef struct {
    unsigned number;
    uint32_t most;
} Index;

typedef struct {
    uint64_t address;
    uint32_t size; // 0 until first used
    bool is_local;
    uint32_t stride;      // of a plane: the bytes that each thread owns
    unsigned order, turn; // of a plane: how threads map to elements
    Op atomic;            // of a table: the one operation that it takes
} Area;

// Where in the code the next statement goes.
typedef struct {
    unsigned function; // 0 is the kernel's own code
    unsigned depth, loops;
    unsigned repeats; // the most times that it runs
    Index counters[MAX_LOOPS];
    bool in_loop;          // also one that has no counter
    bool converged;        // every thread that has not halted is here
    bool uniform_loop;     // the innermost loop must be left by all threads together
    bool uniform_function; // and so must the function
    bool may_continue;
} Context;

typedef struct {
    Random random;
    const Recipe *recipe;
    bool portable;
    bool offered[OP_COUNT];
    bool overflowed; // a statement ran out of registers, so the kernel is of no use
    Generated *result;
    Text text;
    Context at;
    uint32_t threads, workgroups;
    unsigned cost, budget; // instructions that a thread may run
    unsigned deepest;      // the nesting that this function reaches, calls included

    unsigned pool, recent;
    uint64_t claimed;   // by the current statement
    unsigned registers; // in use
    Text hoisted;       // sets constants at the start of the kernel
    struct {
        unsigned number;
        uint32_t value;
    } constants[MAX_REGISTERS];
    unsigned constant_count;

    Op sole_atomic; // if not 0, every device atomic is this one, and returns nothing
    bool ordered;   // results may depend on the emulator's order of atomics
    Area inputs[2], planes[2][PLANES], tables[2][TABLES], tiles; // the pairs are device and local
    size_t region_count, last_region[2];
    uint64_t cursors[2]; // the next free address below 4 GiB, and above
    uint32_t local_bytes;

    struct {
        unsigned cost, depth;
        unsigned counters[MAX_LOOPS]; // each followed by its limit; 0 until first used
        bool uniform;
    } functions[MAX_FUNCTIONS + 1];
} Generator;

// Adds a line. After printf's conversions, each of these becomes a random choice:
//   $d  a register of the pool, to write       $s  any register, to read
//   $i  a thread or workgroup number           $p  a predicate to write
//   $q  a predicate to read                    $g  a guard, or usually none
void write_line(Generator *g, const char *format, ...) __attribute__((format(printf, 2, 3)));
// Registers in a row that nothing else in this statement uses.
unsigned claim(Generator *g, unsigned count);
unsigned constant(Generator *g, uint32_t value);

// A predicate operand's text.
typedef struct {
    char text[4];
} Predicate;

Predicate any_predicate(Generator *g);
// These write only registers that they claim.
Predicate condition(Generator *g, bool uniform);
// Holds where `left mnemonic right` does.
Predicate comparison(Generator *g, const char *mnemonic, unsigned left, unsigned right);
Index bounded_index(Generator *g);
unsigned wild_index(Generator *g);

// In a portable kernel, gives a NaN of this type in the register fixed bits.
void make_canonical(Generator *g, unsigned number, Type type);

void write_block(Generator *g, unsigned statements);

void arithmetic_statement(Generator *g);
void index_statement(Generator *g);
void move_statement(Generator *g);
void collective_statement(Generator *g);

void input_statement(Generator *g);
void plane_statement(Generator *g);
void atomic_statement(Generator *g);
void split_statement(Generator *g);
void exchange_statement(Generator *g);
void leader_statement(Generator *g);
void fragment_statement(Generator *g);
// Copies words of local memory to where they show.
void keep_local_memory(Generator *g);
// Fills local memory, once its size is known.
void initialise_local_memory(Generator *g);
Op commuting_atomic(Generator *g);
// Stores a register where nothing overwrites it.
void keep(Generator *g, unsigned number);
// False if memory runs out.
bool finish_memory(Generator *g);

// One that the target offers, of those in the table that `fits`, or of those listed.
Op any_op(Generator *g, bool (*fits)(const OpInfo *info));
Op any_op_of(Generator *g, const Op *ops, uint32_t count);
#define PICK_OP(g, array) any_op_of(g, array, COUNT_OF(array))

static inline uint64_t query(const Generator *g, Query which) {
    return g->recipe->target.queries[which];
}

// Version 1 has no @p0, no negated or missing operand and no 64-bit address.
static inline bool is_extended(const Generator *g) {
    return g->recipe->target.wbin_version > 1;
}

// A fence or an atomic's result in a loop looks like waiting. That changes the order of the
// emulator's waves, and a target without progress may refuse it.
static inline bool may_seem_to_wait(const Generator *g) {
    return (!g->ordered && query(g, QUERY_CAP_WAVE_PROGRESS)) ||
           (!g->at.in_loop && g->at.function == 0);
}

static inline bool slips(Generator *g) {
    return g->result->careless && one_in(&g->random, 8);
}

#endif
