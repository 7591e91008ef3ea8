/* Each step_ function reads one token at `p`, and returns where the next one starts. */
#include "lang/shell.h"

#include <string.h>

#include "util/text.h"

/* A word begins after any of these. */
#define WORD_BREAKS " \t\n;&|("
#define DELIMITER_ENDS " \t\n;&|<>)"

static shell_construct_t innermost(const shell_scanner_t *scanner) {
    if (scanner->depth == 0)
        return SHELL_IN_NOTHING;
    return scanner->open[scanner->depth - 1];
}

static void enter(shell_scanner_t *scanner, shell_construct_t construct) {
    if (scanner->depth < SHELL_MAX_DEPTH)
        scanner->open[scanner->depth++] = construct;
}

static void leave(shell_scanner_t *scanner) {
    scanner->depth--;
}

/* Reads what follows the << of a here-document. */
static const char *step_delimiter(shell_scanner_t *scanner, const char *p) {
    if (*p == '-')
        p++;
    p += strspn(p, " \t");

    scanner->announced = true;
    scanner->verbatim = false;
    size_t length = 0;
    for (; *p && !strchr(DELIMITER_ENDS, *p); p++) {
        if (strchr("'\"\\", *p))
            scanner->verbatim = true;
        else if (length + 1 < sizeof scanner->delimiter)
            scanner->delimiter[length++] = *p;
    }
    scanner->delimiter[length] = '\0';
    return p;
}

static bool ends_document(const shell_scanner_t *scanner, const char *line) {
    line += strspn(line, "\t");
    return starts_with(line, scanner->delimiter) && line[strlen(scanner->delimiter)] == '\n';
}

/* Where commands are read: outside quotes, here-documents and arithmetic. */
static const char *step_command(shell_scanner_t *scanner, const char *p) {
    if (starts_with(p, "<<<"))
        return p + strlen("<<<"); /* A here-string is followed by an ordinary word. */
    if (starts_with(p, "<<"))
        return step_delimiter(scanner, p + strlen("<<"));

    switch (*p) {
    case '\'':
        enter(scanner, SHELL_IN_SINGLE_QUOTES);
        break;
    case '"':
        enter(scanner, SHELL_IN_DOUBLE_QUOTES);
        break;
    case '(':
        enter(scanner, SHELL_IN_BRACKETS);
        break;
    case ')':
        if (innermost(scanner) == SHELL_IN_BRACKETS)
            leave(scanner);
        break;
    case '#':
        if (!scanner->in_word)
            enter(scanner, SHELL_IN_COMMENT);
        break;
    case '\n':
        if (scanner->announced && !ends_document(scanner, p + 1))
            enter(scanner, SHELL_IN_DOCUMENT);
        scanner->announced = false;
        break;
    default:
        break;
    }
    return p + 1;
}

/* Where expansions happen: anywhere but in single quotes, comments and verbatim documents. */
static const char *step_expanding(shell_scanner_t *scanner, const char *p) {
    if (*p == '\\') {
        scanner->escaping = p[1] == '\0';
        return scanner->escaping ? p + 1 : p + 2;
    }
    if (starts_with(p, "$((")) {
        enter(scanner, SHELL_IN_ARITHMETIC);
        enter(scanner, SHELL_IN_ARITHMETIC);
        return p + strlen("$((");
    }
    if (starts_with(p, "$(")) {
        enter(scanner, SHELL_IN_BRACKETS);
        return p + strlen("$(");
    }

    shell_construct_t inside = innermost(scanner);
    if (*p == '`') {
        if (inside == SHELL_IN_BACKQUOTES)
            leave(scanner);
        else
            enter(scanner, SHELL_IN_BACKQUOTES);
        return p + 1;
    }

    switch (inside) {
    case SHELL_IN_DOUBLE_QUOTES:
        if (*p == '"')
            leave(scanner);
        return p + 1;
    case SHELL_IN_ARITHMETIC:
        if (*p == '(')
            enter(scanner, SHELL_IN_ARITHMETIC);
        else if (*p == ')')
            leave(scanner);
        return p + 1;
    case SHELL_IN_DOCUMENT:
        return p + 1;
    default:
        return step_command(scanner, p);
    }
}

static const char *step(shell_scanner_t *scanner, const char *p) {
    switch (innermost(scanner)) {
    case SHELL_IN_SINGLE_QUOTES:
        if (*p == '\'')
            leave(scanner);
        return p + 1;
    case SHELL_IN_COMMENT:
        if (*p != '\n')
            return p + 1;
        leave(scanner);
        return p; /* The newline is read again, since a here-document may begin after it. */
    case SHELL_IN_DOCUMENT:
        if (*p == '\n' && ends_document(scanner, p + 1)) {
            leave(scanner);
            return p + 1;
        }
        if (scanner->verbatim)
            return p + 1;
        return step_expanding(scanner, p);
    default:
        return step_expanding(scanner, p);
    }
}

static shell_context_t context_of(const shell_scanner_t *scanner) {
    switch (innermost(scanner)) {
    case SHELL_IN_SINGLE_QUOTES:
        return SHELL_SINGLE;
    case SHELL_IN_DOUBLE_QUOTES:
        return SHELL_DOUBLE;
    case SHELL_IN_DOCUMENT:
        return scanner->verbatim ? SHELL_VERBATIM : SHELL_DOUBLE;
    case SHELL_IN_ARITHMETIC:
        return SHELL_ARITHMETIC;
    default:
        return SHELL_BARE;
    }
}

shell_context_t shell_scan(shell_scanner_t *scanner, const char *text) {
    scanner->escaping = false;
    while (*text) {
        const char *next = step(scanner, text);
        if (next > text)
            scanner->in_word = !strchr(WORD_BREAKS, next[-1]);
        text = next;
    }
    scanner->in_word = true; /* The value that follows is part of a word. */
    return context_of(scanner);
}
