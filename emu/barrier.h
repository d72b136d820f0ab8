// The barrier rule: every thread of a workgroup reaches the same barrier, in the same calls and
// loop iterations, unless it halted before it in program order.
#ifndef EMU_BARRIER_H
#define EMU_BARRIER_H

#include "emu/worker.h"

// Records that `lane` of the team, and perhaps others, are at `step`.
void record_position(const Team *team, const Step *step, unsigned lane, Position *position);

// For a barrier that some of the team's live lanes have reached, but not `lane`.
Step *fault_partial_barrier(const Step *step, Team *team, unsigned lane);

// Call when no team can run and some wait at a barrier. Makes those ready, or reports a fault.
bool release_barrier(Worker *worker);

#endif
