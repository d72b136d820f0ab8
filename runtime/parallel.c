#include "runtime/parallel.h"

#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

#include "support/thread.h"

enum {
    PART_BYTES = 4 << 20,       // two huge pages, so that threads seldom fault on the same one
    BYTES_PER_THREAD = 8 << 20, // repays starting one, and waiting for it on a busy host
    MAX_FILL_THREADS = 16,      // more would only queue for the memory
};

typedef struct {
    void (*work)(void *context, size_t start, size_t end);
    void *context;
    size_t size;
    atomic_size_t taken;
} Parts;

static void *take_parts(void *argument) {
    Parts *parts = argument;
    for (size_t start; (start = atomic_fetch_add(&parts->taken, PART_BYTES)) < parts->size;)
        parts->work(parts->context, start, MIN(start + PART_BYTES, parts->size));
    return NULL;
}

static size_t useful_threads(size_t size, unsigned threads) {
    return MIN(size / BYTES_PER_THREAD, MIN(threads, MAX_FILL_THREADS));
}

void in_parts(size_t size, unsigned threads, void (*work)(void *context, size_t start, size_t end),
              void *context) {
    Parts parts = {work, context, .size = size};
    pthread_t helpers[MAX_FILL_THREADS];
    size_t started = 0;
    while (started + 1 < useful_threads(size, threads) &&
           start_thread(&helpers[started], take_parts, &parts))
        started++;
    take_parts(&parts);
    while (started)
        pthread_join(helpers[--started], NULL);
}

typedef struct {
    int descriptor;
    off_t position;
    char *to;
    atomic_bool fell_short;
} Reading;

static void read_part(void *context, size_t start, size_t end) {
    Reading *reading = context;
    while (start < end) {
        ssize_t got = pread(reading->descriptor, reading->to + start, end - start,
                            reading->position + (off_t)start);
        if (got <= 0) {
            reading->fell_short = true;
            return;
        }
        start += got;
    }
}

bool read_in_parts(FILE *stream, void *to, size_t size, unsigned threads) {
    if (useful_threads(size, threads) > 1) {
        Reading reading = {.descriptor = fileno(stream), .position = ftello(stream), .to = to};
        in_parts(size, threads, read_part, &reading);
        if (!reading.fell_short)
            return fseeko(stream, (off_t)size, SEEK_CUR) == 0;
    }
    // Also for a pipe, which has no positions, and to leave the cause of a failure in the stream.
    return fread(to, 1, size, stream) == size;
}
