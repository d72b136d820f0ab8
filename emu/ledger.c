#include "emu/ledger.h"

#include <sched.h>
#include <stdlib.h>
#include <time.h>

#include "emu/worker.h"
#include "spec/atomics.h"

enum { WINDOW_BYTES_OF_ALL_WORKERS = 4 << 20, SPINS = 2000, YIELDS = 4000 };

static void widen(Extent *extent, Extent more) {
    if (extent->low == extent->high || more.low < extent->low)
        extent->low = more.low;
    if (more.high > extent->high)
        extent->high = more.high;
}

static bool has_turn(const Worker *worker) {
    const Run *run = worker->run;
    for (unsigned i = 0; i < run->threads; i++)
        if (i != worker->index && atomic_load_explicit(&run->seats[i].unsettled,
                                                       memory_order_acquire) < worker->workgroup)
            return false;
    return true;
}

static bool wait_for_turn(Worker *worker) {
    for (unsigned tries = 0; !has_turn(worker); tries += tries < SPINS + YIELDS) {
        if (is_cancelled(worker))
            return false;
        if (tries == SPINS + YIELDS)
            nanosleep(&(struct timespec){.tv_nsec = 50000}, NULL);
        else if (tries > SPINS)
            sched_yield();
    }
    return !is_cancelled(worker);
}

static void apply_entries(Ledger *ledger) {
    const uint32_t *values = ledger->values;
    for (size_t i = 0; i < ledger->entry_count; i++) {
        LedgerEntry entry = ledger->entries[i];
        *entry.word = atomic_fold(entry.op, *entry.word, values, entry.count);
        values += entry.count;
    }
    ledger->entry_count = ledger->value_count = 0;
}

void apply_shared(Op op, uint32_t *word, uint32_t value) {
    if (op == OP_atomic_add || op == OP_atomic_sub) {
        __atomic_fetch_add(word, atomic_result(op, 0, value, 0), __ATOMIC_RELAXED);
        return;
    }
    uint32_t old = __atomic_load_n(word, __ATOMIC_RELAXED), result;
    do
        result = atomic_result(op, old, value, 0);
    while (result != old && !__atomic_compare_exchange_n(word, &old, result, true, __ATOMIC_RELAXED,
                                                         __ATOMIC_RELAXED));
}

static uint32_t *delta_at(const Window *window, uintptr_t address) {
    return window->deltas + (address - window->covers.low) / sizeof(uint32_t);
}

static void fold_window(Window *window, Op op) {
    for (uintptr_t at = window->used.low; at < window->used.high; at += sizeof(uint32_t))
        if (*delta_at(window, at) != atomic_identity(op))
            apply_shared(op, (uint32_t *)at, *delta_at(window, at));
    window->used = (Extent){0};
}

static void clear_deltas(const Window *window, uintptr_t low, uintptr_t high, Op op) {
    for (uintptr_t at = low; at < high; at += sizeof(uint32_t))
        *delta_at(window, at) = atomic_identity(op);
}

// A new window is centred on the first words that it is asked for.
static Window *window_for(Worker *worker, Extent words) {
    size_t size = WINDOW_BYTES_OF_ALL_WORKERS / worker->run->threads / 8 * 8;
    if (worker->ledger.windows_closed || words.high - words.low > size)
        return NULL;
    for (unsigned i = 0; i < LEDGER_WINDOWS; i++) {
        Window *window = &worker->ledger.windows[i];
        if (!window->deltas) {
            window->deltas = malloc(size);
            uintptr_t margin = (size - (words.high - words.low)) / 8 * 4;
            window->covers.low = words.low > margin ? words.low - margin : 0;
            window->covers.high = window->covers.low + size;
            return window->deltas ? window : NULL;
        }
        if (window->covers.low <= words.low && words.high <= window->covers.high)
            return window;
        if (overlaps(window->covers, words))
            break;
    }
    return NULL;
}

