// Reads any bytes as a .npy file. What is accepted must survive being written and read again.
#include <stdlib.h>
#include <string.h>

#include "runtime/npy.h"

// NULL if the file is refused. The block is of the exact size, so that ASan sees any overrun.
static uint8_t *read_array(const void *file, size_t size, NpyHeader *header) {
    FILE *stream = fmemopen((void *)file, size, "rb");
    if (!stream)
        return NULL;
    Error error;
    uint8_t *elements = NULL;
    if (npy_read_header(stream, "input", header, &error)) {
        elements = malloc(header->bytes ? header->bytes : 1);
        // The header's check of the length leaves nothing to go wrong.
        if (!elements || !npy_read_elements(stream, "input", header, elements, 1, &error))
            abort();
    }
    fclose(stream);
    return elements;
}

static void check_round_trip(Type type, const NpyHeader *header, const uint8_t *elements) {
    char *file;
    size_t size;
    FILE *stream = open_memstream(&file, &size);
    npy_write(stream, type, &header->shape, elements, header->bytes);
    fclose(stream);
    NpyHeader again;
    uint8_t *copy = read_array(file, size, &again);
    if (!copy || again.bytes != header->bytes || again.shape.rank != header->shape.rank ||
        memcmp(again.shape.extents, header->shape.extents, again.shape.rank * sizeof(uint64_t)) !=
            0 ||
        memcmp(copy, elements, again.bytes) != 0)
        abort();
    free(copy);
    free(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    NpyHeader header;
    Error error;
    uint8_t *elements = read_array(data, size, &header);
    for (Type type = TYPE_FIRST_ELEMENT; elements && type <= TYPE_LAST_ELEMENT; type++)
        if (npy_check_type(&header, "input", type, &error))
            check_round_trip(type, &header, elements);
    free(elements);
    return 0;
}
