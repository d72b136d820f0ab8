// The reports for programs: TAP, JUnit XML and JSON.
#include <stdlib.h>
#include <string.h>

#include "conformance/json_writer.h"
#include "conformance/report.h"
#include "conformance/text.h"

// As clean text, which the caller frees. NULL when memory runs out.
static char *repeat_command(const Report *report, size_t index) {
    char *text = NULL;
    size_t size;
    FILE *stream = open_memstream(&text, &size);
    if (!stream)
        return NULL;
    put_repeat_command(stream, report, index);
    if (fclose(stream) != 0) {
        free(text);
        return NULL;
    }
    text_clean(text);
    return text;
}

// `repeat` is NULL unless the case failed.
typedef void CaseWriter(void *to, const Run *run, size_t index, const char *repeat);

static bool write_cases(void *to, const Report *report, CaseWriter *write_case, Error *error) {
    for (size_t i = 0; i < report->run->count; i++) {
        char *repeat = NULL;
        if (report->run->results[i].verdict == VERDICT_FAIL &&
            !(repeat = repeat_command(report, i)))
            return FAIL_NO_MEMORY(error);
        write_case(to, report->run, i, repeat);
        free(repeat);
    }
    return true;
}

// On one line, and with no '#' that could start a directive.
static void put_tap_text(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (*text == '#' || *text == '\\')
            putc('\\', stream);
        putc(*text == '\n' ? ' ' : *text, stream);
    }
}

static void write_tap_case(void *to, const Run *run, size_t index, const char *repeat) {
    FILE *stream = to;
    const CaseResult *result = &run->results[index];
    fprintf(stream, "%sok %zu - ", repeat ? "not " : "", index + 1);
    put_tap_text(stream, run->entries[index].test->name);
    if (result->verdict == VERDICT_SKIP) {
        fputs(" # SKIP ", stream);
        put_tap_text(stream, result->message);
    }
    if (repeat) {
        // A JSON string is a YAML string too.
        fputs("\n  ---\n  message: ", stream);
        put_json_string(stream, result->message, strlen(result->message));
        fputs("\n  repeat: ", stream);
        put_json_string(stream, repeat, strlen(repeat));
        fputs("\n  ...", stream);
    }
    putc('\n', stream);
}

bool report_tap(FILE *stream, const Report *report, Error *error) {
    fprintf(stream, "TAP version 13\n1..%zu\n", report->run->count);
    if (!write_cases(stream, report, write_tap_case, error))
        return false;
    fputs("# ", stream);
    put_totals(stream, run_totals(report->run));
    return true;
}

static void write_junit_case(void *to, const Run *run, size_t index, const char *repeat) {
    FILE *stream = to;
    const CaseResult *result = &run->results[index];
    fprintf(stream, "    <testcase classname=\"%s\" time=\"%.6f\" name=\"", run->target->name,
            result->seconds);
    put_xml_text(stream, run->entries[index].test->name);
    if (result->verdict == VERDICT_PASS) {
        fputs("\"/>\n", stream);
        return;
    }
    fprintf(stream, "\">\n      <%s message=\"", repeat ? "failure" : "skipped");
    put_xml_text(stream, result->message);
    if (repeat) {
        fputs("\">", stream);
        put_xml_text(stream, result->message);
        fputs("\nrepeat: ", stream);
        put_xml_text(stream, repeat);
    }
    fprintf(stream, "%s\n    </testcase>\n", repeat ? "</failure>" : "\"/>");
}

bool report_junit(FILE *stream, const Report *report, Error *error) {
    const Run *run = report->run;
    Totals totals = run_totals(run);
    double seconds = 0;
    for (size_t i = 0; i < run->count; i++)
        seconds += run->results[i].seconds;
    fprintf(stream,
            "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n"
            "  <testsuite name=\"wave-conform\" tests=\"%zu\" failures=\"%zu\" errors=\"0\" "
            "skipped=\"%zu\" time=\"%.6f\">\n",
            run->count, totals.of[VERDICT_FAIL], totals.of[VERDICT_SKIP], seconds);
    bool ok = write_cases(stream, report, write_junit_case, error);
    fputs("  </testsuite>\n</testsuites>\n", stream);
    return ok;
}

static const char *const verdict_names[VERDICT_COUNT] = {"passed", "failed", "skipped"};

static void write_json_totals(JsonWriter *writer, Totals totals) {
    for (Verdict verdict = 0; verdict < VERDICT_COUNT; verdict++)
        json_integer(writer, verdict_names[verdict], totals.of[verdict]);
}

static void write_json_case(void *to, const Run *run, size_t index, const char *repeat) {
    JsonWriter *writer = to;
    const CaseResult *result = &run->results[index];
    const Case *test = run->entries[index].test;
    json_open(writer, NULL, '{');
    json_string(writer, "name", test->name);
    json_strings(writer, "sections", test->sections.items, test->sections.count);
    json_string(writer, "result", verdict_names[result->verdict]);
    json_widths(writer, "passed_widths", result->passed_widths);
    if (result->width)
        json_integer(writer, "width", result->width);
    json_string(writer, "message", result->message);
    json_string(writer, "repeat", repeat);
    json_close(writer, '}');
}

bool report_json(FILE *stream, const Report *report, Error *error) {
    JsonWriter writer = {.stream = stream};
    json_open(&writer, NULL, '{');
    json_string(&writer, "format", "wave-conform-report");
    json_integer(&writer, "version", 1);
    json_string(&writer, "target", report->run->target->name);
    write_json_totals(&writer, run_totals(report->run));
    Sections sections = {0};
    bool ok = run_sections(report->run, &sections, error);
    json_open(&writer, "sections", '{');
    for (size_t i = 0; ok && i < sections.count; i++) {
        json_open_line(&writer, sections.items[i].number, '{');
        write_json_totals(&writer, sections.items[i].totals);
        json_close(&writer, '}');
    }
    free(sections.items);
    json_close(&writer, '}');
    json_open(&writer, "cases", '[');
    ok = ok && write_cases(&writer, report, write_json_case, error);
    json_close(&writer, ']');
    json_close(&writer, '}');
    return ok;
}
