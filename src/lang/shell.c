/* Each step_ function reads one token at `p`, and returns where the next one starts. */
#include "lang/shell.h"

#include <string.h>

#include "util/text.h"

/* A word begins after any of these. */
#define WORD_BREAKS " \t\n;&|("
#define COMMAND_BREAKS "\n;&|("
#define DELIMITER_ENDS " \t\n;&|<>)"

static shell_construct_t innermost(const shell_scanner_t *scanner) {
    if (scanner->depth == 0)
        return SHELL_IN_NOTHING;
    return scanner->open[scanner->depth - 1];
}

static void enter(shell_scanner_t *scanner, shell_construct_t construct) {
    if (scanner->depth < SHELL_MAX_DEPTH)
        scanner->open[scanner->depth++] = construct;
    else
        scanner->lost = true;
}

static bool is_inside(const shell_scanner_t *scanner, shell_construct_t construct) {
    for (int i = 0; i < scanner->depth; i++)
        if (scanner->open[i] == construct)
            return true;
    return false;
}

static void leave(shell_scanner_t *scanner) {
    if (scanner->unsure_depth == scanner->depth)
        scanner->unsure_depth = 0;
    if (scanner->inner.depth == scanner->depth)
        scanner->inner = (shell_inner_t){0};
    scanner->depth--;
}

/* Reads what follows the << of a here-document. */
static const char *step_delimiter(shell_scanner_t *scanner, const char *p) {
    shell_document_t document = {.indented = *p == '-'};
    p += document.indented;
    p += strspn(p, " \t");

    size_t length = 0;
    char quote = '\0';
    for (; *p && (quote || !strchr(DELIMITER_ENDS, *p)); p++) {
        document.verbatim |= strchr("'\"\\", *p) != NULL;
        if (*p == quote)
            quote = '\0';
        else if (!quote && strchr("'\"", *p))
            quote = *p;
        else if (length + 1 == sizeof document.delimiter)
            scanner->lost = true;
        else if (!quote && *p == '\\' && p[1])
            document.delimiter[length++] = *++p;
        else
            document.delimiter[length++] = *p;
    }

    bool has_room = scanner->document_count < SHELL_MAX_DOCUMENTS;
    if (has_room && !is_inside(scanner, SHELL_IN_DOCUMENT))
        scanner->documents[scanner->document_count++] = document;
    else
        scanner->lost = true;
    return p;
}

/* At the start of a line in a here-document. */
static const char *step_document_line(shell_scanner_t *scanner, const char *line) {
    while (scanner->document_count > 0) {
        const shell_document_t *document = &scanner->documents[0];
        const char *text = document->indented ? line + strspn(line, "\t") : line;
        size_t length = strlen(document->delimiter);
        if (!starts_with(text, document->delimiter) || text[length] != '\n')
            return line;
        line = text + length + 1;
        scanner->document_count--;
        memmove(scanner->documents, document + 1,
                (size_t)scanner->document_count * sizeof *document);
    }
    leave(scanner);
    return line;
}

static bool is_word(const char *p, const char *word) {
    size_t length = strlen(word);
    return starts_with(p, word) && p[length] && strchr(WORD_BREAKS ")`", p[length]);
}

static bool is_one_of(const char *p, const char *const *words) {
    while (*words && !is_word(p, *words))
        words++;
    return *words != NULL;
}

static bool names_shell(const char *p) {
    static const char *const shells[] = {"sh", "bash", "dash", "ksh", "zsh", NULL};
    const char *slash = memrchr(p, '/', strcspn(p, WORD_BREAKS));
    return is_one_of(slash ? slash + 1 : p, shells);
}

/* Looks at the word that starts here, for keywords and for an inner shell. */
static void note_word(shell_scanner_t *scanner, const char *p) {
    static const char *const openers[] = {"if",    "then",  "elif", "else", "do",
                                          "while", "until", "!",    "{",    NULL};
    if (!scanner->in_command && is_word(p, "case"))
        enter(scanner, SHELL_IN_CASE);
    else if (!scanner->in_command && is_word(p, "esac") && innermost(scanner) == SHELL_IN_CASE)
        leave(scanner);
    if (!is_one_of(p, openers))
        scanner->in_command = true;

    if (scanner->inner_follows && strchr("'\"", *p))
        scanner->inner = (shell_inner_t){.depth = scanner->depth + 1};
    bool is_option = *p == '-';
    scanner->inner_follows =
        scanner->after_shell && is_option && p[strcspn(p, WORD_BREAKS) - 1] == 'c';
    scanner->after_shell = names_shell(p) || (scanner->after_shell && is_option);
}

/* Where commands are read: outside quotes, here-documents and arithmetic. */
static const char *step_command(shell_scanner_t *scanner, const char *p) {
    if (starts_with(p, "<<<"))
        return p + strlen("<<<"); /* A here-string is followed by an ordinary word. */
    if (starts_with(p, "<<"))
        return step_delimiter(scanner, p + strlen("<<"));
    if (strchr(COMMAND_BREAKS, *p))
        scanner->in_command = false;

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
        scanner->in_command = innermost(scanner) != SHELL_IN_CASE;
        if (innermost(scanner) == SHELL_IN_BRACKETS)
            leave(scanner);
        break;
    case '#':
        if (!scanner->in_word)
            enter(scanner, SHELL_IN_COMMENT);
        break;
    case '\n':
        if (scanner->document_count == 0 || is_inside(scanner, SHELL_IN_DOCUMENT))
            break;
        enter(scanner, SHELL_IN_DOCUMENT);
        return step_document_line(scanner, p + 1);
    default:
        break;
    }
    return p + 1;
}

