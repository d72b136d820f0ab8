#include "tools/launch/results.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "tools/launch/print.h"

static bool is_save(const Result *result) {
    return result->request->flag == FLAG_SAVE;
}

// Whether two open outputs would replace one file, however its folder is spelled.
static bool share_target(const Output *a, const Output *b) {
    if (!a->temporary || !b->temporary || strcmp(basename(a->target), basename(b->target)) != 0)
        return false;
    char *first = realpath(a->temporary, NULL), *second = realpath(b->temporary, NULL);
    bool shared = first && second && basename(first) - first == basename(second) - second &&
                  memcmp(first, second, basename(first) - first) == 0;
    free(first);
    free(second);
    return shared;
}

static bool try_save(Results *results, const Job *job, Result *save, Error *error) {
    if (!file_check_distinct(job->path, save->request->value, error) ||
        !output_open(&save->output, save->request->value, error))
        return false;
    for (const Result *earlier = results->items; earlier < save; earlier++)
        if (share_target(&earlier->output, &save->output))
            return FAIL(error, STATUS_USAGE, "--save %s writes the same file",
                        earlier->request->text);
    return true;
}

static bool plan_request(Results *results, Job *job, const Request *request, Error *error) {
    Result result = {.request = request, .type = request->type, .count = request->count};
    if (request->flag == FLAG_PRINT || request->flag == FLAG_SAVE) {
        result.buffer = buffers_find(&job->buffers, job->launch.kernel, request->name, error);
        if (!result.buffer)
            return false;
        result.bytes = result.buffer->bytes;
        result.type = result.buffer->parameter->type;
        result.count = result.buffer->layout.bytes / isa_types[result.type].bytes;
        device_memory_expect(&job->memory, result.buffer->bytes, result.buffer->layout.bytes);
    } else if (request->flag >= FLAG_DUMP_U32 && request->flag <= FLAG_DUMP_MEMORY) {
        result.bytes = job->flat + request->offset;
    } else {
        return true;
    }
    if (!ARRAY_PUSH(results, result))
        return FAIL_NO_MEMORY(error);
    return !is_save(&result) || try_save(results, job, &results->items[results->count - 1], error);
}

bool results_plan(Results *results, Job *job, Error *error) {
    for (size_t i = 0; i < job->flags->requests.count; i++)
        if (!plan_request(results, job, &job->flags->requests.items[i], error))
            return blame_request(error, &job->flags->requests.items[i]);
    // With no temporary during the run, not even SIGKILL leaves one. A pipe has to stay open.
    for (size_t i = 0; i < results->count; i++)
        if (results->items[i].output.temporary)
            output_abandon(&results->items[i].output);
    return true;
}

static bool stage_save(Result *save, Error *error) {
    const char *path = save->request->value;
    if (!save->output.stream && !output_open(&save->output, path, error))
        return false;
    FILE *stream = save->output.stream;
    npy_write(stream, save->type, &save->buffer->layout.shape, save->bytes,
              save->buffer->layout.bytes);
    return (fflush(stream) == 0 && !ferror(stream)) ||
           FAIL(error, STATUS_USAGE, "cannot write %s: %s", path, strerror(errno));
}

static bool print_all(const Results *results, const Stats *stats) {
    bool ok = true;
    for (size_t i = 0; ok && i < results->count; i++) {
        const Result *result = &results->items[i];
        if (result->request->flag == FLAG_DUMP_MEMORY)
            ok = print_hex_dump(stdout, result->request->offset, result->bytes, result->count);
        else if (!is_save(result))
            ok = print_elements(stdout, result->type, result->bytes, result->count);
    }
    return ok && (!stats || print_stats(stdout, stats)) && fflush(stdout) == 0;
}

bool results_deliver(Results *results, const Stats *stats, Error *error) {
    for (size_t i = 0; i < results->count; i++)
        if (is_save(&results->items[i]) && !stage_save(&results->items[i], error))
            return false;

    // A reader that has seen enough, such as head, ends the process only once the files are saved.
    sigset_t pipe_signal, previous;
    sigemptyset(&pipe_signal);
    sigaddset(&pipe_signal, SIGPIPE);
    pthread_sigmask(SIG_BLOCK, &pipe_signal, &previous);
    bool printed = print_all(results, stats), saved = printed || errno == EPIPE;
    if (!printed)
        error_set(error, STATUS_USAGE, "cannot write standard output: %s", strerror(errno));
    for (size_t i = 0; saved && i < results->count; i++)
        saved = !is_save(&results->items[i]) || output_commit(&results->items[i].output, error);
    pthread_sigmask(SIG_SETMASK, &previous, NULL);
    return printed && saved;
}

void results_free(Results *results) {
    for (size_t i = 0; i < results->count; i++)
        output_abandon(&results->items[i].output);
    free(results->items);
}
