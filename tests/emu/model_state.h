// What the parts of the model share.
#ifndef TESTS_EMU_MODEL_STATE_H
#define TESTS_EMU_MODEL_STATE_H

#include <semaphore.h>

#include "conformance/fuzz/generate.h"
#include "conformance/fuzz/random.h"
#include "tests/emu/model.h"

typedef struct {
    bool has[MAX_WORKGROUP_THREADS];
} Threads;

typedef uint32_t Fragment[FRAGMENT_SIDE][FRAGMENT_SIDE];

typedef struct {
    uint32_t registers[MAX_REGISTERS];
    bool predicates[PREDICATE_COUNT];
    bool halted;
    Fragment a[GENERATED_FRAGMENTS], b[GENERATED_FRAGMENTS], c[GENERATED_FRAGMENTS];
} Thread;

// Who has touched a byte, and how. Those who share one may only all read, or all be atomic.
typedef struct {
    uint16_t who; // from 1; 0 for nobody
    uint8_t kinds;
    bool shared;
} Users;

typedef struct {
    Users workgroups, threads; // the threads are those of one phase
    uint32_t phase;
} History;

typedef struct {
    Launch launch;
    Outcome *outcome;
    History *histories[MAX_REGIONS];

    uint32_t workgroup; // its index
    uint32_t phase;     // counts workgroups and barriers
    uint64_t instructions;
    unsigned thread_count;
    Thread *threads;
    uint8_t *local;
    History *local_history;

    unsigned choices;
    Random noise;
    // With OTHER_ORDER, the even and the odd waves are two halves that take turns.
    unsigned half;
    sem_t turns[2];
    bool finished[2];
} Model;

static inline bool model_stopped(const Model *model) {
    return model->outcome->error.status != STATUS_OK;
}

static inline void model_stop(Model *model, Status status, const char *why) {
    if (!model_stopped(model))
        error_set(&model->outcome->error, status, "%s", why);
}

static inline bool predicate_holds(const Thread *thread, uint32_t predicate) {
    bool value = predicate & PREDICATE_TRUE || thread->predicates[predicate & PREDICATE_NUMBER];
    return value != (bool)(predicate & PREDICATE_NOT);
}

// What a target may give in place of these bits, which arithmetic of this type gave.
uint64_t model_result(Model *model, Type type, uint64_t bits);
// Calls `run` for the odd waves and for the even ones, one at a time, until both have returned.
void model_run_halves(Model *model, void (*run)(Model *model, Threads *active));
// At a barrier: returns when the other half has reached it too, or finished.
void model_wait_for_half(Model *model);

// Loads, stores, atomics and fragment moves.
void model_access(Model *model, const Instruction *instruction, const Threads *executing);
void model_collective(Model *model, const Instruction *instruction, const Threads *executing);

#endif
