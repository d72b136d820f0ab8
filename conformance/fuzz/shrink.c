#include "conformance/fuzz/shrink.h"

#include <stdlib.h>
#include <string.h>
#include <time.h>

enum { MOST_LINES = 128, MOST_BYTES = 1 << 20, LEAST_BYTES = 16 };

typedef struct {
    const Judge *judge;
    Scene *scene;
    Scene *candidates;
    size_t *places; // where each candidate was edited
    time_t deadline;
    bool shrunk, failed;
    Error *error;
} Shrinker;

// Makes a smaller copy of the scene by changing `span` things at a place, if there is one to make.
typedef enum { EDIT_MADE, EDIT_NOT_HERE, EDIT_END } Edited;
typedef Edited Edit(Shrinker *s, size_t place, size_t span, Scene *copy);

static bool copy_scene(Shrinker *s, Scene *copy) {
    s->failed |= !scene_copy(s->scene, copy, s->error);
    return !s->failed;
}

static const char *skip_lines(const char *text, size_t count) {
    for (; count > 0 && *text; count--)
        text = strchr(text, '\n') + 1;
    return text;
}

static const char *code_line(const Shrinker *s, size_t number) {
    const char *text = s->scene->text;
    while (*text == '.') // the directives stay
        text = skip_lines(text, 1);
    return skip_lines(text, number);
}

static bool begins(const char *line, const char *word) {
    return strncmp(line + strspn(line, " "), word, strlen(word)) == 0;
}

static int depth_change(const char *line) {
    return begins(line, "if ") || begins(line, "loop") ? 1 : begins(line, "end") ? -1 : 0;
}

// The line that ends the block which this one opens, or the end of the text.
static const char *closing_line(const char *line) {
    for (int depth = 0; *line && (depth += depth_change(line)) > 0;)
        line = skip_lines(line, 1);
    return line;
}

static Text indented(const char *line) {
    Text text = {0};
    append(&text, "%s", "");
    for (int depth = 0; *line; line = skip_lines(line, 1)) {
        int change = depth_change(line);
        int level = change < 0 || begins(line, "else") ? depth - 1 : depth;
        const char *start = line + strspn(line, " ");
        append(&text, "%*s%.*s", start == line ? 0 : 4 + 2 * level, "",
               (int)(skip_lines(line, 1) - start), start);
        depth += change;
    }
    return text;
}

// Releases `rest`.
static Edited replace_text(Shrinker *s, Text rest, Scene *copy) {
    Text text = indented(rest.items ?: "");
    free(rest.items);
    if (rest.failed || text.failed)
        s->failed = !FAIL_NO_MEMORY(s->error);
    if (s->failed || !copy_scene(s, copy)) {
        free(text.items);
        return EDIT_END;
    }
    free((char *)copy->text);
    copy->text = text.items;
    return EDIT_MADE;
}

static Edited cut(Shrinker *s, const char *start, const char *end, Scene *copy) {
    Text rest = {0};
    append(&rest, "%.*s%s", (int)(start - s->scene->text), s->scene->text, end);
    return replace_text(s, rest, copy);
}

// Whole statements: a block counts as one, and the block around them ends the run.
static Edited drop_statements(Shrinker *s, size_t place, size_t span, Scene *copy) {
    const char *start = code_line(s, place * ((span + 1) / 2)), *end = start;
    if (!*start)
        return EDIT_END;
    for (; span > 0 && *end && depth_change(end) >= 0; span--)
        end = skip_lines(closing_line(end), 1);
    return end == start ? EDIT_NOT_HERE : cut(s, start, end, copy);
}

// Keeps what a guard guards, or what a block holds but for a loop's breaks.
static Edited unwrap(Shrinker *s, size_t place, size_t span, Scene *copy) {
    const char *line = code_line(s, place * span), *old = s->scene->text;
    if (begins(line, "@")) {
        const char *guard = strchr(line, '@');
        return cut(s, guard, strchr(guard, ' ') + 1, copy);
    }
    if (depth_change(line) <= 0)
        return *line ? EDIT_NOT_HERE : EDIT_END;
    const char *close = closing_line(line);
    bool is_loop = begins(line, "loop");
    Text rest = {0};
    append(&rest, "%.*s", (int)(line - old), old);
    for (line = skip_lines(line, 1); line < close; line = skip_lines(line, 1))
        if (!is_loop || !begins(line, "break"))
            append(&rest, "%.*s", (int)(skip_lines(line, 1) - line), line);
    append(&rest, "%s", skip_lines(close, 1));
    return replace_text(s, rest, copy);
}

static uint32_t *launch_size(Scene *scene, size_t place) {
    return place < 3 ? &scene->grid[place] : &scene->workgroup[place - 3];
}

