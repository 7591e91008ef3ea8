#include "lang/template.h"

#include <math.h>
#include <stdlib.h>

#include "data/bounds.h"
#include "data/number.h"
#include "lang/shell.h"
#include "util/text.h"

/* Literal text and the value that follows it; the last part has no value. */
typedef struct {
    const char *text;
    size_t length;
    const expr_t *expr;
    const char *format; /* for printf, or NULL */
    shell_context_t context;
} part_t;

struct template {
    const char *source;
    bool shell;
    part_t *parts;
    int count;
};

static void release(void *object) {
    template_t *t = object;
    free(t->parts);
    free(t);
}

/* The first `mark` that is outside quotes, on this line. */
static const char *find_unquoted(const char *p, const char *end, const char *mark) {
    for (char quote = 0; p < end && *p != '\n'; p++) {
        if (quote)
            quote = (char)(*p == quote ? 0 : quote);
        else if (*p == '"' || *p == '\'')
            quote = *p;
        else if (p[0] == '|' && p[1] == '|')
            p++;
        else if (starts_with(p, mark))
            return p;
    }
    return NULL;
}

static int read_format(part_t *part, char *format, location_t location, arena_t *arena,
                       err_t *err) {
    const char *p = format + (*format == '%');
    size_t flags = strspn(p, "-+ #0"), width = strspn(p + flags, "0123456789");
    p += flags + width;
    size_t precision = *p == '.' ? 1 + strspn(p + 1, "0123456789") : 0;
    p += precision;
    if (*format != '%' || flags > 5 || width > 3 || precision > 3 || !*p ||
        !strchr("fFeEgGdis", *p) || p[1])
        return location_fail(
            location, err,
            "'%s' is not a format; write one such as %%10.5f, %%.3e, %%g, %%4d or %%-8s", format);
    part->format =
        strchr("di", *p) ? arena_own(arena, xprintf("%.*slld", (int)(p - format), format)) : format;
    return 0;
}

static int read_value(part_t *part, const char *from, const char *to, location_t location,
                      arena_t *arena, err_t *err) {
    const char *bar = find_unquoted(from, to, "|");
    part->expr = expr_compile(from, (size_t)((bar ? bar : to) - from), location, arena, err);
    if (!part->expr)
        return -1;
    if (!bar)
        return 0;
    return read_format(part, text_trim(arena_strndup(arena, bar + 1, (size_t)(to - bar - 1))),
                       location_advance(location, from, (size_t)(bar - from)), arena, err);
}

static int compile(template_t *t, size_t length, location_t location, arena_t *arena, err_t *err) {
    shell_scanner_t scanner = {0};
    int parsers = 0;
    for (const char *p = t->source, *end = p + length;;) {
        const char *open = memmem(p, (size_t)(end - p), "{{", 2);
        while (open && open[2] == '{')
            open++; /* the first brace of {{{ x }}} is text */
        t->parts = xgrow(t->parts, (size_t)t->count, sizeof *t->parts);
        part_t *part = &t->parts[t->count++];
        *part = (part_t){.length = (size_t)((open ? open : end) - p)};
        part->text = arena_strndup(arena, p, part->length);
        if (!open)
            return 0;
        location = location_advance(location, p, part->length);
        const char *close = find_unquoted(open + 2, end, "}}");
        if (!close)
            return location_fail(location, err,
                                 "this {{ is not closed on its line; add }}, or write {{ \"{{\" }} "
                                 "for the braces themselves");
        if (read_value(part, open + 2, close, location_advance(location, open, 2), arena, err) < 0)
            return -1;
        if ((parsers += expr_is_parsed(part->expr)) > MAX_EXPRESSIONS ||
            t->count > MAX_PROJECT_NODES)
            return location_fail(location, err,
                                 "the template is past the limit of %d formulas or %d values",
                                 MAX_EXPRESSIONS, MAX_PROJECT_NODES);
        if (t->shell)
            part->context = shell_scan(&scanner, part->text);
        if (t->shell && part->length && part->text[part->length - 1] == '$' &&
            part->context <= SHELL_DOUBLE &&
            (part->length < 2 || !strchr("\\$", part->text[part->length - 2])))
            return location_fail(
                location, err,
                "a value needs no $ before it; remove that, or write \\$ for the sign");
        if (scanner.escaping)
            return location_fail(location, err,
                                 "a backslash cannot escape a value, which is never shell syntax; "
                                 "remove it, or double it");
        p = close + 2;
        location = location_advance(location, open, (size_t)(p - open));
    }
}

