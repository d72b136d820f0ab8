#include "emu/vector/choose.h"

INLINE bool is_uniform(const Step *step, Team *team, unsigned index) {
    return source(step, team, index)->shape == SHAPE_UNIFORM;
}

// Spells out the sources from `first` on that are not uniform, and returns a bit for each that is.
// One that repeats where no span handler can take it sets a bit that matches no variant.
INLINE unsigned ready_sources(const Step *step, Team *team, unsigned first) {
    enum { NO_VARIANT = 1 << MAX_SOURCES };
    unsigned uniform_bits = 0;
    for (unsigned i = first; i < step->source_count; i++) {
        if (is_uniform(step, team, i))
            uniform_bits |= 1U << (i - first);
        else if (!(spelled_source(step, team, i).block_mask & BLOCK_BYTES) && (first || i != 1))
            uniform_bits |= NO_VARIANT;
    }
    return uniform_bits;
}

INLINE Writing writing_of(const Step *step, const Team *team) {
    if (step->result_count && merges(step, team))
        return WRITE_ACTIVE;
    return step->flags & STEP_CANONICAL ? WRITE_CANONICAL : WRITE_RAW;
}

INLINE void swap_sources(Step *step) {
    uint32_t first = step->sources[0];
    step->sources[0] = step->sources[1];
    step->sources[1] = first;
}

// Moving a result to its row changes the shape of a source that is the same, so that comes first.
INLINE void ready_first_step(Step *step, const Step *last, Team *team) {
    ready_results(last, team);
    bool first_is_short = !(source(step, team, 0)->shape & BLOCK_BYTES);
    if ((step->flags & STEP_COMMUTES) && first_is_short && !is_uniform(step, team, 1))
        swap_sources(step);
}

static Handler *ready_for_pair(Step *step, Team *team) {
    Step *second = step + 1;
    if (second->sources[0] != step->result)
        swap_sources(second);
    ready_first_step(step, second, team);
    unsigned uniform_bits = ready_sources(step, team, 0) | ready_sources(second, team, 1)
                                                               << step->source_count;
    return pick_pair(step->op, second->op, SPAN_VARIANT(uniform_bits, writing_of(second, team)));
}

static Handler *ready_for_rows(Step *step, Team *team) {
    Handler *pair = step->flags & STEP_FEEDS_NEXT ? ready_for_pair(step, team) : NULL;
    if (pair)
        return pair;
    ready_first_step(step, step, team);
    unsigned uniform_bits = ready_sources(step, team, 0);
    Handler *run = step->pick(SPAN_VARIANT(uniform_bits, writing_of(step, team)));
    if (run)
        return run;
    for (unsigned i = 0; i < step->source_count; i++)
        spelled_source(step, team, i);
    return step->pick(VARIANT_ROWS);
}

Step *run_on_rows(Step *step, Team *team) {
    return ready_for_rows(step, team)(step, team);
}

Step *choose_handler(Step *step, Team *team) {
    int32_t shapes = 0;
    for (unsigned i = 0; i < step->source_count; i++)
        shapes |= source(step, team, i)->shape;
    Handler *run = NULL;
    if (shapes >= 0 && writing_of(step, team) != WRITE_ACTIVE)
        run = step->pick(shapes ? VARIANT_SHAPED : VARIANT_UNIFORM);
    step->run = run ? run : ready_for_rows(step, team);
    return step->run(step, team);
}
