/* Follows the quoting of a shell command, to tell what surrounds each template value in it.
 *
 * Values reach the shell in variables, never as text of the command, so a mistake here can garble a
 * value but not run it.
 */
#ifndef TASKFARM_LANG_SHELL_H
#define TASKFARM_LANG_SHELL_H

#include <stdbool.h>
#include <stddef.h>

/* Where a value stands, and how the variable V that holds it must be written there. */
typedef enum {
    SHELL_BARE,       /* outside quotes: "${V}" */
    SHELL_DOUBLE,     /* in double quotes or a here-document: ${V} */
    SHELL_SINGLE,     /* in single quotes: '"${V}"' */
    SHELL_ARITHMETIC, /* in $(( )): ${V}, and only a number */
    SHELL_VERBATIM,   /* in a here-document that expands nothing: the number itself */
} shell_context_t;

/* What the scanner can be inside of. */
typedef enum {
    SHELL_IN_NOTHING,
    SHELL_IN_SINGLE_QUOTES,
    SHELL_IN_DOUBLE_QUOTES,
    SHELL_IN_BACKQUOTES,
    SHELL_IN_BRACKETS,   /* a subshell, or $( ) */
    SHELL_IN_ARITHMETIC, /* once for each open bracket, so $(( counts twice */
    SHELL_IN_DOCUMENT,   /* the body of a here-document */
    SHELL_IN_COMMENT,
} shell_construct_t;

/* Both are far beyond real commands. What exceeds them is not followed. */
enum { SHELL_MAX_DEPTH = 64, SHELL_DELIMITER_BYTES = 64 };

/* Zeroed, it stands at the start of a command. */
typedef struct {
    shell_construct_t open[SHELL_MAX_DEPTH]; /* the outermost first */
    int depth;
    char delimiter[SHELL_DELIMITER_BYTES]; /* of the latest here-document */
    bool announced;                        /* that document begins on the next line */
    bool verbatim;                         /* its delimiter was quoted, so it expands nothing */
    bool in_word;                          /* a # here would not start a comment */
    bool escaping; /* the text so far ends in a backslash that would swallow a quote */
} shell_scanner_t;

/* Reads on through `text`, and returns the context of a value that follows it. */
shell_context_t shell_scan(shell_scanner_t *scanner, const char *text);

#endif
