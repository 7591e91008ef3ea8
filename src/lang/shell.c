#include "lang/shell.h"

#include <string.h>

/* Besides quotes and '(': A is $(( )), H a here-document, # a comment. */
static char top(const shell_scanner_t *s) {
    return (char)(s->depth ? s->open[s->depth - 1] : 0);
}

static void push(shell_scanner_t *s, char c) {
    if (s->depth < (int)sizeof s->open)
        s->open[s->depth++] = c;
}

static const char *announce_document(shell_scanner_t *s, const char *p) {
    size_t n = 0;
    p += *p == '-';
    p += strspn(p, " \t");
    s->announced = true;
    s->verbatim = false;
    for (; *p && !strchr(" \t\n;&|<>)", *p); p++)
        if (strchr("'\"\\", *p))
            s->verbatim = true;
        else if (n + 1 < sizeof s->delimiter)
            s->delimiter[n++] = *p;
    s->delimiter[n] = '\0';
    return p;
}

static bool ends_document(const shell_scanner_t *s, const char *line) {
    size_t n = strlen(s->delimiter);
    line += strspn(line, "\t");
    return strncmp(line, s->delimiter, n) == 0 && line[n] == '\n';
}

static const char *step_unquoted(shell_scanner_t *s, const char *p) {
    if (*p == '\'' || *p == '"' || *p == '(')
        push(s, *p);
    else if (*p == ')' && top(s) == '(')
        s->depth--;
    else if (*p == '#' && strchr(" \t\n;&|(", s->previous))
        push(s, '#');
    else if (strncmp(p, "<<<", 3) == 0)
        return p + 3;
    else if (strncmp(p, "<<", 2) == 0)
        return announce_document(s, p + 2);
    else if (*p == '\n' && s->announced) {
        s->announced = false;
        if (!ends_document(s, p + 1))
            push(s, 'H');
    }
    return p + 1;
}

/* Where expansions happen: anywhere but in single quotes, comments and verbatim documents. */
static const char *step_expanding(shell_scanner_t *s, const char *p) {
    char in = top(s);
    if (*p == '\\') {
        s->escaping = !p[1];
        return p + 1 + !s->escaping;
    }
    if (strncmp(p, "$((", 3) == 0) {
        push(s, 'A');
        push(s, 'A');
        return p + 3;
    }
    if (strncmp(p, "$(", 2) == 0) {
        push(s, '(');
        return p + 2;
    }
    if ((*p == '`' || *p == '"') ? in == *p : *p == ')' && in == 'A')
        s->depth--;
    else if (*p == '`')
        push(s, '`');
    else if (*p == '(' && in == 'A')
        push(s, 'A');
    else if (in != '"' && in != 'H' && in != 'A')
        return step_unquoted(s, p);
    return p + 1;
}

shell_context_t shell_scan(shell_scanner_t *s, const char *p) {
    s->escaping = false;
    while (*p) {
        const char *from = p;
        char in = top(s);
        if ((in == '\'' && *p == '\'') || (in == 'H' && *p == '\n' && ends_document(s, p + 1))) {
            s->depth--;
            p++;
        } else if (in == '#' && *p == '\n')
            s->depth--;
        else if (in == '\'' || in == '#' || (in == 'H' && s->verbatim))
            p++;
        else
            p = step_expanding(s, p);
        if (p > from)
            s->previous = p[-1];
    }
    s->previous = 'x'; /* a value follows */
    switch (top(s)) {
    case '\'':
        return SHELL_SINGLE;
    case '"':
        return SHELL_DOUBLE;
    case 'H':
        return s->verbatim ? SHELL_VERBATIM : SHELL_DOUBLE;
    case 'A':
        return SHELL_ARITHMETIC;
    default:
        return SHELL_BARE;
    }
}
