// "Did you mean": the known name that is nearest to a mistyped one.
//
//     Suggestion suggestion = suggestion_for(typed, strlen(typed));
//     for (...) suggestion_consider(&suggestion, name);
//     FAIL(error, ..., "no kernel '%s'%s", typed, suggestion_text(&suggestion));
#ifndef SUPPORT_SUGGEST_H
#define SUPPORT_SUGGEST_H

#include <stddef.h>

enum { MAX_SUGGESTED_LENGTH = 63 };

typedef struct {
    const char *typed;
    size_t length;
    const char *prefix; // of the suggested name; it does not count as a likeness
    size_t distance;    // that a candidate has to beat
    size_t considered;
    char text[MAX_SUGGESTED_LENGTH + sizeof "; did you mean '--'?"];
} Suggestion;

Suggestion suggestion_for(const char *typed, size_t length);
void suggestion_consider_span(Suggestion *suggestion, const char *name, size_t length);
// `name` may be NULL.
void suggestion_consider(Suggestion *suggestion, const char *name);

// "; did you mean 'name'?", or "" when no name was close.
static inline const char *suggestion_text(const Suggestion *suggestion) {
    return suggestion->text;
}

#endif