static Route route_commuting(Worker *worker, Extent words, uintptr_t *shift) {
    Window *window = window_for(worker, words);
    if (!window)
        return ROUTE_SHARED;
    Extent old = window->used.high ? window->used : (Extent){words.low, words.low};
    widen(&window->used, words);
    clear_deltas(window, window->used.low, old.low, worker->plan->commuting_op);
    clear_deltas(window, old.high, window->used.high, worker->plan->commuting_op);
    widen(&worker->ledger.pending, words);
    *shift = (uintptr_t)window->deltas - window->covers.low;
    return ROUTE_DIRECT;
}

static bool has_room(Ledger *ledger) {
    if (!ledger->entries)
        ledger->entries = malloc(LEDGER_VALUES * sizeof *ledger->entries);
    if (!ledger->values)
        ledger->values = malloc(LEDGER_VALUES * sizeof *ledger->values);
    return ledger->entries && ledger->values && ledger->value_count + TEAM_LANES <= LEDGER_VALUES;
}

Route ledger_route(Worker *worker, Extent words, bool returns, uintptr_t *shift) {
    Ledger *ledger = &worker->ledger;
    *shift = 0;
    if (ledger->direct)
        return ROUTE_DIRECT;
    if (worker->plan->atomics == ATOMICS_COMMUTE)
        return route_commuting(worker, words, shift);
    if (!returns && has_room(ledger) && !has_turn(worker)) {
        widen(&ledger->pending, words);
        return ROUTE_ENTRIES;
    }
    return ledger_settle(worker) ? ROUTE_DIRECT : ROUTE_CANCELLED;
}

bool ledger_apply(Worker *worker, Op op, uint32_t *word, uint32_t operands[2], bool returns) {
    uintptr_t address = (uintptr_t)word, shift;
    switch (ledger_route(worker, (Extent){address, address + sizeof *word}, returns, &shift)) {
    case ROUTE_DIRECT: {
        word = (uint32_t *)(address + shift);
        uint32_t old = *word;
        *word = atomic_result(op, old, operands[0], operands[1]);
        operands[0] = old;
        return true;
    }
    case ROUTE_SHARED: apply_shared(op, word, operands[0]); return true;
    case ROUTE_ENTRIES: ledger_append(&worker->ledger, op, word, operands, 1); return true;
    default: return false;
    }
}

bool ledger_settle(Worker *worker) {
    Ledger *ledger = &worker->ledger;
    if (worker->plan->atomics == ATOMICS_COMMUTE) {
        for (unsigned i = 0; i < LEDGER_WINDOWS; i++)
            fold_window(&ledger->windows[i], worker->plan->commuting_op);
        ledger->windows_closed = true;
    } else {
        if (!wait_for_turn(worker))
            return false;
        apply_entries(ledger);
        ledger->direct = true;
    }
    ledger->pending = (Extent){0};
    return true;
}

bool ledger_admit(Worker *worker, Extent bytes) {
    bool sees = worker->ledger.entry_count && overlaps(worker->ledger.pending, bytes);
    for (unsigned i = 0; i < LEDGER_WINDOWS; i++)
        sees |= overlaps(worker->ledger.windows[i].used, bytes);
    return !sees || ledger_settle(worker);
}

uint64_t ledger_claim(Worker *worker, uint64_t count) {
    Run *run = worker->run;
    _Atomic uint64_t *unsettled = &run->seats[worker->index].unsettled;
    worker->ledger.direct = !run->parallel;
    // Whoever claims later workgroups must already see a bound on these.
    atomic_store(unsettled, atomic_load(&run->next_workgroup));
    uint64_t first = atomic_fetch_add(&run->next_workgroup, count);
    atomic_store_explicit(unsettled, first, memory_order_release);
    return first;
}

bool ledger_pass_turn(Worker *worker) {
    if (worker->ledger.entry_count && !ledger_settle(worker))
        return false;
    atomic_store_explicit(&worker->run->seats[worker->index].unsettled, UINT64_MAX,
                          memory_order_release);
    return true;
}

void ledger_free(Ledger *ledger) {
    free(ledger->entries);
    free(ledger->values);
    for (unsigned i = 0; i < LEDGER_WINDOWS; i++)
        free(ledger->windows[i].deltas);
}
