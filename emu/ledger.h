// Device atomics from several threads, made to act as if workgroups ran one by one in order.
//
// A worker has the turn once every workgroup before its own is done with its atomics. Until then
// it writes down those that return nothing, and waits at one that does. When all of a kernel's
// atomics commute, no turn is needed: they gather in private windows that are folded in at the end.
#ifndef EMU_LEDGER_H
#define EMU_LEDGER_H

#include <string.h>

#include "emu/engine.h"

enum { LEDGER_WINDOWS = 4, LEDGER_VALUES = 16384 };

// A stretch of host addresses, with `high` just past it.
typedef struct {
    uintptr_t low, high;
} Extent;

typedef struct {
    uint32_t *deltas; // a word for each word that it covers; those in `used` are set
    Extent covers, used;
} Window;

// Atomics in a row on one word. Their values are the ledger's next `count`.
typedef struct {
    uint32_t *word;
    uint32_t op, count;
} LedgerEntry;

typedef struct {
    bool direct;    // atomics may be applied at once, as plain reads and writes
    Extent pending; // holds every word with an atomic that is not applied yet
    LedgerEntry *entries;
    uint32_t *values;
    size_t entry_count, value_count;
    Window windows[LEDGER_WINDOWS];
    bool windows_closed; // the kernel mixes atomics with plain accesses, so they do not pay
    unsigned teams_past_atomics;
} Ledger;

static inline bool overlaps(Extent a, Extent b) {
    return b.low < a.high && a.low < b.high;
}

// What becomes of an instruction's atomics.
typedef enum {
    ROUTE_DIRECT,    // apply them, `shift` bytes away from their addresses
    ROUTE_SHARED,    // apply them with apply_shared
    ROUTE_ENTRIES,   // pass them to ledger_append, which has room for a team
    ROUTE_CANCELLED, // an earlier workgroup has failed
} Route;

// Takes the next `count` workgroups, and returns the index of the first.
uint64_t ledger_claim(Worker *worker, uint64_t count);

Route ledger_route(Worker *worker, Extent words, bool returns, uintptr_t *shift);
void apply_shared(Op op, uint32_t *word, uint32_t value);

static inline void ledger_append(Ledger *ledger, Op op, uint32_t *word, const uint32_t *values,
                                 uint32_t count) {
    ledger->entries[ledger->entry_count++] = (LedgerEntry){word, op, count};
    memcpy(ledger->values + ledger->value_count, values, count * sizeof *values);
    ledger->value_count += count;
}

// The rest are false when an earlier workgroup has failed.

// Routes and applies one lane's atomic. If it `returns`, the old word replaces the first operand.
bool ledger_apply(Worker *worker, Op op, uint32_t *word, uint32_t operands[2], bool returns);
// Applies what is pending, if a plain access to `bytes` could see it.
bool ledger_admit(Worker *worker, Extent bytes);
// Call when the worker's workgroups will do no more atomics.
bool ledger_pass_turn(Worker *worker);
// Applies all that is pending.
bool ledger_settle(Worker *worker);

void ledger_free(Ledger *ledger);

#endif
