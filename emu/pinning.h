// Gives each thread of a run a core of its own, among the CPUs that the caller may use.
#ifndef EMU_PINNING_H
#define EMU_PINNING_H

#include <pthread.h>
#include <stdbool.h>

struct hwloc_bitmap_s;

typedef struct Pinning {
    pthread_mutex_t lock;
    pthread_t caller;
    unsigned threads;
    struct hwloc_bitmap_s *allowed, *taken; // NULL until a thread is pinned
    bool caller_pinned;
} Pinning;

// For the calling thread and its helpers, `count` in all.
#define PINNING_INIT(count)                                                                        \
    { .lock = PTHREAD_MUTEX_INITIALIZER, .caller = pthread_self(), .threads = (count) }

// False if another thread is busy with it, and this one should ask again later. A thread that
// cannot be pinned runs unpinned.
bool pin_this_thread(Pinning *pinning);

// Gives the calling thread its own CPUs back.
void end_pinning(Pinning *pinning);

#endif
