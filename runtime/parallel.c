#include "runtime/parallel.h"

#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <sys/param.h>
#include <unistd.h>

enum {
    PART_ALIGNMENT = 4096,
    MIN_PART_BYTES = 2 << 20, // repays the start of a thread
    MAX_PARTS = 16,           // more would only queue for the memory
};

typedef struct {
    void (*work)(void *context, size_t start, size_t end);
    void *context;
    size_t start, end;
    pthread_t thread;
    bool started;
} Part;

static void *do_part(void *argument) {
    const Part *part = argument;
    part->work(part->context, part->start, part->end);
    return NULL;
}

static size_t count_parts(size_t size, unsigned threads) {
    size_t parts = MIN(size / MIN_PART_BYTES, MAX_PARTS);
    cpu_set_t allowed;
    if (parts < 2 || sched_getaffinity(0, sizeof allowed, &allowed) != 0)
        return 1;
    return MIN(parts, threads ? threads : (unsigned)CPU_COUNT(&allowed));
}

void in_parts(size_t size, unsigned threads, void (*work)(void *context, size_t start, size_t end),
              void *context) {
    Part parts[MAX_PARTS];
    size_t count = count_parts(size, threads),
           step = size / count / PART_ALIGNMENT * PART_ALIGNMENT;
    for (size_t i = 0; i < count; i++) {
        Part *part = &parts[i];
        *part = (Part){work, context, i * step, .end = i + 1 < count ? (i + 1) * step : size};
        part->started = i + 1 < count && pthread_create(&part->thread, NULL, do_part, part) == 0;
        if (!part->started)
            do_part(part);
    }
    for (size_t i = 0; i < count; i++)
        if (parts[i].started)
            pthread_join(parts[i].thread, NULL);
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
    if (count_parts(size, threads) > 1) {
        Reading reading = {.descriptor = fileno(stream), .position = ftello(stream), .to = to};
        in_parts(size, threads, read_part, &reading);
        if (!reading.fell_short)
            return fseeko(stream, (off_t)size, SEEK_CUR) == 0;
    }
    // Also for a pipe, which has no positions, and to leave the cause of a failure in the stream.
    return fread(to, 1, size, stream) == size;
}
