// Starting threads that are wanted at once.
#ifndef SUPPORT_THREAD_H
#define SUPPORT_THREAD_H

#include <pthread.h>
#include <stdbool.h>

// How many CPUs the calling thread may run on.
unsigned allowed_cpu_count(void);

// Like pthread_create, but kept off the CPU of the caller if there is another. Left to itself,
// Linux may queue the thread behind its parent for milliseconds.
bool start_thread(pthread_t *thread, void *(*run)(void *), void *argument);

#endif
