#include "runtime/huge_pages.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

// A chunk is the memory of one huge page.
enum { CHUNK_PAGES = HUGE_PAGE / PAGE, DENSE_PAGES = CHUNK_PAGES / 4, CHUNKS_AHEAD = 7 };
// A look takes time for each chunk, so looks are spaced out in proportion.
enum { SHORTEST_DELAY_NS = 100000, DELAY_NS_PER_CHUNK = 1000, LONGEST_DELAY_NS = 50000000 };
enum { MOST_CHUNKS = 1 << 15 };

typedef struct {
    uint8_t *start; // the whole chunks of a region
    size_t chunks;
    bool *settled; // for each: it is huge, or was in use before, or has been seen to be dense
} Stretch;

typedef struct {
    ARRAY(Stretch) stretches;
    size_t chunks;
    sem_t over;
} Watch;

typedef enum { UNTOUCHED, SPARSE, DENSE } Use;

// Dense: many pages are in use, with few gaps between the first and the last.
static Use chunk_use(const Stretch *stretch, size_t chunk) {
    unsigned char resident[CHUNK_PAGES] = {0};
    mincore(stretch->start + chunk * HUGE_PAGE, HUGE_PAGE, resident);
    size_t count = 0, first = 0, last = CHUNK_PAGES - 1;
    for (size_t page = 0; page < CHUNK_PAGES; page++)
        count += resident[page] & 1;
    if (count < DENSE_PAGES)
        return count ? SPARSE : UNTOUCHED;
    while (!(resident[first] & 1))
        first++;
    while (!(resident[last] & 1))
        last--;
    return 8 * count >= 7 * (last - first) ? DENSE : SPARSE;
}

static void look(Stretch *stretch, bool is_first) {
    for (size_t chunk = 0; chunk < stretch->chunks; chunk++) {
        Use use = stretch->settled[chunk] ? UNTOUCHED : chunk_use(stretch, chunk);
        if (use == DENSE && is_first)
            stretch->settled[chunk] = true;
        if (use != DENSE || is_first)
            continue;
        size_t count = MIN(1 + CHUNKS_AHEAD, stretch->chunks - chunk);
        madvise(stretch->start + chunk * HUGE_PAGE, count * HUGE_PAGE, MADV_HUGEPAGE);
        for (size_t i = 0; i < count; i++)
            stretch->settled[chunk + i] = true;
    }
}

static long page_faults(void) {
    struct rusage usage;
    getrusage(RUSAGE_SELF, &usage);
    return usage.ru_minflt;
}

static bool ends_within(Watch *watch, long nanoseconds) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += (until.tv_nsec + nanoseconds) / 1000000000;
    until.tv_nsec = (until.tv_nsec + nanoseconds) % 1000000000;
    return sem_clockwait(&watch->over, CLOCK_MONOTONIC, &until) == 0;
}

// It looks only after page faults, so a run that has none is not slowed down.
static void *watch_run(void *argument) {
    Watch *watch = argument;
    long shortest = SHORTEST_DELAY_NS + DELAY_NS_PER_CHUNK * (long)watch->chunks;
    long seen = page_faults(), delay = shortest;
    for (bool is_first = true; !ends_within(watch, delay);) {
        long faults = page_faults();
        delay = MIN(delay + delay / 4, LONGEST_DELAY_NS);
        if (faults - seen < DENSE_PAGES)
            continue;
        for (size_t i = 0; i < watch->stretches.count; i++)
            look(&watch->stretches.items[i], is_first);
        seen = faults;
        delay = shortest;
        is_first = false;
    }
    return NULL;
}

// Memory that cannot be watched keeps its small pages.
static void add_stretch(Watch *watch, const Region *region) {
    size_t skipped = MIN(-(uintptr_t)region->bytes % HUGE_PAGE, region->size);
    size_t chunks = MIN((region->size - skipped) / HUGE_PAGE, MOST_CHUNKS - watch->chunks);
    Stretch stretch = {region->bytes + skipped, chunks, chunks ? calloc(chunks, 1) : NULL};
    if (stretch.settled && ARRAY_PUSH(&watch->stretches, stretch))
        watch->chunks += chunks;
    else
        free(stretch.settled);
}

bool run_watching_pages(const Launch *launch, Error *error) {
    Watch watch = {0};
    for (size_t i = 0; i < launch->region_count; i++)
        add_stretch(&watch, &launch->regions[i]);
    pthread_t watcher;
    sem_init(&watch.over, 0, 0);
    bool watching = watch.chunks > SMALL_MEMORY / HUGE_PAGE &&
                    pthread_create(&watcher, NULL, watch_run, &watch) == 0;
    bool ok = emu_run(launch, error);
    if (watching) {
        sem_post(&watch.over);
        pthread_join(watcher, NULL);
    }
    sem_destroy(&watch.over);
    for (size_t i = 0; i < watch.stretches.count; i++)
        free(watch.stretches.items[i].settled);
    free(watch.stretches.items);
    return ok;
}
