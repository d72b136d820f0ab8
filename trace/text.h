// The plain-text observer: a line for each wave instruction, and each wave's final registers.
#ifndef TRACE_TEXT_H
#define TRACE_TEXT_H

#include <stdio.h>

#include "emu/observer.h"

// Either stream may be NULL; the caller buffers and flushes them. A failed write ends the run with
// STATUS_USAGE. The result is NULL when memory runs out, and free() releases it.
Observer *text_observer_create(const Launch *launch, FILE *trace, FILE *registers);

#endif
