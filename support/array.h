// A growable array. All zeros is empty, and free(array.items) releases it.
#ifndef SUPPORT_ARRAY_H
#define SUPPORT_ARRAY_H

#include <stdbool.h>
#include <stddef.h>

#define COUNT_OF(fixed_array) (sizeof(fixed_array) / sizeof((fixed_array)[0]))

#define ARRAY(type)                                                                                \
    struct {                                                                                       \
        type *items;                                                                               \
        size_t count, capacity;                                                                    \
    }

// Makes room for `extra` more items. Both are false, and change nothing, when memory runs out.
#define ARRAY_RESERVE(array, extra)                                                                \
    array_grow(&(array)->items, &(array)->capacity, (array)->count + (extra),                      \
               sizeof *(array)->items)
#define ARRAY_PUSH(array, ...)                                                                     \
    (ARRAY_RESERVE(array, 1) && ((array)->items[(array)->count++] = (__VA_ARGS__), true))

bool array_grow(void *items_pointer, size_t *capacity, size_t needed, size_t item_size);

#endif
