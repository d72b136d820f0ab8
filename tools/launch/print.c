#include "tools/launch/print.h"

#include <inttypes.h>
#include <string.h>
#include <sys/param.h>

#include "trace/value_text.h"

enum { TEXT_SIZE = 1 << 16, ROW_BYTES = 16, ROW_TEXT_SIZE = 96 };

static bool write_text(FILE *stream, const char *text, const char *end) {
    return fwrite_unlocked(text, 1, end - text, stream) == (size_t)(end - text);
}

bool print_elements(FILE *stream, Type type, const uint8_t *elements, size_t count) {
    for (size_t i = 0; i < count;) {
        char text[TEXT_SIZE], *end = text;
        for (; i < count && end + VALUE_TEXT_SIZE < text + TEXT_SIZE; i++) {
            end = put_element(end, type, elements + i * isa_types[type].bytes);
            *end++ = '\n';
        }
        if (!write_text(stream, text, end))
            return false;
    }
    return true;
}

bool print_hex_dump(FILE *stream, uint64_t address, const uint8_t *bytes, size_t size) {
    unsigned address_digits = address + size > UINT64_C(1) << 32 ? 12 : 8;
    for (size_t row = 0; row < size; row += ROW_BYTES) {
        char text[ROW_TEXT_SIZE], *end = put_hex(text, address + row, address_digits);
        *end++ = ':';
        for (size_t i = row; i < MIN(size, row + ROW_BYTES); i++) {
            *end++ = ' ';
            end = put_hex(end, bytes[i], 2);
        }
        *end++ = '\n';
        if (!write_text(stream, text, end))
            return false;
    }
    return true;
}

static void print_memory_stats(FILE *stream, const char *title, const MemoryStats *stats) {
    fprintf(stream,
            "  %s memory:\n"
            "    Loads:  %" PRIu64 " (%" PRIu64 " bytes)\n"
            "    Stores: %" PRIu64 " (%" PRIu64 " bytes)\n\n",
            title, stats->loads, stats->load_bytes, stats->stores, stats->store_bytes);
}

bool print_stats(FILE *stream, const Stats *stats) {
    static const char *const classes[CLASS_COUNT] = {
        [CLASS_INTEGER] = "Integer ops:", [CLASS_FLOAT] = "Float ops:",
        [CLASS_MEMORY] = "Memory ops:",   [CLASS_CONTROL] = "Control ops:",
        [CLASS_WAVE] = "Wave ops:",       [CLASS_ATOMIC] = "Atomic ops:",
    };
    fprintf(stream, "Execution Statistics:\n  Instructions executed: %" PRIu64 "\n",
            stats->instructions);
    for (int i = 0; i < CLASS_COUNT; i++)
        fprintf(stream, "    %-21s%" PRIu64 "\n", classes[i], stats->by_class[i]);
    fputc('\n', stream);
    print_memory_stats(stream, "Device", &stats->device);
    print_memory_stats(stream, "Local", &stats->local);
    fprintf(stream,
            "  Barriers: %" PRIu64 "\n"
            "  Divergent branches: %" PRIu64 "\n\n"
            "  Workgroups executed: %" PRIu64 "\n"
            "  Waves executed: %" PRIu64 "\n",
            stats->barriers, stats->divergent_branches, stats->workgroups, stats->waves);
    return !ferror(stream);
}
