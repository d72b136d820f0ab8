// Picks the handler that suits a lanewise step's operands as they are now.
#ifndef EMU_VECTOR_CHOOSE_H
#define EMU_VECTOR_CHOOSE_H

#include "emu/vector/handler.h"

// How a result's lanes are written.
typedef enum { WRITE_RAW, WRITE_CANONICAL, WRITE_ACTIVE, WRITING_COUNT } Writing;

// What a Picker is asked for. Only VARIANT_UNIFORM and VARIANT_ROWS always exist.
enum { VARIANT_UNIFORM, VARIANT_SHAPED, VARIANT_ROWS, VARIANT_SPAN };
#define SPAN_VARIANT(uniform_bits, writing)                                                        \
    (VARIANT_SPAN + (uniform_bits)*WRITING_COUNT + (writing))

// Both run the step. The first also remembers its choice; the second passes over VARIANT_SHAPED.
#define choose_handler OWN_NAME(choose_handler)
#define run_on_rows OWN_NAME(run_on_rows)
Handler choose_handler, run_on_rows;

// In pairs.c: the span handler that runs a step and the next together, or NULL.
#define pick_pair OWN_NAME(pick_pair)
Handler *pick_pair(Op first, Op second, unsigned variant);

#endif
