// The report for people, and the sums that all reports share.
#include "conformance/report.h"

#include <stdlib.h>
#include <string.h>

#include "conformance/text.h"

Totals run_totals(const Run *run) {
    Totals totals = {0};
    for (size_t i = 0; i < run->count; i++)
        totals.of[run->results[i].verdict]++;
    return totals;
}

void put_totals(FILE *stream, Totals totals) {
    fprintf(stream, "%zu passed, %zu failed, %zu skipped\n", totals.of[VERDICT_PASS],
            totals.of[VERDICT_FAIL], totals.of[VERDICT_SKIP]);
}

static int compare_sections(const void *a, const void *b) {
    return strverscmp(((const Section *)a)->number, ((const Section *)b)->number);
}

bool run_sections(const Run *run, Sections *sections, Error *error) {
    for (size_t i = 0; i < run->count; i++) {
        const Case *test = run->entries[i].test;
        for (size_t s = 0; s < test->sections.count; s++) {
            Section section = {.number = test->sections.items[s]};
            section.totals.of[run->results[i].verdict] = 1;
            if (!ARRAY_PUSH(sections, section))
                return FAIL_NO_MEMORY(error);
        }
    }
    if (!sections->count)
        return true;
    qsort(sections->items, sections->count, sizeof(Section), compare_sections);
    Section *last = sections->items;
    for (const Section *next = last + 1; next < sections->items + sections->count; next++) {
        if (compare_sections(last, next) != 0)
            *++last = *next;
        else
            for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
                last->totals.of[verdict] += next->totals.of[verdict];
    }
    sections->count = last + 1 - sections->items;
    return true;
}

void put_repeat_command(FILE *stream, const Report *report, size_t index) {
    const Run *run = report->run;
    for (size_t i = 0; i < report->command.count; i++) {
        put_shell_word(stream, report->command.items[i]);
        putc(' ', stream);
    }
    uint32_t width = run->results[index].width ? run->results[index].width : run->width;
    if (width)
        fprintf(stream, "--wave-width %u ", width);
    fputs("--name ", stream);
    put_shell_word(stream, run->entries[index].test->name);
    // A bare word could be taken for an option or a subcommand.
    const char *file = run->entries[index].file;
    fputs(file[0] == '-' || !strchr(file, '/') ? " ./" : " ", stream);
    put_shell_word(stream, file);
}

// Later lines are indented, so that none can pass for a verdict or the totals.
static void put_indented(FILE *stream, const char *text) {
    for (; *text; text++) {
        putc(*text, stream);
        if (*text == '\n')
            fputs("    ", stream);
    }
}

void report_case(FILE *stream, const Report *report, size_t index, bool verbose) {
    static const char *const labels[VERDICT_COUNT] = {"PASS", "FAIL", "SKIP"};
    const CaseResult *result = &report->run->results[index];
    const Case *test = report->run->entries[index].test;
    if (!result->message && !verbose)
        return;
    fprintf(stream, "%s %s", labels[result->verdict], test->name);
    if (result->width && result->verdict != VERDICT_SKIP)
        fprintf(stream, "%s at width %u", result->verdict == VERDICT_PASS ? ", but skipped" : "",
                result->width);
    if (result->message) {
        fputs(": ", stream);
        put_indented(stream, result->message);
    }
    if (result->verdict == VERDICT_FAIL) {
        if (test->description)
            fprintf(stream, "\n    about: %s", test->description);
        fputs("\n    repeat: ", stream);
        put_repeat_command(stream, report, index);
    }
    putc('\n', stream);
}

bool report_summary(FILE *stream, const Report *report, Error *error) {
    Sections sections = {0};
    bool ok = run_sections(report->run, &sections, error);
    if (ok && sections.count) {
        fputs("section  passed  failed  skipped\n", stream);
        for (size_t i = 0; i < sections.count; i++) {
            const size_t *of = sections.items[i].totals.of;
            fprintf(stream, "%-7s %7zu %7zu %8zu\n", sections.items[i].number, of[VERDICT_PASS],
                    of[VERDICT_FAIL], of[VERDICT_SKIP]);
        }
    }
    if (ok)
        put_totals(stream, run_totals(report->run));
    free(sections.items);
    return ok;
}
