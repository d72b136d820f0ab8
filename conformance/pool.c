#include "conformance/pool.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "conformance/text.h"
#include "conformance/worker.h"
#include "runtime/device_process.h"

enum { SECONDS_TO_OPEN = 120, MILLISECONDS_TO_CLOSE = 2000 };

typedef enum {
    CASE_WAITING,
    CASE_WAITING_ALONE, // its batch failed as a whole
    CASE_TAKEN,
    CASE_DONE,
} CaseState;

typedef struct {
    pid_t pid; // and its process group; 0 when there is none
    int socket;
    unsigned batch_size; // 0 until the device is open
    size_t batch[MAX_BATCH], count, done;
    bool is_prepared;
    uint32_t width; // being run; 0 between cases
    double started, deadline;
} Worker;

typedef struct {
    Run *run;
    CaseState *states;
    size_t first_waiting, reported;
    Worker *workers;
    struct pollfd *polled; // the workers' sockets, and then the signals
    unsigned jobs;
    sigset_t held, callers_mask;
    char scratch[PATH_MAX]; // the workers' TMPDIR; empty if it could not be made
    Error *error;
} Pool;

static double now(void) {
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static bool fail_call(Pool *pool) {
    return FAIL(pool->error, STATUS_USAGE, "cannot run worker processes: %s", strerror(errno));
}

static void kill_own_group(int number) {
    (void)number;
    kill(0, SIGKILL);
}

static _Noreturn void become_worker(const Pool *pool, pid_t parent, int socket) {
    setpgid(0, 0);
    // If the pool is killed outright, what this worker started must end too.
    signal(SIGRTMIN, kill_own_group);
    prctl(PR_SET_PDEATHSIG, SIGRTMIN);
    if (getppid() != parent)
        _exit(EXIT_FAILURE);
    for (unsigned i = 0; i < pool->jobs; i++)
        if (pool->workers[i].pid)
            close(pool->workers[i].socket);
    // What a vendor's library prints is no part of the report.
    dup2(STDERR_FILENO, STDOUT_FILENO);
    if (pool->scratch[0])
        setenv("TMPDIR", pool->scratch, true);
    // The caller's handlers would clean up the caller's files.
    for (int number = 1; number < SIGRTMIN; number++)
        if (sigismember(&pool->held, number))
            signal(number, SIG_DFL);
    sigprocmask(SIG_SETMASK, &pool->callers_mask, NULL);
    worker_serve(pool->run, socket);
    _exit(EXIT_SUCCESS);
}

static bool start_worker(Pool *pool, Worker *worker) {
    int sockets[2];
    if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) != 0)
        return fail_call(pool);
    fflush(NULL);
    pid_t parent = getpid(), pid = fork();
    if (pid == 0) {
        close(sockets[0]);
        become_worker(pool, parent, sockets[1]);
    }
    bool ok = pid > 0 || fail_call(pool);
    close(sockets[1]);
    if (!ok) {
        close(sockets[0]);
        return false;
    }
    setpgid(pid, pid);
    *worker = (Worker){.pid = pid, .socket = sockets[0], .deadline = now() + SECONDS_TO_OPEN};
    return true;
}

// Kills the worker and all that it started, and gives its status.
static int stop_worker(Worker *worker) {
    int status = 0;
    kill(-worker->pid, SIGKILL);
    waitpid(worker->pid, &status, 0);
    // As the reaper of orphans, this process inherits the rest of the group.
    while (waitpid(-worker->pid, NULL, 0) > 0)
        continue;
    close(worker->socket);
    worker->pid = 0;
    return status;
}

static bool has_waiting(Pool *pool) {
    while (pool->first_waiting < pool->run->count &&
           pool->states[pool->first_waiting] >= CASE_TAKEN)
        pool->first_waiting++;
    return pool->first_waiting < pool->run->count;
}

