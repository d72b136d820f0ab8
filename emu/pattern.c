#include "emu/pattern.h"

#include <string.h>
#include <sys/param.h>

Memo no_memo = {.operands = {UINT64_MAX}, .next = &no_memo};

// The step between neighbours within each group of `group` lanes, or -1.
static uint32_t common_stride(const uint32_t *offsets, unsigned lanes, unsigned group) {
    uint32_t stride = offsets[1] - offsets[0];
    for (unsigned lane = 1; lane < lanes; lane++)
        if ((lane & (group - 1)) && offsets[lane] - offsets[lane - 1] != stride)
            return UINT32_MAX;
    return stride;
}

static void list_lines(Pattern *pattern, unsigned lanes) {
    unsigned count = 0;
    for (unsigned lane = 0; lane < lanes; lane++) {
        uint32_t line = pattern->offsets[lane] & -LINE_BYTES;
        if (count && pattern->lines[count - 1] == line)
            continue;
        if (count == MAX_LINES)
            return;
        pattern->lines[count++] = line;
    }
    pattern->line_count = count;
}

static void find_windows(Pattern *pattern, unsigned vector_lanes) {
    pattern->fits_windows = true;
    for (unsigned vector = 0; vector * vector_lanes < TEAM_LANES; vector++) {
        uint32_t least = UINT32_MAX, most = 0;
        for (unsigned lane = vector * vector_lanes; lane < (vector + 1) * vector_lanes; lane++) {
            least = MIN(least, pattern->offsets[lane]);
            most = MAX(most, pattern->offsets[lane]);
        }
        pattern->windows[vector] = least;
        pattern->fits_windows &= most - least < 4 * vector_lanes;
    }
}

static void describe(Pattern *pattern, const PatternTable *table) {
    const uint32_t *offsets = pattern->offsets;
    pattern->vector_stride = common_stride(offsets, table->lanes, table->vector_lanes);
    pattern->team_stride = common_stride(offsets, table->lanes, TEAM_LANES);
    pattern->repeats =
        table->lanes > BLOCK_LANES &&
        !memcmp(offsets, offsets + BLOCK_LANES, (table->lanes - BLOCK_LANES) * sizeof *offsets);
    find_windows(pattern, table->vector_lanes);
    list_lines(pattern, pattern->repeats ? BLOCK_LANES : table->lanes);
}

bool intern_pattern(PatternTable *table, const uint32_t values[TEAM_LANES], Register *result) {
    // Measuring from lane 0 keeps the span small when the values cross zero.
    int32_t least = 0;
    for (unsigned lane = 0; lane < table->lanes; lane++)
        if ((int32_t)(values[lane] - values[0]) < least)
            least = (int32_t)(values[lane] - values[0]);
    uint32_t base = values[0] + (uint32_t)least;

    Pattern made = {0};
    for (unsigned lane = 0; lane < TEAM_LANES; lane++) {
        uint32_t offset = values[lane < table->lanes ? lane : table->lanes - 1] - base;
        made.offsets[lane] = offset;
        made.span = MAX(made.span, offset);
        made.bits |= offset;
        made.hash = made.hash * 31 + offset;
    }

    // Pattern 0 is all zeros: that of a uniform value.
    uint32_t number = 0;
    while (number < table->pattern_count &&
           (table->patterns[number].hash != made.hash ||
            memcmp(table->patterns[number].offsets, made.offsets, sizeof made.offsets) != 0))
        number++;
    if (number == MAX_PATTERNS)
        return false;
    if (number == table->pattern_count) {
        describe(&made, table);
        table->patterns[table->pattern_count++] = made;
    }
    int32_t shape = number ? (int32_t)(number * ROW_BYTES + SHAPE_PATTERN) : SHAPE_UNIFORM;
    *result = (Register){.base = base, .shape = shape};
    return true;
}
