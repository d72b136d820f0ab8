// The header of a .npy file: a magic string, a version, a length, and a Python dictionary.
#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "runtime/npy.h"

#define MAGIC "\x93NUMPY"

enum {
    MAGIC_BYTES = sizeof MAGIC - 1,
    MAX_HEADER_BYTES = 1 << 20,
    MAX_ITEM_BYTES = 16,
    DATA_ALIGNMENT = 64,
    WORD_SIZE = 32,
};

bool shape_bytes(const Shape *shape, unsigned item_bytes, uint64_t *bytes) {
    bool overflows = false, empty = false;
    *bytes = item_bytes;
    for (unsigned axis = 0; axis < shape->rank; axis++) {
        overflows |= __builtin_mul_overflow(*bytes, shape->extents[axis], bytes);
        empty |= shape->extents[axis] == 0;
    }
    return empty || !overflows;
}

static bool take(const char **at, const char *token) {
    *at += strspn(*at, " \t\r\n");
    bool found = strncmp(*at, token, strlen(token)) == 0;
    *at += found ? strlen(token) : 0;
    return found;
}

static bool take_string(const char **at, char word[WORD_SIZE]) {
    const char *quote = take(at, "'") ? "'" : take(at, "\"") ? "\"" : NULL;
    if (!quote)
        return false;
    size_t length = 0;
    while (length < WORD_SIZE - 1 && **at != *quote && isprint((unsigned char)**at))
        word[length++] = *(*at)++;
    word[length] = '\0';
    return take(at, quote);
}

// shape: "(" (extent ",")* extent? ")"
static bool take_shape(const char **at, Shape *shape) {
    if (!take(at, "("))
        return false;
    for (shape->rank = 0; !take(at, ")");) {
        if (shape->rank == MAX_RANK || !isdigit((unsigned char)**at))
            return false;
        char *end;
        shape->extents[shape->rank++] = strtoull(*at, &end, 10);
        *at = end + (*end == 'L'); // Python 2's long integers
        if (!take(at, ","))
            return take(at, ")");
    }
    return true;
}

// dictionary: "{" (key ":" value ",")* (key ":" value)? "}", with each of the three keys.
// A list of fields in place of the description ends the parse, with "[" for a description.
static bool take_dictionary(const char *at, char description[WORD_SIZE], NpyHeader *header) {
    bool has_order = false, has_shape = false;
    if (!take(&at, "{"))
        return false;
    while (!take(&at, "}")) {
        char key[WORD_SIZE];
        bool ok = false;
        if (!take_string(&at, key) || !take(&at, ":"))
            return false;
        if (strcmp(key, "descr") == 0) {
            if (take(&at, "[")) {
                memcpy(description, "[", sizeof "[");
                return true;
            }
            ok = take_string(&at, description);
        } else if (strcmp(key, "fortran_order") == 0) {
            header->fortran_order = take(&at, "True");
            ok = has_order = header->fortran_order || take(&at, "False");
        } else if (strcmp(key, "shape") == 0) {
            ok = has_shape = take_shape(&at, &header->shape);
        }
        if (!ok || (!take(&at, ",") && *at != '}'))
            return false;
    }
    return description[0] && has_order && has_shape;
}

// description: byte-order? kind bytes, as in "<f4"
static bool parse_description(const char *description, const char *name, NpyHeader *header,
                              Error *error) {
    const char *kind = description + (strchr("<>|=", description[0]) != NULL);
    if (*kind == '[')
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s holds a structured array; save each field as an array of its own", name);
    if (*kind == 'O')
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s holds pickled Python objects; save an array of numbers", name);
    char *end = NULL;
    unsigned long bytes = *kind && strchr("biufcV", *kind) ? strtoul(kind + 1, &end, 10) : 0;
    if (bytes == 0 || *end || bytes > MAX_ITEM_BYTES || (bytes & (bytes - 1)))
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s holds elements of type '%s'; save an array of plain numbers", name,
                    description);
    header->kind = *kind;
    header->item_bytes = bytes;
    header->big_endian = description[0] == '>';
    return true;
}

static bool read_header_bytes(FILE *stream, const char *name, void *bytes, size_t size,
                              Error *error) {
    if (fread(bytes, 1, size, stream) == size)
        return true;
    if (ferror(stream))
        return FAIL(error, STATUS_USAGE, "cannot read %s: %s", name, strerror(errno));
    return FAIL(error, STATUS_BAD_INPUT, "%s is truncated: it ends within the .npy header", name);
}

