#include "support/suggest.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>

// A hint is not worth a long wait, however many names there are.
enum { MAX_CANDIDATES = 10000 };

static bool same_letter(char a, char b) {
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

// Insertions, deletions, changes and swaps of neighbours; letter case is free.
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length) {
    unsigned char cost[MAX_SUGGESTED_LENGTH + 1][MAX_SUGGESTED_LENGTH + 1];
    for (size_t i = 0; i <= a_length; i++) {
        for (size_t j = 0; j <= b_length; j++) {
            size_t best = i + j;
            if (i > 0 && j > 0)
                best = smaller(smaller(cost[i - 1][j], cost[i][j - 1]) + 1,
                               cost[i - 1][j - 1] + !same_letter(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same_letter(a[i - 1], b[j - 2]) &&
                same_letter(a[i - 2], b[j - 1]))
                best = smaller(best, cost[i - 2][j - 2] + 1);
            cost[i][j] = best;
        }
    }
    return cost[a_length][b_length];
}

Suggestion suggestion_for(const char *typed, size_t length) {
    return (Suggestion){
        .typed = typed, .length = length, .prefix = "", .distance = (length + 2) / 3 + 1};
}

void suggestion_consider_span(Suggestion *suggestion, const char *name, size_t length) {
    if (length > MAX_SUGGESTED_LENGTH || suggestion->length > MAX_SUGGESTED_LENGTH ||
        suggestion->considered++ >= MAX_CANDIDATES)
        return;
    if (length + suggestion->length - 2 * smaller(length, suggestion->length) >=
        suggestion->distance)
        return;
    size_t distance = edit_distance(suggestion->typed, suggestion->length, name, length);
    // A name that has to be replaced whole is not a near miss.
    if (distance >= suggestion->distance || (distance >= length && distance >= suggestion->length))
        return;
    suggestion->distance = distance;
    snprintf(suggestion->text, sizeof suggestion->text, "; did you mean '%s%.*s'?",
             suggestion->prefix, (int)length, name);
}

void suggestion_consider(Suggestion *suggestion, const char *name) {
    if (name)
        suggestion_consider_span(suggestion, name, strlen(name));
}
