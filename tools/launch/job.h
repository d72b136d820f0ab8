// From launch flags and a file to a Launch that is ready to run.
#ifndef TOOLS_LAUNCH_JOB_H
#define TOOLS_LAUNCH_JOB_H

#include "runtime/device_memory.h"
#include "tools/command.h"
#include "tools/launch/parameters.h"

typedef struct {
    const char *path; // of the kernel's file
    const LaunchFlags *flags;
    Module module;
    Launch launch;
    Buffers buffers;
    DeviceMemory memory;
    uint8_t *flat; // the bytes of the flat space; NULL if the launch has none
} Job;

// Loads the kernel, checks the flags against it, and maps device memory. All of that is quick,
// whatever the sizes. Free the job even after a failure.
bool job_open(Job *job, const char *path, const LaunchFlags *flags, Warnings *warnings,
              Error *error);

// Gives device memory its first contents.
bool job_fill(Job *job, Error *error);

void job_free(Job *job);

#endif
