#include "support/thread.h"

#include <sched.h>

typedef struct {
    cpu_set_t sets[8]; // as many CPUs as Linux supports
} Cpus;

unsigned allowed_cpu_count(void) {
    Cpus allowed;
    if (sched_getaffinity(0, sizeof allowed, allowed.sets))
        return 1;
    return CPU_COUNT_S(sizeof allowed, allowed.sets);
}

bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument) {
    Cpus allowed;
    pthread_attr_t attributes;
    if (sched_getaffinity(0, sizeof allowed, allowed.sets) || pthread_attr_init(&attributes))
        return false;
    Cpus others = allowed;
    CPU_CLR_S(sched_getcpu(), sizeof others, others.sets);
    if (CPU_COUNT_S(sizeof others, others.sets))
        pthread_attr_setaffinity_np(&attributes, sizeof others, others.sets);
    bool started = pthread_create(thread, &attributes, run, argument) == 0;
    pthread_attr_destroy(&attributes);
    return started;
}
