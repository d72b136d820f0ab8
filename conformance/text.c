#include "conformance/text.h"

#include <stdint.h>
#include <string.h>

// The bytes of the character at `text`, or 0 if it is not clean.
static size_t clean_length(const char *text) {
    static const uint32_t least[] = {[2] = 0xa0, [3] = 0x800, [4] = 0x10000};
    uint8_t first = *text;
    if (first < 0x80)
        return (first >= ' ' && first != 0x7f) || first == '\t' || first == '\n';
    if (first < 0xc0 || first >= 0xf8)
        return 0;
    size_t length = first < 0xe0 ? 2 : first < 0xf0 ? 3 : 4;
    uint32_t code = first & (0x7fU >> length);
    for (size_t i = 1; i < length; i++) {
        if ((text[i] & 0xc0) != 0x80)
            return 0;
        code = code << 6 | (text[i] & 0x3f);
    }
    bool is_character =
        (code < 0xd800 || code > 0xdfff) && (code | 1) != 0xffff && code <= 0x10ffff;
    return code >= least[length] && is_character ? length : 0;
}

static size_t clean_prefix(const char *text) {
    size_t at = 0;
    for (size_t length; (length = clean_length(text + at));)
        at += length;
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
