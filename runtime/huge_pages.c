#include "runtime/huge_pages.h"

#include <pthread.h>
#include <semaphore.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/param.h>
#include <sys/resource.h>
#include <time.h>

enum { PAGES_IN_HUGE = HUGE_PAGE / PAGE, FIRST_DELAY_NS = 1000000, LONGEST_DELAY_NS = 100000000 };
#define LARGEST_WATCHED (UINT64_C(1) << 36) // a look takes time in proportion to the size

typedef struct {
    int64_t pages, huge_pages; // resident, and with any resident page in them
} Residence;

typedef struct {
    uint8_t *start; // the whole huge pages of a region
    size_t size;
    Residence before; // the run
} Stretch;

typedef struct {
    ARRAY(Stretch) stretches;
    sem_t over;
} Watch;

static Residence find_residence(const Stretch *stretch) {
    Residence residence = {0};
    for (size_t at = 0; at < stretch->size; at += HUGE_PAGE) {
        unsigned char resident[PAGES_IN_HUGE] = {0};
        mincore(stretch->start + at, HUGE_PAGE, resident);
        int pages = 0;
        for (size_t i = 0; i < PAGES_IN_HUGE; i++)
            pages += resident[i] & 1;
        residence.pages += pages;
        residence.huge_pages += pages > 0;
    }
    return residence;
}

// Dense: the run has touched a huge page's worth, and a quarter of those that it has reached.
static void promote_if_dense(Stretch *stretch) {
    Residence now = find_residence(stretch);
    int64_t pages = now.pages - stretch->before.pages;
    int64_t reached = now.huge_pages - stretch->before.huge_pages;
    if (pages < PAGES_IN_HUGE || 4 * pages < reached * PAGES_IN_HUGE)
        return;
    madvise(stretch->start, stretch->size, MADV_HUGEPAGE);
    stretch->size = 0;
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

// The first look waits for faults too, so a run that has none is not slowed down.
static void *watch_run(void *argument) {
    Watch *watch = argument;
    long first_faults = page_faults(), faults_to_look = PAGES_IN_HUGE;
    bool has_looked = false;
    for (long delay = FIRST_DELAY_NS; !ends_within(watch, delay);
         delay = MIN(delay + delay / 8, LONGEST_DELAY_NS)) {
        long faults = page_faults() - first_faults;
        if (faults < faults_to_look)
            continue;
        faults_to_look = faults + MAX(faults / 2, PAGES_IN_HUGE);
        for (size_t i = 0; i < watch->stretches.count; i++) {
            Stretch *stretch = &watch->stretches.items[i];
            if (has_looked)
                promote_if_dense(stretch);
            else
                stretch->before = find_residence(stretch);
        }
        has_looked = true;
    }
    return NULL;
}

bool run_watching_pages(const Launch *launch, Error *error) {
    Watch watch = {0};
    uint64_t total = 0;
    for (size_t i = 0; i < launch->region_count; i++) {
        const Region *region = &launch->regions[i];
        size_t skipped = -(uintptr_t)region->bytes % HUGE_PAGE;
        total += region->size;
        if (region->size < skipped + HUGE_PAGE || region->size > LARGEST_WATCHED)
            continue;
        Stretch stretch = {.start = region->bytes + skipped,
                           .size = (region->size - skipped) / HUGE_PAGE * HUGE_PAGE};
        if (!ARRAY_PUSH(&watch.stretches, stretch))
            break;
    }
    pthread_t watcher;
    sem_init(&watch.over, 0, 0);
    bool watching = total > SMALL_MEMORY && !pthread_create(&watcher, NULL, watch_run, &watch);
    bool ok = emu_run(launch, error);
    if (watching) {
        sem_post(&watch.over);
        pthread_join(watcher, NULL);
    }
    sem_destroy(&watch.over);
    free(watch.stretches.items);
    return ok;
}