static bool read_dictionary_length(FILE *stream, const char *name, uint32_t *length, Error *error) {
    uint8_t magic[MAGIC_BYTES] = {0}, version[2];
    if (!read_header_bytes(stream, name, magic, sizeof magic, error) && ferror(stream))
        return false;
    if (memcmp(magic, "PK", 2) == 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s is a zip archive, such as a .npz; write one array with numpy.save", name);
    if (memcmp(magic, MAGIC, sizeof magic) != 0)
        return FAIL(error, STATUS_BAD_INPUT, "%s is not a .npy file; write one with numpy.save",
                    name);
    if (!read_header_bytes(stream, name, version, sizeof version, error))
        return false;
    if (version[0] < 1 || version[0] > 3 || version[1] != 0)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s has .npy version %u.%u; the known ones are 1.0, 2.0 and 3.0", name,
                    version[0], version[1]);
    *length = 0;
    if (!read_header_bytes(stream, name, length, version[0] == 1 ? 2 : 4, error))
        return false;
    return *length <= MAX_HEADER_BYTES ||
           FAIL(error, STATUS_BAD_INPUT, "%s has a .npy header above the limit of 1 MiB", name);
}

// Refuses a short file before memory is set aside for it. A pipe's length shows only later.
static bool check_length(FILE *stream, const char *name, const NpyHeader *header, Error *error) {
    off_t start = ftello(stream);
    if (start < 0 || fseeko(stream, 0, SEEK_END) != 0)
        return true;
    uint64_t left = ftello(stream) - start;
    fseeko(stream, start, SEEK_SET);
    return left >= header->bytes ||
           FAIL(error, STATUS_BAD_INPUT,
                "%s is truncated: its shape needs %" PRIu64 " bytes, and it has %" PRIu64, name,
                header->bytes, left);
}

bool npy_read_header(FILE *stream, const char *name, NpyHeader *header, Error *error) {
    *header = (NpyHeader){0};
    uint32_t length;
    if (!read_dictionary_length(stream, name, &length, error))
        return false;
    char *dictionary = calloc(length + 1, 1), description[WORD_SIZE] = "";
    if (!dictionary)
        return FAIL_NO_MEMORY(error);
    bool ok = read_header_bytes(stream, name, dictionary, length, error) &&
              (take_dictionary(dictionary, description, header) ||
               FAIL(error, STATUS_BAD_INPUT, "%s has a damaged .npy header", name));
    free(dictionary);
    if (!ok || !parse_description(description, name, header, error))
        return false;
    if (!shape_bytes(&header->shape, header->item_bytes, &header->bytes))
        return FAIL(error, STATUS_BAD_INPUT, "%s has a shape whose size overflows", name);
    return check_length(stream, name, header, error);
}

static char kind_of(Type type) {
    // The first letters of our names are NumPy's kinds.
    return (char)(type == TYPE_BF16 ? 'u' : isa_types[type].name[0]);
}

static void format_dtype(char kind, unsigned item_bytes, char dtype[WORD_SIZE]) {
    const char *family = "void";
    switch (kind) {
    case 'b': snprintf(dtype, WORD_SIZE, "bool"); return;
    case 'i': family = "int"; break;
    case 'u': family = "uint"; break;
    case 'f': family = "float"; break;
    case 'c': family = "complex"; break;
    }
    snprintf(dtype, WORD_SIZE, "%s%u", family, 8 * item_bytes);
}

bool npy_check_type(const NpyHeader *header, const char *name, Type type, Error *error) {
    // NumPy writes the bfloat16 of the ml_dtypes package as two plain bytes.
    bool kind_fits =
        header->kind == kind_of(type) || header->kind == (type == TYPE_BF16 ? 'V' : 'b');
    if (kind_fits && header->item_bytes == isa_types[type].bytes)
        return true;
    char held[WORD_SIZE], wanted[WORD_SIZE];
    format_dtype(header->kind, header->item_bytes, held);
    format_dtype(kind_of(type), isa_types[type].bytes, wanted);
    if (type == TYPE_BF16)
        return FAIL(error, STATUS_BAD_INPUT,
                    "%s holds %s, not bf16; save array.astype(ml_dtypes.bfloat16), or the bits as "
                    "uint16",
                    name, held);
    return FAIL(error, STATUS_BAD_INPUT, "%s holds %s, not %s; save array.astype(numpy.%s)", name,
                held, isa_types[type].name, wanted);
}

void npy_write(FILE *stream, Type type, const Shape *shape, const uint8_t *elements, size_t bytes) {
    char text[128 + MAX_RANK * sizeof "18446744073709551615, "];
    unsigned item_bytes = isa_types[type].bytes;
    int length = sprintf(text, "{'descr': '%c%c%u', 'fortran_order': False, 'shape': (",
                         item_bytes == 1 ? '|' : '<', kind_of(type), item_bytes);
    for (unsigned axis = 0; axis < shape->rank; axis++)
        length += sprintf(text + length, "%s%" PRIu64, axis ? ", " : "", shape->extents[axis]);
    length += sprintf(text + length, "%s), }", shape->rank == 1 ? "," : "");

    int preamble = MAGIC_BYTES + 4;
    int padded = ((preamble + length) / DATA_ALIGNMENT + 1) * DATA_ALIGNMENT - preamble;
    fprintf(stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, padded & 0xff, padded >> 8, padded - 1, text);
    fwrite(elements, 1, bytes, stream);
}