static void assign(Pool *pool, Worker *worker) {
    size_t share = howmany(pool->run->count - pool->first_waiting, pool->jobs);
    worker->count = worker->done = 0;
    while (worker->count < MIN(worker->batch_size, share) && has_waiting(pool)) {
        bool alone = pool->states[pool->first_waiting] == CASE_WAITING_ALONE;
        if (alone && worker->count)
            break;
        pool->states[pool->first_waiting] = CASE_TAKEN;
        worker->batch[worker->count++] = pool->first_waiting;
        if (alone)
            break;
    }
    worker->is_prepared = false;
    worker->started = now();
    worker->deadline = worker->started + pool->run->time_limit * (double)worker->count;
    // If the worker is gone, the next poll says so.
    send(worker->socket, worker->batch, worker->count * sizeof *worker->batch, MSG_NOSIGNAL);
}

static bool finish_case(Pool *pool, Worker *worker, Notice *notice) {
    Run *run = pool->run;
    size_t index = worker->batch[worker->done++];
    CaseResult *result = &run->results[index];
    *result = (CaseResult){.verdict = notice->verdict,
                           .passed_widths = notice->passed_widths,
                           .width = notice->width,
                           .seconds = now() - worker->started};
    text_clean(notice->error.message);
    if (notice->error.message[0] && !(result->message = strdup(notice->error.message)))
        return FAIL_NO_MEMORY(pool->error);
    pool->states[index] = CASE_DONE;
    while (pool->reported < run->count && pool->states[pool->reported] == CASE_DONE)
        run->on_result(run->context, pool->reported++);
    worker->width = 0;
    worker->started = now();
    worker->deadline = worker->done < worker->count ? worker->started + run->time_limit : INFINITY;
    return true;
}

// The worker has died or run out of time. Its case fails, and the rest of its batch waits again.
static bool lose_worker(Pool *pool, Worker *worker, bool is_late) {
    char how[STATUS_TEXT_SIZE];
    process_status_text(stop_worker(worker), how);
    if (!worker->batch_size)
        return FAIL(pool->error, STATUS_UNAVAILABLE, "the target %s while it was being opened",
                    is_late ? "hung" : how);
    Notice failure = {.verdict = VERDICT_FAIL, .width = worker->width};
    if (is_late)
        error_set(&failure.error, STATUS_LIMIT, "no result within the time limit of %g s",
                  pool->run->time_limit);
    else
        error_set(&failure.error, STATUS_BAD_INPUT, "the target %s", how);
    bool is_to_blame = worker->done < worker->count && (worker->is_prepared || worker->count == 1);
    if (is_to_blame && !finish_case(pool, worker, &failure))
        return false;
    for (size_t i = worker->done; i < worker->count; i++) {
        pool->states[worker->batch[i]] = is_to_blame ? CASE_WAITING : CASE_WAITING_ALONE;
        pool->first_waiting = MIN(pool->first_waiting, worker->batch[i]);
    }
    return true;
}

static bool hear(Pool *pool, Worker *worker) {
    Notice notice;
    if (recv(worker->socket, &notice, sizeof notice, 0) != sizeof notice)
        return lose_worker(pool, worker, false);
    switch (notice.kind) {
    case NOTICE_NOT_OPENED: *pool->error = notice.error; return false;
    case NOTICE_OPENED:
        worker->batch_size = notice.batch_size;
        worker->deadline = INFINITY;
        return true;
    case NOTICE_RUNNING:
        if (!worker->is_prepared)
            worker->deadline = now() + pool->run->time_limit;
        worker->is_prepared = true;
        worker->width = notice.width;
        return true;
    default: worker->is_prepared = true; return finish_case(pool, worker, &notice);
    }
}

