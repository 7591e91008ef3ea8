#include "util/text.h"

#include <ctype.h>
#include <iconv.h>
#include <stdint.h>
#include <stdio.h>

size_t utf8_length(const char *text, size_t available) {
    const unsigned char *p = (const unsigned char *)text;
    if (p[0] < 0x80)
        return 1;
    size_t n = p[0] < 0xc2 ? 0 : p[0] < 0xe0 ? 2 : p[0] < 0xf0 ? 3 : p[0] < 0xf5 ? 4 : 0;
    if (n == 0 || n > available)
        return 0;
    for (size_t i = 1; i < n; i++)
        if ((p[i] & 0xc0) != 0x80)
            return 0;
    bool overlong = (p[0] == 0xe0 && p[1] < 0xa0) || (p[0] == 0xf0 && p[1] < 0x90);
    bool no_character = (p[0] == 0xed && p[1] > 0x9f) || (p[0] == 0xf4 && p[1] > 0x8f);
    return overlong || no_character ? 0 : n;
}

/* What cannot be converted becomes '?'. */
static void convert(const char *encoding, const char *data, size_t size, buf_t *out) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        buf_putc(out, '?');
        return;
    }
    char *in = (char *)data, chunk[4096];
    while (size) {
        char *to = chunk;
        size_t room = sizeof chunk, unit = encoding[0] == 'U' && size > 1 ? 2 : 1;
        iconv(converter, &in, &size, &to, &room);
        buf_add(out, chunk, sizeof chunk - room);
        if (size && room == sizeof chunk) {
            buf_putc(out, '?');
            in += unit;
            size -= unit;
        }
    }
    iconv_close(converter);
}

static const char *wide_encoding(const unsigned char *p, size_t size) {
    if (size < 4)
        return NULL;
    if ((p[0] == 0xff && p[1] == 0xfe) || (p[0] && !p[1] && p[2] && !p[3]))
        return "UTF-16LE";
    if ((p[0] == 0xfe && p[1] == 0xff) || (!p[0] && p[1] && !p[2] && p[3]))
        return "UTF-16BE";
    return NULL;
}

void text_decode(const char *data, size_t size, buf_t *out) {
    buf_t narrow = {0};
    const char *wide = wide_encoding((const unsigned char *)data, size);
    if (wide) {
        convert(wide, data, size, &narrow);
        data = buf_text(&narrow);
        size = narrow.len;
    }
    size_t from = size >= 3 && memcmp(data, "\xef\xbb\xbf", 3) == 0 ? 3 : 0, at = from;
    while (at < size) {
        size_t n = utf8_length(data + at, size - at);
        if (n && data[at] && data[at] != '\r') {
            at += n;
            continue;
        }
        buf_add(out, data + from, at - from);
        if (n == 0)
            convert("WINDOWS-1252", data + at, 1, out);
        else if (!data[at])
            buf_putc(out, ' ');
        else if (at + 1 == size || data[at + 1] != '\n')
            buf_putc(out, '\n');
        from = ++at;
    }
    buf_add(out, data + from, at - from);
    buf_free(&narrow);
}

void text_printable(const char *text, buf_t *out) {
    for (size_t left = strlen(text); left;) {
        const unsigned char *p = (const unsigned char *)text;
        size_t n = utf8_length(text, left);
        bool control = (p[0] < ' ' && p[0] != '\n' && p[0] != '\t') || p[0] == 0x7f ||
                       (n == 2 && p[0] == 0xc2 && p[1] < 0xa0);
        if (n == 0 || control)
            buf_putc(out, '?');
        else
            buf_add(out, text, n);
        n += n == 0;
        text += n;
        left -= n;
    }
}

char *text_trim(char *text) {
    for (;;) {
        if (isspace((unsigned char)*text))
            text++;
        else if (text[0] == '\xc2' && text[1] == '\xa0')
            text += 2; /* no-break space */
        else
            break;
    }
    for (size_t n = strlen(text);; text[n] = '\0') {
        if (n && isspace((unsigned char)text[n - 1]))
            n--;
        else if (n > 1 && text[n - 2] == '\xc2' && text[n - 1] == '\xa0')
            n -= 2;
        else
            return text;
    }
}

bool text_is_name(const char *text) {
    if (!*text || isdigit((unsigned char)*text))
        return false;
    while (isalnum((unsigned char)*text) || *text == '_')
        text++;
    return !*text;
}

int text_index(const char *word, const char *const *list) {
    for (int i = 0; list && list[i]; i++)
        if (streq(word, list[i]))
            return i;
    return -1;
}

static size_t smaller(size_t a, size_t b) {
    return a < b ? a : b;
}

/* Edits between two words; case is free, and swapping two neighbours is one edit. */
static size_t distance(const char *a, const char *b) {
    enum { LONGEST = 48 };
    size_t n = strlen(a), m = strlen(b), d[LONGEST][LONGEST] = {{0}};
    if (n >= LONGEST || m >= LONGEST)
        return LONGEST;
    for (size_t i = 0; i <= n; i++)
        for (size_t j = 0; j <= m; j++) {
            d[i][j] = i + j;
            if (i == 0 || j == 0)
                continue;
            size_t change = tolower((unsigned char)a[i - 1]) != tolower((unsigned char)b[j - 1]);
            d[i][j] = smaller(d[i - 1][j - 1] + change, smaller(d[i - 1][j], d[i][j - 1]) + 1);
            if (i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1])
                d[i][j] = smaller(d[i][j], d[i - 2][j - 2] + 1);
        }
    return d[n][m];
}

hint_t text_hint(const char *word, const char *const *list) {
    const char *nearest = NULL;
    size_t best = 1 + (strlen(word) + 1) / 3;
    buf_t all = {0};
    for (int i = 0; list && list[i]; i++) {
        size_t d = distance(word, list[i]);
        if (d < best) {
            best = d;
            nearest = list[i];
        }
        buf_printf(&all, "%s%s", i ? ", " : "", list[i]);
    }
    hint_t hint;
    if (nearest)
        snprintf(hint.text, sizeof hint.text, "did you mean '%s'?", nearest);
    else if (all.len)
        snprintf(hint.text, sizeof hint.text, "use one of: %s", all.data);
    else
        snprintf(hint.text, sizeof hint.text, "there are none to choose from");
    buf_free(&all);
    return hint;
}