// Takes `span` from one dimension of the grid or the workgroup.
static Edited narrow_launch(Shrinker *s, size_t place, size_t span, Scene *copy) {
    if (place >= 6)
        return EDIT_END;
    if (*launch_size(s->scene, place) <= span)
        return EDIT_NOT_HERE;
    if (!copy_scene(s, copy))
        return EDIT_END;
    *launch_size(copy, place) -= (uint32_t)span;
    return EDIT_MADE;
}

static bool is_zero(const void *bytes, size_t size) {
    return *(const uint8_t *)bytes == 0 && memcmp(bytes, (const uint8_t *)bytes + 1, size - 1) == 0;
}

static Edited clear_arguments(Shrinker *s, size_t place, size_t span, Scene *copy) {
    size_t first = place * span, size = span * sizeof(uint32_t);
    if (first >= MAX_REGISTERS)
        return EDIT_END;
    if (is_zero(&s->scene->arguments[first], size))
        return EDIT_NOT_HERE;
    if (!copy_scene(s, copy))
        return EDIT_END;
    memset(&copy->arguments[first], 0, size);
    return EDIT_MADE;
}

static Edited shorten_region(Shrinker *s, size_t place, size_t span, Scene *copy) {
    if (place >= MAX_REGIONS)
        return EDIT_END;
    if (s->scene->regions[place].size <= span)
        return EDIT_NOT_HERE;
    if (!copy_scene(s, copy))
        return EDIT_END;
    copy->regions[place].size -= span;
    return EDIT_MADE;
}

// The places run on from one region to the next.
static Edited clear_memory(Shrinker *s, size_t place, size_t span, Scene *copy) {
    for (size_t i = 0; i < MAX_REGIONS; i++) {
        const Region *region = &s->scene->regions[i];
        size_t start = place * span;
        if (start >= region->size) {
            place -= (region->size + span - 1) / span;
            continue;
        }
        size_t size = region->size - start < span ? region->size - start : span;
        if (is_zero(region->bytes + start, size))
            return EDIT_NOT_HERE;
        if (!copy_scene(s, copy))
            return EDIT_END;
        memset(copy->regions[i].bytes + start, 0, size);
        return EDIT_MADE;
    }
    return EDIT_END;
}

static bool is_over(const Shrinker *s) {
    return s->failed || (s->judge->seconds && time(NULL) > s->deadline);
}

// Tries the edit at every place, and again where it works.
static void sweep(Shrinker *s, Edit *edit, size_t span) {
    for (size_t place = 0; !is_over(s);) {
        size_t count = 0, first = 0;
        for (Edited edited; count < s->judge->batch_size &&
                            (edited = edit(s, place, span, &s->candidates[count])) != EDIT_END;
             place++)
            if (edited == EDIT_MADE)
                s->places[count++] = place;
        if (count == 0)
            return;
        s->failed = s->failed || !s->judge->find_failure(s->judge->context, s->candidates, count,
                                                         &first, s->error);
        if (!s->failed && first < count) {
            Scene larger = *s->scene;
            *s->scene = s->candidates[first];
            s->candidates[first] = larger;
            place = s->places[first];
            s->shrunk = true;
        }
        for (size_t i = 0; i < count; i++)
            scene_free(&s->candidates[i]);
    }
}

static void sweep_halving(Shrinker *s, Edit *edit, size_t most, size_t least) {
    for (size_t span = most; span >= least; span /= 2)
        sweep(s, edit, span);
}

bool shrink(Scene *scene, const Judge *judge, Error *error) {
    Shrinker s = {.judge = judge,
                  .scene = scene,
                  .candidates = calloc(judge->batch_size, sizeof(Scene)),
                  .places = calloc(judge->batch_size, sizeof(size_t)),
                  .deadline = time(NULL) + judge->seconds,
                  .error = error};
    if (!s.candidates || !s.places)
        s.failed = !FAIL_NO_MEMORY(error);
    // A smaller launch comes first: it is quicker to judge, and has fewer ways to race.
    do {
        s.shrunk = false;
        sweep_halving(&s, narrow_launch, MAX_WORKGROUP_THREADS / 2, 1);
        sweep_halving(&s, drop_statements, MOST_LINES, 1);
        sweep(&s, unwrap, 1);
    } while (s.shrunk && !is_over(&s));
    sweep_halving(&s, clear_arguments, MAX_REGISTERS, 1);
    sweep_halving(&s, shorten_region, MOST_BYTES, LEAST_BYTES);
    sweep_halving(&s, clear_memory, MOST_BYTES, LEAST_BYTES);
    free(s.candidates);
    free(s.places);
    return !s.failed;
}
