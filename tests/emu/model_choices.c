// The model as another target might be, within what the specification allows.
#include <pthread.h>
#include <stdlib.h>

#include "conformance/fuzz/format.h"
#include "tests/emu/model_state.h"

enum { EVEN, ODD };

uint64_t model_result(Model *model, Type type, uint64_t bits) {
    if (!(model->choices & OTHER_NANS) || !isa_types[type].is_float)
        return bits;
    if (is_packed(type)) {
        uint64_t high = model_result(model, element_type(type), bits >> 16);
        return high << 16 | model_result(model, element_type(type), bits & 0xFFFF);
    }
    Format f = format_of(type);
    uint64_t noise = random_bits(&model->noise);
    if (bits % f.sign <= f.infinity)
        return bits;
    return (noise & f.sign) | f.infinity | (noise % f.unit ?: 1);
}

static void await_turn(Model *model, unsigned half) {
    while (sem_wait(&model->turns[half]) != 0)
        continue;
    model->half = half;
}

static void pass_turn(Model *model) {
    unsigned half = model->half;
    sem_post(&model->turns[model->finished[!half] ? half : !half]);
}

void model_wait_for_half(Model *model) {
    unsigned half = model->half;
    pass_turn(model);
    await_turn(model, half);
}

typedef struct {
    Model *model;
    void (*run)(Model *model, Threads *active);
    unsigned half;
} Half;

static void *run_half(void *argument) {
    const Half *half = argument;
    Model *model = half->model;
    await_turn(model, half->half);
    Threads active = {0};
    for (unsigned i = 0; i < model->thread_count; i++)
        active.has[i] = i / model->launch.wave_width % 2 == half->half;
    half->run(model, &active);
    model->finished[half->half] = true;
    pass_turn(model);
    return NULL;
}

// Each half keeps its place in the code on a stack of its own.
void model_run_halves(Model *model, void (*run)(Model *model, Threads *active)) {
    for (unsigned half = EVEN; half <= ODD; half++) {
        model->finished[half] = false;
        sem_init(&model->turns[half], 0, half == ODD);
    }
    pthread_t thread;
    Half even = {model, run, EVEN}, odd = {model, run, ODD};
    if (pthread_create(&thread, NULL, run_half, &even) != 0)
        abort();
    run_half(&odd);
    pthread_join(thread, NULL);
    for (unsigned half = EVEN; half <= ODD; half++)
        sem_destroy(&model->turns[half]);
}
