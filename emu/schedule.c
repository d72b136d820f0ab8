// Shares a launch's workgroups between threads. They are handed out in order, and a failure counts
// only once every workgroup before it has finished, so the one reported is always the first.
#include <fenv.h>
#include <stdlib.h>
#include <sys/param.h>
#include <time.h>

#include "emu/pinning.h"
#include "emu/worker.h"
#include "support/thread.h"

// A thread takes about 0.1 ms to start and to end, and the topology a few milliseconds to read.
enum { SHORTEST_TRIAL_NS = 25000, SHORTEST_SHARED_WORK_NS = 300000, PIN_NS = 50000000 };
// Workgroups that wait for their turn gain from threads only if they outlast passing it on.
enum { SHORTEST_WAITING_WORKGROUP_NS = 1500 };
// Wave instructions in one claim of workgroups. Deferred atomics must fit in the ledger.
enum { CLAIM_INSTRUCTIONS = 1 << 20, DEFERRED_CLAIM_INSTRUCTIONS = 1 << 13 };

static uint64_t now_ns(void) {
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

// Large claims keep threads on their own pages; they shrink toward the end to share the tail.
static uint64_t claim_size(const Worker *worker, uint64_t last_size, uint64_t last_instructions) {
    const Run *run = worker->run;
    AtomicsKind atomics = run->threads > 1 ? worker->plan->atomics : ATOMICS_NONE;
    if (atomics == ATOMICS_RETURN)
        return 1;
    uint64_t aim = atomics == ATOMICS_DEFERRED ? DEFERRED_CLAIM_INSTRUCTIONS : CLAIM_INSTRUCTIONS;
    uint64_t total = worker->plan->geometry.workgroups;
    uint64_t claimed = atomic_load(&run->next_workgroup);
    uint64_t left = total - MIN(total, claimed);
    uint64_t size = MIN(aim * last_size / (last_instructions + last_size), 4 * last_size);
    size = MIN(size, left / run->threads / 4);
    return size ? size : 1;
}

static void record_failure(Worker *worker) {
    Run *run = worker->run;
    pthread_mutex_lock(&run->lock);
    if (worker->workgroup < atomic_load(&run->first_failure)) {
        run->error = worker->error;
        atomic_store(&run->first_failure, worker->workgroup);
    }
    pthread_mutex_unlock(&run->lock);
}

static bool run_claims(Worker *worker) {
    const Plan *plan = worker->plan;
    uint64_t total = plan->geometry.workgroups;
    for (uint64_t size = 1;;) {
        uint64_t first = ledger_claim(worker, size);
        if (first >= total)
            return plan->atomics != ATOMICS_COMMUTE || ledger_settle(worker);
        size = MIN(size, total - first);
        uint64_t before = worker->instructions;
        if (!plan->engine.run_workgroups(worker, first, size) || !ledger_pass_turn(worker))
            return false;
        if (plan->launch->finished_workgroups)
            atomic_fetch_add_explicit(plan->launch->finished_workgroups, size,
                                      memory_order_relaxed);
        tend_threads(worker);
        size = claim_size(worker, size, worker->instructions - before);
    }
}

static void *work(void *argument) {
    Seat *seat = argument;
    Run *run = seat->run;
    fenv_t callers_environment;
    fegetenv(&callers_environment);
    fesetenv(FE_DFL_ENV);

    Worker worker;
    if (!worker_init(&worker, run, seat - run->seats)) {
        // The others can do without a helper.
        if (worker.index == 0)
            record_failure(&worker);
    } else if (!run_claims(&worker)) {
        record_failure(&worker);
    } else if (run->plan->launch->stats) {
        pthread_mutex_lock(&run->lock);
        add_stats(&worker, &run->stats);
        pthread_mutex_unlock(&run->lock);
    }
    worker_free(&worker);
    fesetenv(&callers_environment);
    return NULL;
}

// A run goes on with fewer threads if the system refuses some.
static void start_helpers(Worker *worker) {
    Run *run = worker->run;
    run->parallel = true;
    if (worker->plan->atomics == ATOMICS_COMMUTE)
        worker->ledger.direct = false;
    for (; run->helpers + 1 < run->threads; run->helpers++) {
        Seat *seat = &run->seats[run->helpers + 1];
        if (!start_thread(&seat->thread, work, seat))
            break;
    }
}

static bool helpers_pay(const Run *run, uint64_t elapsed) {
    uint64_t claimed = atomic_load(&run->next_workgroup), total = run->plan->geometry.workgroups;
    if (elapsed < SHORTEST_TRIAL_NS || claimed >= total)
        return false;
    double each = (double)elapsed / (double)claimed;
    // The first workgroups are slow, which must not pass for length.
    if (run->plan->atomics == ATOMICS_RETURN &&
        (elapsed < SHORTEST_SHARED_WORK_NS || each < SHORTEST_WAITING_WORKGROUP_NS))
        return false;
    return each * (double)(total - claimed) > SHORTEST_SHARED_WORK_NS;
}

void tend_threads(Worker *worker) {
    Run *run = worker->run;
    if (run->threads == 1 || worker->pinned)
        return;
    uint64_t elapsed = now_ns() - run->start_time;
    if (!run->parallel && helpers_pay(run, elapsed))
        start_helpers(worker);
    if (run->parallel && elapsed > PIN_NS)
        worker->pinned = pin_this_thread(run->pinning);
}

static unsigned choose_threads(const Plan *plan) {
    enum { BYTES_OF_ALL_WORKERS = 12 << 20 };
    const Launch *launch = plan->launch;
    if (launch->observer)
        return 1;
    // Threads that wait for their turn would only take a CPU from the one that has it.
    bool take_turns = plan->atomics >= ATOMICS_DEFERRED;
    uint64_t threads = launch->threads ? MIN(launch->threads, MAX_THREADS) : MAX_THREADS;
    uint64_t cpus = !launch->threads || take_turns ? allowed_cpu_count() : MAX_THREADS;
    threads = MIN(threads, cpus);
    uint64_t affordable = BYTES_OF_ALL_WORKERS / worker_bytes(plan);
    threads = MIN(threads, MAX(2, affordable));
    return MIN(threads, plan->geometry.workgroups);
}

bool run_plan(const Plan *plan, Error *error) {
    const Launch *launch = plan->launch;
    unsigned threads = choose_threads(plan);
    Pinning pinning = PINNING_INIT(threads);
    Run run = {.plan = plan,
               .seats = aligned_alloc(_Alignof(Seat), threads * sizeof(Seat)),
               .threads = threads,
               .start_time = now_ns(),
               .pinning = &pinning,
               .first_failure = UINT64_MAX,
               .lock = PTHREAD_MUTEX_INITIALIZER};
    if (!run.seats)
        return FAIL_NO_MEMORY(error);
    for (unsigned i = 0; i < threads; i++)
        run.seats[i] = (Seat){.unsettled = UINT64_MAX, .run = &run};

    work(&run.seats[0]);
    for (unsigned i = 1; i <= run.helpers; i++)
        pthread_join(run.seats[i].thread, NULL);
    end_pinning(&pinning);
    free(run.seats);

    if (run.first_failure != UINT64_MAX) {
        *error = run.error;
        return false;
    }
    if (launch->stats) {
        *launch->stats = run.stats;
        launch->stats->workgroups = plan->geometry.workgroups;
        launch->stats->waves = plan->geometry.workgroups * plan->geometry.waves;
    }
    return true;
}
