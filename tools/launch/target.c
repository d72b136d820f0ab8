#include "tools/launch/target.h"

#include <stdlib.h>
#include <string.h>

#include "support/suggest.h"
#include "tools/launch/values.h"

TargetFlags target_flags_default(void) {
    TargetFlags flags = {.options.claims = emulator_info()};
    flags.options.claims.reports_errors = false;
    return flags;
}

bool parse_wave_width(Span text, uint32_t *width, Error *error) {
    uint64_t number;
    if (!parse_unsigned(text, "", 0, MAX_WAVE_WIDTH, &number, error) || !is_wave_width(number))
        return FAIL(error, STATUS_USAGE, "a wave width is 4, 8, 16, 32 or 64, not '%.*s'",
                    SPAN_ARGUMENTS(text));
    *width = number;
    return true;
}

bool parse_query(Span name, bool is_capability, Query *query, Error *error) {
    Suggestion suggestion = suggestion_for(name.start, name.length);
    Query end = is_capability ? QUERY_COUNT : QUERY_FIRST_CAPABILITY;
    for (*query = is_capability ? QUERY_FIRST_CAPABILITY : 0; *query < end; ++*query) {
        if (span_equals(name, query_names[*query]))
            return true;
        suggestion_consider(&suggestion, query_names[*query]);
    }
    return FAIL(error, STATUS_USAGE, "unknown %s '%.*s'%s",
                is_capability ? "capability" : "constant", SPAN_ARGUMENTS(name),
                suggestion_text(&suggestion));
}

static bool parse_widths(const char *text, DeviceInfo *claims, Error *error) {
    Span fields[WAVE_WIDTH_COUNT];
    size_t count = split_fields(span_of(text), ',', fields, COUNT_OF(fields));
    claims->widths = 0;
    for (size_t i = 0; i < count; i++) {
        uint32_t width;
        if (!parse_wave_width(fields[i], &width, error))
            return false;
        claims->widths |= width;
    }
    return true;
}

static bool parse_capabilities(const char *text, DeviceInfo *claims, Error *error) {
    for (Query query = QUERY_FIRST_CAPABILITY; query < QUERY_COUNT; query++)
        claims->queries[query] = 0;
    if (strcmp(text, "none") == 0)
        return true;
    Span fields[QUERY_COUNT];
    size_t count = split_fields(span_of(text), ',', fields, COUNT_OF(fields));
    for (size_t i = 0; i < count; i++) {
        Query query;
        if (!parse_query(fields[i], true, &query, error))
            return false;
        claims->queries[query] = 1;
    }
    return true;
}

static bool parse_constant(const char *text, DeviceInfo *claims, Error *error) {
    Span fields[2];
    Query query;
    if (split_fields(span_of(text), '=', fields, 2) != 2)
        return FAIL(error, STATUS_USAGE, "--constant takes NAME=N, not '%s'", text);
    return parse_query(fields[0], false, &query, error) &&
           (query != QUERY_WAVE_WIDTH ||
            FAIL(error, STATUS_USAGE, "give the widths with --widths")) &&
           parse_unsigned(fields[1], query_names[query], 0, UINT64_MAX, &claims->queries[query],
                          error);
}

bool target_flags_add(TargetFlags *flags, int flag, char *text, Error *error) {
#define TARGET_FLAG_WORD(identifier, name, value) "--" name,
    static const char *const words[] = {TARGET_FLAGS(TARGET_FLAG_WORD)};
    const char *word = words[flag - TARGET_NAME];
    // The command starts with a place for its program.
    if (!ARRAY_PUSH(&flags->words, word) ||
        (flag != TARGET_REPORTS_ERRORS && !ARRAY_PUSH(&flags->words, text)) ||
        (!flags->command.count && !ARRAY_PUSH(&flags->command, NULL)))
        return FAIL_NO_MEMORY(error);
    if (flag >= TARGET_COMMAND)
        flags->command_flag = word;
    else if (flag != TARGET_NAME)
        flags->emulator_flag = word;
    DeviceInfo *claims = &flags->options.claims;
    uint64_t version;
    switch (flag) {
    case TARGET_NAME: flags->name = text; return true;
    case TARGET_THREADS: return parse_threads(text, &flags->options.threads, error);
    case TARGET_VECTORS: return parse_vectors(text, &flags->options.vectors, error);
    case TARGET_COMMAND: flags->command.items[0] = text; return true;
    case TARGET_COMMAND_ARG: return ARRAY_PUSH(&flags->command, text) || FAIL_NO_MEMORY(error);
    case TARGET_WIDTHS: return parse_widths(text, claims, error);
    case TARGET_CAPABILITIES: return parse_capabilities(text, claims, error);
    case TARGET_CONSTANT: return parse_constant(text, claims, error);
    case TARGET_REPORTS_ERRORS: return claims->reports_errors = true;
    default:
        if (!parse_unsigned(span_of(text), word, 1, emulator_info().wbin_version, &version, error))
            return false;
        claims->wbin_version = version;
        return true;
    }
}

bool target_flags_finish(TargetFlags *flags, Error *error) {
    bool has_program = flags->command.count && flags->command.items[0];
    if (!flags->name)
        flags->name = has_program ? command_device.name : emulator_device.name;
    if (flags->command_flag && !has_program)
        return FAIL(error, STATUS_USAGE, "%s needs --command", flags->command_flag);
    if (has_program != (strcmp(flags->name, command_device.name) == 0))
        return FAIL(error, STATUS_USAGE, "--command and --target command go together");
    if (flags->emulator_flag && strcmp(flags->name, emulator_device.name) != 0)
        return FAIL(error, STATUS_USAGE, "%s is for the emulator only", flags->emulator_flag);
    if (!ARRAY_PUSH(&flags->command, NULL))
        return FAIL_NO_MEMORY(error);
    flags->options.command = flags->command.items;
    return device_find(flags->name, error);
}

void target_flags_free(TargetFlags *flags) {
    free(flags->words.items);
    free(flags->command.items);
}
