#include "tools/launch/progress.h"

#include <inttypes.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "runtime/huge_pages.h"

enum { FIRST_DELAY_MS = 500, INTERVAL_MS = 200, LINE_SIZE = 96 };

// Tells the watcher that the run is over. By default it is ignored, so a stray one does no harm.
#define WAKE_SIGNAL SIGURG

typedef struct {
    _Alignas(64) _Atomic uint64_t finished;
    atomic_bool over;
    double total;
    sigset_t signals; // blocked in every thread, and taken by the watcher
    int shown;        // columns of the line on the screen
} Progress;

static void show(Progress *progress, const char *text, int length) {
    pid_t foreground = tcgetpgrp(STDERR_FILENO);
    if (foreground > 0 && foreground != getpgrp())
        return;
    // A line that wrapped could not be taken back.
    struct winsize window;
    if (ioctl(STDERR_FILENO, TIOCGWINSZ, &window) == 0 && window.ws_col && length >= window.ws_col)
        length = window.ws_col - 1;
    if (length || progress->shown)
        dprintf(STDERR_FILENO, "\r%-*.*s%s", progress->shown, length, text, length ? "" : "\r");
    progress->shown = length;
}

static void show_count(Progress *progress, long elapsed_ms) {
    uint64_t finished = atomic_load(&progress->finished);
    char text[LINE_SIZE];
    int length = snprintf(text, sizeof text, "%3d%%  %" PRIu64 " of %.0f workgroups, %ld s",
                          (int)(100 * (double)finished / progress->total), finished,
                          progress->total, elapsed_ms / 1000);
    show(progress, text, length);
}

// Takes the line back, with the "^C" that the terminal put after it, and lets the signal act.
static void pass_on(Progress *progress, int number) {
    if (progress->shown && number == SIGINT)
        progress->shown += 2;
    show(progress, "", 0);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    pthread_sigmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    pthread_sigmask(SIG_BLOCK, &only, NULL);
}

static void *watch(void *argument) {
    Progress *progress = argument;
    for (long elapsed_ms = 0; !atomic_load(&progress->over);) {
        long delay_ms = elapsed_ms ? INTERVAL_MS : FIRST_DELAY_MS;
        struct timespec delay = {.tv_nsec = delay_ms * 1000000};
        int number = sigtimedwait(&progress->signals, NULL, &delay);
        if (number < 0)
            show_count(progress, elapsed_ms += delay_ms);
        else if (number != WAKE_SIGNAL)
            pass_on(progress, number);
    }
    show(progress, "", 0);
    return NULL;
}

bool run_showing_progress(Launch launch, Error *error) {
    if (!isatty(STDERR_FILENO))
        return run_watching_pages(&launch, error);
    Progress progress = {.total = (double)launch.grid[0] * launch.grid[1] * launch.grid[2]};
    launch.finished_workgroups = &progress.finished;
    sigemptyset(&progress.signals);
    sigaddset(&progress.signals, SIGINT);
    sigaddset(&progress.signals, SIGTERM);
    sigaddset(&progress.signals, WAKE_SIGNAL);

    sigset_t previous;
    pthread_sigmask(SIG_BLOCK, &progress.signals, &previous);
    pthread_t watcher;
    bool watching = pthread_create(&watcher, NULL, watch, &progress) == 0;
    if (!watching)
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
    bool ok = run_watching_pages(&launch, error);
    if (watching) {
        atomic_store(&progress.over, true);
        pthread_kill(watcher, WAKE_SIGNAL);
        pthread_join(watcher, NULL);
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
    }
    return ok;
}
