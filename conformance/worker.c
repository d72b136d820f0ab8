#include "conformance/worker.h"

#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>

static void notify(int socket, const Notice *notice) {
    send(socket, notice, sizeof *notice, MSG_NOSIGNAL);
}

// Runs a case's trials up to the first that fails. A skip counts only if no width passes.
static Notice run_case(Device *device, Trial *trials, size_t count, int socket) {
    Notice result = {.kind = NOTICE_RESULT, .verdict = VERDICT_SKIP};
    if (!count)
        error_set(&result.error, STATUS_UNAVAILABLE, "holds only at other wave widths");
    for (size_t i = 0; i < count; i++) {
        Trial *trial = &trials[i];
        if (result.verdict != VERDICT_FAIL) {
            notify(socket, &(Notice){.kind = NOTICE_RUNNING, .width = trial->width});
            trial_run(device, trial);
            Error why;
            Verdict verdict = trial_judge(device, trial, &why);
            if (verdict != VERDICT_SKIP)
                result.verdict = verdict;
            if (verdict == VERDICT_PASS) {
                result.passed_widths |= trial->width;
            } else {
                result.width = trial->width;
                result.error = why;
            }
        }
        trial_free(device, trial);
    }
    return result;
}

static bool run_batch(const Run *run, Device *device, const size_t *batch, size_t count,
                      int socket) {
    Trial *trials = calloc(count * WAVE_WIDTH_COUNT, sizeof *trials);
    if (!trials)
        return false;
    uint32_t widths = run->width ? run->width : device->info.widths;
    size_t starts[MAX_BATCH + 1] = {0}, total = 0;
    for (size_t i = 0; i < count; i++) {
        const Case *test = run->entries[batch[i]].test;
        FOR_EACH_WIDTH (width, widths & test->widths) {
            trials[total++] = (Trial){.test = test, .width = width};
        }
        starts[i + 1] = total;
    }
    trials_prepare(device, trials, total);
    for (size_t i = 0; i < count; i++) {
        Notice result = run_case(device, trials + starts[i], starts[i + 1] - starts[i], socket);
        notify(socket, &result);
    }
    free(trials);
    return true;
}

void worker_serve(const Run *run, int socket) {
    Device device = {.kind = run->target, .options = run->options};
    Notice hello = {.kind = NOTICE_NOT_OPENED};
    if (!run->target->open(&device, &hello.error)) {
        notify(socket, &hello);
        return;
    }
    if (run->width && !(device.info.widths & run->width)) {
        error_set(&hello.error, STATUS_UNAVAILABLE, "the target has no wave width of %u",
                  run->width);
    } else {
        unsigned widths = run->width ? 1 : __builtin_popcount(device.info.widths);
        hello.kind = NOTICE_OPENED;
        hello.batch_size = MIN(MAX(device.info.batch_size / widths, 1), MAX_BATCH);
    }
    notify(socket, &hello);
    size_t batch[MAX_BATCH];
    for (ssize_t size; (size = recv(socket, batch, sizeof batch, 0)) > 0;)
        if (!run_batch(run, &device, batch, size / sizeof *batch, socket))
            break;
    device_close(&device);
}
