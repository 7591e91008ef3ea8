#include "util/decode.h"

#include <errno.h>
#include <iconv.h>
#include <stdint.h>
#include <stdlib.h>

#include "util/text.h"

#define BYTE_ORDER_MARK "\xef\xbb\xbf"

/* No byte of UTF-8, so it can stand for a bad one until the lines are counted. */
static const char BAD_BYTE = '\xff';

enum { CHUNK_BYTES = 1 << 16 };

bool decode_is_known(const char *encoding) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1)
        return false;
    iconv_close(converter);
    return true;
}

const char *decode_usual_encoding(const char *data, size_t size) {
    if (size < 4)
        return utf8_is_valid(data, size) ? "UTF-8" : "WINDOWS-1252";
    if (memcmp(data, "\xff\xfe", 2) == 0 || (data[0] && !data[1] && data[2] && !data[3]))
        return "UTF-16LE";
    if (memcmp(data, "\xfe\xff", 2) == 0 || (!data[0] && data[1] && !data[2] && data[3]))
        return "UTF-16BE";
    bool is_marked = memcmp(data, BYTE_ORDER_MARK, strlen(BYTE_ORDER_MARK)) == 0;
    return is_marked || utf8_is_valid(data, size) ? "UTF-8" : "WINDOWS-1252";
}

static void convert(const char *data, size_t size, const char *encoding, buf_t *out) {
    iconv_t converter = iconv_open("UTF-8", encoding);
    if ((intptr_t)converter == -1) {
        buf_putc(out, BAD_BYTE);
        return;
    }
    size_t unit = starts_with(encoding, "UTF-16") ? 2 : 1;
    char *in = (char *)data;
    while (size > 0) {
        char chunk[CHUNK_BYTES];
        char *to = chunk;
        size_t room = sizeof chunk;
        bool stuck = iconv(converter, &in, &size, &to, &room) == (size_t)-1 && errno != E2BIG;
        buf_add(out, chunk, sizeof chunk - room);
        if (stuck) {
            size_t skipped = size < unit ? size : unit;
            buf_putc(out, BAD_BYTE);
            in += skipped;
            size -= skipped;
        }
    }
    iconv_close(converter);
}

static void note_flaw(decoded_t *d, flaw_t flaw) {
    if (d->flaw_count > 0 && d->flaws[d->flaw_count - 1].line == flaw.line)
        return;
    d->flaws = xgrow(d->flaws, d->flaw_count, sizeof flaw);
    d->flaws[d->flaw_count++] = flaw;
}

/* In place, since nothing grows. */
static void tidy(decoded_t *d) {
    char *text = d->text.data;
    size_t from = starts_with(text, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    size_t to = 0;
    int line = 1;
    bool in_comment = false;
    for (; from < d->text.len; from++) {
        char c = text[from];
        if (c == '\r' && text[from + 1] == '\n')
            continue;
        if (c == '\r' || c == '\n') {
            c = '\n';
            line++;
            in_comment = false;
        } else if (c == '#' && (to == 0 || strchr(" \t\n", text[to - 1]))) {
            in_comment = true;
        } else if (c == '\0' || c == BAD_BYTE) {
            if (!in_comment)
                note_flaw(d, (flaw_t){.line = line, .nul = c == '\0'});
            c = c == '\0' ? ' ' : '?';
        }
        text[to++] = c;
    }
    buf_cut(&d->text, to);
}

decoded_t decode(const char *data, size_t size, const char *encoding) {
    decoded_t d = {.encoding = encoding ? encoding : decode_usual_encoding(data, size)};
    buf_add(&d.text, "", 0); /* so that even an empty text has `data` */
    convert(data, size, d.encoding, &d.text);
    tidy(&d);
    return d;
}

void decoded_clear(decoded_t *d) {
    buf_free(&d->text);
    free(d->flaws);
    *d = (decoded_t){0};
}

int decoded_check(const decoded_t *d, const char *name, int lines_before, int first, int last,
                  err_t *err) {
    for (size_t i = 0; i < d->flaw_count; i++) {
        int line = lines_before + d->flaws[i].line;
        if (line < first || line > last)
            continue;
        if (d->flaws[i].nul)
            return errf(
                err,
                "%s:%d: this line holds a NUL byte, so it is damaged or is not %s; mend it, "
                "save the file as UTF-8, or for a table set 'encoding'",
                name, line, d->encoding);
        return errf(
            err,
            "%s:%d: this line holds a byte that is not %s; save the file as UTF-8, or for a "
            "table set 'encoding'",
            name, line, d->encoding);
    }
    return 0;
}