template_t *template_compile(const char *text, size_t length, location_t location, bool shell,
                             arena_t *arena, err_t *err) {
    template_t *t = arena_adopt(arena, xcalloc(1, sizeof *t), release);
    t->source = arena_strndup(arena, text, length);
    t->shell = shell;
    return compile(t, length, location, arena, err) < 0 ? NULL : t;
}

/* read_format has checked every format that is used here. */
static int format_value(const part_t *part, value_t value, buf_t *out, err_t *err) {
    const char *name = expr_text(part->expr);
    char conversion = (char)(part->format ? part->format[strlen(part->format) - 1] : 0);
    if (!value.text && !isfinite(value.number))
        return errf(err, "{{ %s }} is not a finite number", name);
    if (!conversion && value.text)
        buf_puts(out, value.text);
    else if (!conversion)
        buf_number(out, value.number);
    else if (conversion == 's')
        buf_printf(out, part->format, value.text ? value.text : number_text(value.number).text);
    else if (value.text)
        return errf(err, "{{ %s }} is the text '%s', which a number's format cannot print; use %%s",
                    name, value.text);
    else if (conversion != 'd')
        buf_printf(out, part->format, value.number);
    else if (value.number == trunc(value.number) && fabs(value.number) < 9e18)
        buf_printf(out, part->format, (long long)value.number);
    else
        return errf(err, "{{ %s }} is %s, but %%d prints whole numbers; use rint() or %%g", name,
                    number_text(value.number).text);
    return 0;
}

void template_quote(const char *text, buf_t *out) {
    if (*text &&
        !text[strspn(text,
                     "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_./+-:,=@%")]) {
        buf_puts(out, text);
        return;
    }
    buf_putc(out, '\'');
    for (; *text; text++)
        buf_add(out, *text == '\'' ? "'\\''" : text, *text == '\'' ? 4 : 1);
    buf_putc(out, '\'');
}

static int add_to_command(const part_t *part, value_t value, const char *text, buf_t *out,
                          strings_t *variables, err_t *err) {
    static const char *const around[][2] = {[SHELL_BARE] = {"\"", "\""},
                                            [SHELL_DOUBLE] = {"", ""},
                                            [SHELL_SINGLE] = {"'\"", "\"'"},
                                            [SHELL_ARITHMETIC] = {"", ""}};
    if (part->context == SHELL_ARITHMETIC && value.text)
        return errf(err, "{{ %s }} is text, which cannot stand inside $(( ))",
                    expr_text(part->expr));
    if (part->context == SHELL_VERBATIM && value.text)
        return errf(err,
                    "{{ %s }} is text, which could end a quoted here-document; leave the delimiter "
                    "unquoted",
                    expr_text(part->expr));
    if (!variables && part->context == SHELL_BARE)
        template_quote(text, out);
    else if (!variables || part->context == SHELL_VERBATIM)
        buf_puts(out, text);
    else {
        buf_printf(out, "%s${TASKFARM_VALUE_%d}%s", around[part->context][0], variables->count,
                   around[part->context][1]);
        strings_push(variables, xprintf("TASKFARM_VALUE_%d=%s", variables->count, text));
    }
    return 0;
}

int template_render(const template_t *t, lookup_fn *lookup, void *context, buf_t *out,
                    strings_t *variables, err_t *err) {
    buf_t text = {0};
    int rc = 0;
    for (int i = 0; rc == 0 && i < t->count; i++) {
        const part_t *part = &t->parts[i];
        value_t value;
        buf_add(out, part->text, part->length);
        if (!part->expr)
            break;
        buf_cut(&text, 0);
        if (expr_eval(part->expr, lookup, context, &value, err) < 0 ||
            format_value(part, value, t->shell ? &text : out, err) < 0)
            rc = -1;
        else if (t->shell)
            rc = add_to_command(part, value, buf_text(&text), out, variables, err);
    }
    buf_free(&text);
    return rc;
}

const char *template_source(const template_t *t) {
    return t->source;
}

int template_expr_count(const template_t *t) {
    return t->count - 1;
}

const expr_t *template_expr(const template_t *t, int index) {
    return t->parts[index].expr;
}

void template_outline(const template_t *t, const char *(*mark)(const expr_t *), buf_t *out) {
    for (int i = 0; i < t->count; i++) {
        buf_add(out, t->parts[i].text, t->parts[i].length);
        if (t->parts[i].expr)
            buf_puts(out, mark(t->parts[i].expr));
    }
}
