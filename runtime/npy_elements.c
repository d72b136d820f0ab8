// The elements of a .npy file, brought into the device's byte order and C's index order.
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "runtime/npy.h"
#include "runtime/parallel.h"

enum { CHUNK_BYTES = 2 << 20 };

static bool read_exactly(FILE *stream, const char *name, void *bytes, size_t size, unsigned threads,
                         Error *error) {
    if (read_in_parts(stream, bytes, size, threads))
        return true;
    if (ferror(stream))
        return FAIL(error, STATUS_USAGE, "cannot read %s: %s", name, strerror(errno));
    return FAIL(error, STATUS_BAD_INPUT, "%s is truncated: it ends before its last element", name);
}

// Calls an inline function with its last argument a constant, which makes its copies single moves.
#define WITH_CONSTANT_SIZE(size, function, ...)                                                    \
    switch (size) {                                                                                \
    case 1: function(__VA_ARGS__, 1); break;                                                       \
    case 2: function(__VA_ARGS__, 2); break;                                                       \
    case 4: function(__VA_ARGS__, 4); break;                                                       \
    case 8: function(__VA_ARGS__, 8); break;                                                       \
    default: function(__VA_ARGS__, 16); break;                                                     \
    }

static inline void reverse_each(uint8_t *bytes, size_t size, unsigned word_bytes) {
    for (uint8_t *word = bytes; word < bytes + size; word += word_bytes)
        for (unsigned low = 0, high = word_bytes - 1; low < high; low++, high--) {
            uint8_t byte = word[low];
            word[low] = word[high];
            word[high] = byte;
        }
}

// In Fortran order a file is a series of slabs, one for each value of the last index, and within a
// slab the first index runs fastest. A Walk gives the C-order places of a slab's elements in turn.
typedef struct {
    const Shape *shape;
    uint64_t index[MAX_RANK], strides[MAX_RANK];
    uint64_t place;
} Walk;

static inline void walk_on(Walk *walk) {
    for (unsigned axis = 0; axis + 1 < walk->shape->rank; axis++) {
        walk->place += walk->strides[axis];
        if (++walk->index[axis] < walk->shape->extents[axis])
            return;
        walk->place -= walk->index[axis] * walk->strides[axis];
        walk->index[axis] = 0;
    }
}

// Taking several slabs at once lets neighbours in memory be written together.
static inline void scatter(Walk *walk, uint8_t *to, const uint8_t *chunk, size_t count,
                           size_t slabs, size_t item) {
    for (size_t i = 0; i < count; i++, walk_on(walk))
        for (size_t slab = 0, place = walk->place; slab < slabs; slab++)
            memcpy(to + (place + slab) * item, chunk + (slab * count + i) * item, item);
}

static bool read_transposed(FILE *stream, const char *name, const NpyHeader *header,
                            uint8_t *elements, Error *error) {
    const Shape *shape = &header->shape;
    Walk walk = {.shape = shape};
    uint64_t total = 1;
    for (unsigned axis = shape->rank; axis--; total *= shape->extents[axis])
        walk.strides[axis] = total;
    size_t item = header->item_bytes, room = CHUNK_BYTES / item;
    size_t slab_count = shape->extents[shape->rank - 1], slab_size = total / slab_count;
    size_t slabs_at_once = MAX(room / slab_size, 1);

    uint8_t *chunk = malloc(MIN(header->bytes, CHUNK_BYTES));
    bool ok = chunk || FAIL_NO_MEMORY(error);
    for (size_t first = 0; ok && first < slab_count; first += slabs_at_once)
        for (size_t done = 0; ok && done < slab_size; done += room) {
            size_t slabs = MIN(slabs_at_once, slab_count - first);
            size_t count = MIN(room, slab_size - done);
            ok = read_exactly(stream, name, chunk, slabs * count * item, 1, error);
            if (ok)
                WITH_CONSTANT_SIZE(item, scatter, &walk, elements + first * item, chunk, count,
                                   slabs)
        }
    free(chunk);
    return ok;
}

bool npy_read_elements(FILE *stream, const char *name, const NpyHeader *header, uint8_t *elements,
                       unsigned threads, Error *error) {
    bool ok = header->fortran_order && header->shape.rank > 1 && header->bytes
                  ? read_transposed(stream, name, header, elements, error)
                  : read_exactly(stream, name, elements, header->bytes, threads, error);
    if (ok && header->big_endian) {
        unsigned word_bytes =
            header->kind == 'c' ? MAX(header->item_bytes / 2, 1) : header->item_bytes;
        WITH_CONSTANT_SIZE(word_bytes, reverse_each, elements, header->bytes)
    }
    return ok;
}
