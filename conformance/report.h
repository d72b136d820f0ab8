// The reports of a run. The caller checks the streams for errors.
#ifndef CONFORMANCE_REPORT_H
#define CONFORMANCE_REPORT_H

#include "conformance/pool.h"

typedef struct {
    const Run *run;
    Strings command; // the words that start the run again on its target, without cases or a width
} Report;

typedef struct {
    size_t of[VERDICT_COUNT];
} Totals;

Totals run_totals(const Run *run);

// For people. A plain pass is listed only if `verbose`. The summary ends with the line of totals.
void report_case(FILE *stream, const Report *report, size_t index, bool verbose);
bool report_summary(FILE *stream, const Report *report, Error *error);

// For programs.
bool report_tap(FILE *stream, const Report *report, Error *error);
bool report_junit(FILE *stream, const Report *report, Error *error);
bool report_json(FILE *stream, const Report *report, Error *error);

// A shell command that runs one case again, at the width at which it failed.
void put_repeat_command(FILE *stream, const Report *report, size_t index);

// As in "3 passed, 0 failed, 1 skipped", with a line feed.
void put_totals(FILE *stream, Totals totals);

typedef struct {
    const char *number;
    Totals totals;
} Section;

typedef ARRAY(Section) Sections;

// In the specification's order. A case counts in each of its sections. The caller frees the items.
bool run_sections(const Run *run, Sections *sections, Error *error);

#endif