// Gives out work, and then waits for the next thing to happen.
static bool step(Pool *pool) {
    double deadline = INFINITY;
    for (unsigned i = 0; i < pool->jobs; i++) {
        Worker *worker = &pool->workers[i];
        if (!worker->pid && has_waiting(pool) && !start_worker(pool, worker))
            return false;
        if (worker->pid && worker->batch_size && worker->done == worker->count && has_waiting(pool))
            assign(pool, worker);
        pool->polled[i] =
            (struct pollfd){.fd = worker->pid ? worker->socket : -1, .events = POLLIN};
        deadline = worker->pid ? fmin(deadline, worker->deadline) : deadline;
    }
    double before = now(), milliseconds = ceil(fmin(fmax(deadline - before, 0), 3600) * 1000);
    if (poll(pool->polled, pool->jobs + 1, (int)milliseconds) < 0)
        return errno == EINTR || fail_call(pool);
    if (pool->polled[pool->jobs].revents)
        return FAIL(pool->error, STATUS_USAGE, "interrupted");
    for (unsigned i = 0; i < pool->jobs; i++) {
        Worker *worker = &pool->workers[i];
        // A worker is late only if a poll that began after its deadline found nothing.
        if (pool->polled[i].revents
                ? !hear(pool, worker)
                : worker->pid && before >= worker->deadline && !lose_worker(pool, worker, true))
            return false;
    }
    return true;
}

// After a whole run, each worker gets a moment to close its device.
static void stop_workers(Pool *pool, bool is_orderly) {
    for (unsigned i = 0; i < pool->jobs; i++)
        if (pool->workers[i].pid)
            shutdown(pool->workers[i].socket, SHUT_WR);
    for (unsigned i = 0; i < pool->jobs; i++) {
        Worker *worker = &pool->workers[i];
        if (worker->pid && is_orderly)
            poll(&(struct pollfd){.fd = worker->socket}, 1, MILLISECONDS_TO_CLOSE);
        if (worker->pid)
            stop_worker(worker);
    }
}

// The signals stay pending, and act when they are unblocked.
static int hold_signals(Pool *pool) {
    static const int fatal[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGPIPE};
    sigemptyset(&pool->held);
    struct sigaction action;
    for (size_t i = 0; i < COUNT_OF(fatal); i++)
        if (sigaction(fatal[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(&pool->held, fatal[i]);
    sigprocmask(SIG_BLOCK, &pool->held, &pool->callers_mask);
    return signalfd(-1, &pool->held, SFD_CLOEXEC);
}

static bool supervise(Pool *pool) {
    // Were it ignored, no exit status could be had.
    signal(SIGCHLD, SIG_DFL);
    prctl(PR_SET_CHILD_SUBREAPER, 1);
    int signals = hold_signals(pool);
    pool->polled[pool->jobs] = (struct pollfd){.fd = signals, .events = POLLIN};
    bool ok = signals >= 0 || fail_call(pool);
    // A target that needs files will say why it cannot make them.
    if (!scratch_create(pool->scratch, &(Error){0}))
        pool->scratch[0] = '\0';
    while (ok && pool->reported < pool->run->count)
        ok = step(pool);
    stop_workers(pool, ok);
    if (pool->scratch[0])
        scratch_remove(pool->scratch);
    if (signals >= 0)
        close(signals);
    sigprocmask(SIG_SETMASK, &pool->callers_mask, NULL);
    return ok;
}

bool pool_run(Run *run, Error *error) {
    Pool pool = {.run = run, .jobs = MIN(run->jobs, run->count), .error = error};
    run->results = calloc(run->count + 1, sizeof *run->results);
    pool.states = calloc(run->count + 1, sizeof *pool.states);
    pool.workers = calloc(pool.jobs + 1, sizeof *pool.workers);
    pool.polled = calloc(pool.jobs + 1, sizeof *pool.polled);
    bool ok = run->results && pool.states && pool.workers && pool.polled ? supervise(&pool)
                                                                         : FAIL_NO_MEMORY(error);
    free(pool.states);
    free(pool.workers);
    free(pool.polled);
    return ok;
}

void run_free(Run *run) {
    for (size_t i = 0; run->results && i < run->count; i++)
        free(run->results[i].message);
    free(run->results);
    run->results = NULL;
}
