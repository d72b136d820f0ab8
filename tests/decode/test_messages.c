// Carets and suggestions.
#include <string.h>

#include "support/array.h"
#include "support/diagnostic.h"
#include "support/suggest.h"
#include "tests/suite.h"

// In each text, the span is the word "bad".
static const char *const diagnostics[][2] = {
    {"one\nx bad y\nthree", "f:2:3: error: m\n"
                            "    2 | x bad y\n"
                            "      |   ^~~"},
    {"a\r\nb\rbad\r\n", "f:3:1: error: m\n"
                        "    3 | bad\n"
                        "      | ^~~"},
    {"\tx\tbad", "f:1:4: error: m\n"
                 "    1 |         x       bad\n"
                 "      |                 ^~~"},
    {"é波e\xcc\x81 bad", "f:1:6: error: m\n"
                         "    1 | é波e\xcc\x81 bad\n"
                         "      |      ^~~"},
    {"\x1b\xff bad \xe6", "f:1:4: error: m\n"
                          "    1 | ?? bad ?\n"
                          "      |    ^~~"},
};

static Error diagnose_bad(const char *text) {
    Error error;
    diagnose(&error, &(Source){"f", text, strlen(text)}, (Span){strstr(text, "bad"), 3}, "error",
             "m");
    return error;
}

START_TEST(the_caret_stands_under_the_span) {
    Error error = diagnose_bad(diagnostics[_i][0]);
    ck_assert_str_eq(error.message, diagnostics[_i][1]);
}
END_TEST

START_TEST(a_long_line_is_cut_around_the_span) {
    char text[20000] = "";
    memset(text, 'x', sizeof text - 1);
    text[10000] = 'b', text[10001] = 'a', text[10002] = 'd';
    Error error = diagnose_bad(text);
    ck_assert_ptr_nonnull(strstr(error.message, "f:1:10001: error: m\n    1 | ...xxx"));
    const char *line = strchr(error.message, '\n'), *marks = strrchr(error.message, '\n');
    ck_assert_int_eq(strstr(line, "bad") - line, strstr(marks, "^~~") - marks);
    ck_assert_mem_eq(marks - 4, "x...", 4);
}
END_TEST

START_TEST(only_near_names_are_suggested) {
    static const char *const names[] = {"n", NULL, "input", "inputs", "output"};
    static const char *const cases[][2] = {
        {"inptu", "; did you mean 'input'?"},
        {"OUTPUT", "; did you mean 'output'?"},
        {"inputss", "; did you mean 'inputs'?"},
        {"N", "; did you mean 'n'?"},
        {"m", ""},
        {"weights", ""},
        {"", ""},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Suggestion suggestion = suggestion_for(cases[i][0], strlen(cases[i][0]));
        for (size_t j = 0; j < COUNT_OF(names); j++)
            suggestion_consider(&suggestion, names[j]);
        ck_assert_str_eq(suggestion_text(&suggestion), cases[i][1]);
    }
}
END_TEST

int main(void) {
    TCase *cases = tcase_create("messages");
    tcase_add_loop_test(cases, the_caret_stands_under_the_span, 0, COUNT_OF(diagnostics));
    tcase_add_test(cases, a_long_line_is_cut_around_the_span);
    tcase_add_test(cases, only_near_names_are_suggested);
    return run_suite("messages", cases);
}
