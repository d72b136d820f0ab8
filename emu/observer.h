// Watching a run. An observed launch runs on the calling thread, in the emulator's one schedule.
#ifndef EMU_OBSERVER_H
#define EMU_OBSERVER_H

#include "emu/emu.h"

// One wave, valid during a callback. Bit n of a mask is lane n.
typedef struct {
    uint32_t workgroup[3];
    uint32_t index;          // within the workgroup
    uint32_t lanes;          // fewer than the wave width in a partial wave
    uint64_t active;         // the lanes that reach the instruction, before its guard
    const struct Team *team; // the emulator's own
} Wave;

// A callback may be NULL. One that fills the error and returns false ends the run.
typedef struct Observer {
    void *context;
    // Before each instruction, for every wave that has a lane there.
    bool (*instruction)(void *context, const Wave *wave, const Instruction *instruction,
                        Error *error);
    // For each wave in order, once its workgroup has finished.
    bool (*wave_finished)(void *context, const Wave *wave, Error *error);
} Observer;

uint32_t wave_register(const Wave *wave, unsigned number, unsigned lane);
uint64_t wave_predicate(const Wave *wave, unsigned number);

#endif