static const char *step_in_braces(shell_scanner_t *scanner, const char *p) {
    shell_construct_t around = scanner->depth > 1 ? scanner->open[scanner->depth - 2] : 0;
    bool quoted = around == SHELL_IN_DOUBLE_QUOTES || around == SHELL_IN_DOCUMENT;
    if (*p == '}')
        leave(scanner);
    else if (*p == '"')
        enter(scanner, SHELL_IN_DOUBLE_QUOTES);
    else if (*p == '\'' && !quoted)
        enter(scanner, SHELL_IN_SINGLE_QUOTES);
    return p + 1;
}

/* Backquotes take one level of these escapes away before their command is read. */
static void note_escape(shell_scanner_t *scanner, char escaped) {
    if (!escaped || !strchr("\"`$\\", escaped) || scanner->unsure_depth)
        return;
    for (int depth = 1; depth <= scanner->depth && !scanner->unsure_depth; depth++)
        if (scanner->open[depth - 1] == SHELL_IN_BACKQUOTES)
            scanner->unsure_depth = depth;
}

/* Where expansions happen: anywhere but in single quotes, comments and verbatim documents. */
static const char *step_expanding(shell_scanner_t *scanner, const char *p) {
    if (*p == '\\') {
        scanner->escaping = p[1] == '\0';
        note_escape(scanner, p[1]);
        return scanner->escaping ? p + 1 : p + 2;
    }
    if (starts_with(p, "$((")) {
        enter(scanner, SHELL_IN_ARITHMETIC);
        enter(scanner, SHELL_IN_ARITHMETIC);
        return p + strlen("$((");
    }
    if (starts_with(p, "$(")) {
        enter(scanner, SHELL_IN_BRACKETS);
        scanner->in_command = false;
        return p + strlen("$(");
    }
    if (starts_with(p, "${")) {
        enter(scanner, SHELL_IN_BRACES);
        return p + strlen("${");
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
    case SHELL_IN_BRACES:
        return step_in_braces(scanner, p);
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
        if (*p == '\n')
            return step_document_line(scanner, p + 1);
        if (scanner->documents[0].verbatim)
            return p + 1;
        return step_expanding(scanner, p);
    default:
        return step_expanding(scanner, p);
    }
}

static shell_context_t context_of(const shell_scanner_t *scanner) {
    if (scanner->lost || scanner->unsure_depth)
        return SHELL_UNSURE;
    switch (innermost(scanner)) {
    case SHELL_IN_SINGLE_QUOTES:
        return SHELL_SINGLE;
    case SHELL_IN_DOUBLE_QUOTES:
        return SHELL_DOUBLE;
    case SHELL_IN_DOCUMENT:
        return scanner->documents[0].verbatim ? SHELL_VERBATIM : SHELL_DOUBLE;
    case SHELL_IN_ARITHMETIC:
        return SHELL_ARITHMETIC;
    default:
        return SHELL_BARE;
    }
}

static bool reads_commands(const shell_scanner_t *scanner) {
    shell_construct_t inside = innermost(scanner);
    return inside == SHELL_IN_NOTHING || inside == SHELL_IN_BRACKETS || inside == SHELL_IN_CASE ||
           inside == SHELL_IN_BACKQUOTES;
}

/* Follows the quotes and commands of an inner shell, by the last character of a token. */
static void follow_inner(shell_inner_t *inner, char c) {
    if (c == inner->quote) {
        inner->quote = '\0';
    } else if (!inner->quote && strchr("'\"", c)) {
        inner->quote = c;
        inner->in_command = true;
    } else if (!inner->quote && !strchr(" \t", c)) {
        inner->in_command = !strchr(COMMAND_BREAKS, c);
    }
}

shell_context_t shell_scan(shell_scanner_t *scanner, const char *text) {
    scanner->escaping = false;
    while (*text) {
        if (!scanner->in_word && reads_commands(scanner) && !strchr(WORD_BREAKS ")#", *text))
            note_word(scanner, text);
        bool in_inner = scanner->inner.depth && scanner->inner.depth == scanner->depth;
        const char *next = step(scanner, text);
        if (next > text)
            scanner->in_word = !strchr(WORD_BREAKS, next[-1]);
        if (in_inner && scanner->inner.depth)
            follow_inner(&scanner->inner, next[-1]);
        text = next;
    }
    /* The value that follows is part of a word. */
    scanner->in_word = true;
    scanner->in_command = true;
    scanner->inner_follows = false;
    return context_of(scanner);
}

shell_again_t shell_reads_again(const shell_scanner_t *scanner) {
    const shell_inner_t *inner = &scanner->inner;
    if (!inner->depth || inner->depth != scanner->depth || !inner->in_command)
        return SHELL_READ_ONCE;
    if (!inner->quote)
        return SHELL_AGAIN_BARE;
    return inner->quote == '"' ? SHELL_AGAIN_DOUBLE : SHELL_AGAIN_SINGLE;
}
