// A process that runs cases on a device for conformance/pool.h, and what the two say to each other.
// The pool sends a packet of indices into the entries, and gets one Notice a packet.
#ifndef CONFORMANCE_WORKER_H
#define CONFORMANCE_WORKER_H

#include "conformance/pool.h"

enum { MAX_BATCH = 256 };

typedef enum {
    NOTICE_OPENED,
    NOTICE_NOT_OPENED,
    NOTICE_RUNNING, // the batch is prepared, and its next case starts at `width`
    NOTICE_RESULT,  // of that case
} NoticeKind;

typedef struct {
    NoticeKind kind;
    unsigned batch_size; // in cases, when opened
    Verdict verdict;
    uint32_t width, passed_widths;
    Error error;
} Notice;

// Serves the socket until the pool closes it.
void worker_serve(const Run *run, int socket);

#endif
