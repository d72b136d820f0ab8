#include "conformance/text.h"

#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

// What XML allows, less the controls that a terminal would act on.
static bool is_clean(wchar_t code) {
    if (code < 0xa0)
        return (code >= ' ' && code < 0x7f) || code == '\t' || code == '\n';
    return (code | 1) != 0xffff && code <= 0x10ffff;
}

static size_t clean_prefix(const char *text) {
    static locale_t utf8;
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t previous = uselocale(utf8);
    size_t at = 0;
    for (;;) {
        wchar_t code = 0;
        ssize_t length =
            (ssize_t)mbrtowc(&code, text + at, strnlen(text + at, MB_CUR_MAX), &(mbstate_t){0});
        if (length <= 0 || !is_clean(code))
            break;
        at += length;
    }
    uselocale(previous);
    return at;
}

bool text_is_clean(const char *text) {
    return !text[clean_prefix(text)];
}

void text_clean(char *text) {
    while (*(text += clean_prefix(text)))
        *text = '?';
}

void put_json_string(FILE *stream, const char *text, size_t length) {
    putc('"', stream);
    for (size_t i = 0; i < length; i++) {
        if (text[i] == '"' || text[i] == '\\' || text[i] == '\n')
            fprintf(stream, "\\%c", text[i] == '\n' ? 'n' : text[i]);
        else if ((uint8_t)text[i] < ' ')
            fprintf(stream, "\\u%04x", text[i]);
        else
            putc(text[i], stream);
    }
    putc('"', stream);
}

void put_xml_text(FILE *stream, const char *text) {
    for (; *text; text++) {
        if (strchr("<>&\"\t\n", *text))
            fprintf(stream, "&#%d;", *text);
        else
            putc(*text, stream);
    }
}

void put_shell_word(FILE *stream, const char *word) {
    static const char plain[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-+=/.,:@";
    if (word[0] && !word[strspn(word, plain)]) {
        fputs(word, stream);
        return;
    }
    putc('\'', stream);
    for (; *word; word++) {
        if (*word == '\'')
            fputs("'\\''", stream);
        else
            putc(*word, stream);
    }
    putc('\'', stream);
}
