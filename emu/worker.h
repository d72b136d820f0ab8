// A worker: one thread's share of a run, and the state of the workgroup that it is running.
#ifndef EMU_WORKER_H
#define EMU_WORKER_H

#include <pthread.h>

#include "emu/ledger.h"
#include "emu/pattern.h"
#include "emu/plan.h"

// Wave instructions between two looks at the limit and at the other threads.
enum { POLL_INTERVAL = 1 << 16 };

typedef struct {
    // No workgroup before this one has atomics still to come from this seat's worker.
    _Alignas(128) _Atomic uint64_t unsettled;
    pthread_t thread;
    struct Run *run;
} Seat;

// What the workers of a launch share.
typedef struct Run {
    const Plan *plan;
    Seat *seats;
    unsigned threads;
    unsigned helpers; // threads started, beside the caller's
    bool parallel;    // the helpers have been started
    uint64_t start_time;
    struct Pinning *pinning;
    _Atomic uint64_t first_failure; // a workgroup's index, or UINT64_MAX

    _Alignas(128) _Atomic uint64_t next_workgroup;
    pthread_mutex_t lock; // for the rest
    Error error;          // of first_failure
    Stats stats;
} Run;

struct Worker {
    Run *run;
    const Plan *plan;
    unsigned index;
    bool pinned;

    Step *steps; // its own copy, since steps remember things
    Team **teams;
    Team **ready; // room for a list of them
    Region local;
    uint32_t local_dirty; // all from here on is still zero
    const Region *regions;
    size_t region_count;
    PatternTable table;
    Ledger ledger;

    uint64_t workgroup;
    uint32_t workgroup_id[3];
    uint64_t granted; // the budget given to this workgroup so far
    uint64_t instructions, divergent_branches;
    Error error;
};

// worker_free is needed whether or not this succeeds.
bool worker_init(Worker *worker, Run *run, unsigned index);
void worker_free(Worker *worker);
// About how much memory a worker touches.
size_t worker_bytes(const Plan *plan);
void add_stats(const Worker *worker, Stats *stats);

// Starts the helper threads and pins this one, once the run has lasted long enough for that to pay.
void tend_threads(Worker *worker);

// Runs every workgroup of the plan.
bool run_plan(const Plan *plan, Error *error);

// Whether a workgroup before the worker's own has failed.
static inline bool is_cancelled(const Worker *worker) {
    return atomic_load_explicit(&worker->run->first_failure, memory_order_relaxed) <
           worker->workgroup;
}

static inline Step *stop_team(Team *team, TeamState state) {
    team->state = state;
    return NULL;
}

// The region that holds `address`, else the nearest before it, else the first.
size_t nearest_region(const Worker *worker, uint64_t address);

#endif
