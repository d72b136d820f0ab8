// Putting text from cases and targets into reports, whatever it holds.
#ifndef CONFORMANCE_TEXT_H
#define CONFORMANCE_TEXT_H

#include <stdbool.h>
#include <stdio.h>

// Clean text is UTF-8 that JSON, XML and terminals all take: it has no control character but tab
// and line feed. text_clean puts '?' for each other byte.
bool text_is_clean(const char *text);
void text_clean(char *text);

void put_json_string(FILE *stream, const char *text, size_t length);
// For an attribute or an element's contents. The text must be clean.
void put_xml_text(FILE *stream, const char *text);
// One word for a POSIX shell.
void put_shell_word(FILE *stream, const char *word);

#endif
