/* Follows the quoting of a shell command, to tell what surrounds each template value in it.
 *
 * Values reach the shell in variables, and as text of the command only if they have no character
 * that is special to it. So a mistake here can garble a value but not run it.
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
    SHELL_UNSURE,     /* the scanner has lost track: the value itself, if it is plain */
} shell_context_t;

/* What the scanner can be inside of. */
typedef enum {
    SHELL_IN_NOTHING,
    SHELL_IN_SINGLE_QUOTES,
    SHELL_IN_DOUBLE_QUOTES,
    SHELL_IN_BACKQUOTES,
    SHELL_IN_BRACKETS,   /* a subshell, or $( ) */
    SHELL_IN_BRACES,     /* ${ } */
    SHELL_IN_CASE,       /* where a ) ends a pattern */
    SHELL_IN_ARITHMETIC, /* once for each open bracket, so $(( counts twice */
    SHELL_IN_DOCUMENT,   /* the body of a here-document */
    SHELL_IN_COMMENT,
} shell_construct_t;

/* All are far beyond real commands. Past them the scanner is unsure. */
enum { SHELL_MAX_DEPTH = 64, SHELL_DELIMITER_BYTES = 64, SHELL_MAX_DOCUMENTS = 8 };

typedef struct {
    char delimiter[SHELL_DELIMITER_BYTES];
    bool verbatim; /* the delimiter was quoted, so the document expands nothing */
    bool indented; /* it began with <<- */
} shell_document_t;

/* The quoted command of an inner shell, as in sh -c '...'. */
typedef struct {
    int depth;       /* of its quotes; 0 outside of one */
    char quote;      /* that is open within it, or NUL */
    bool in_command; /* a program has been named */
} shell_inner_t;

/* Zeroed, it stands at the start of a command. */
typedef struct {
    shell_construct_t open[SHELL_MAX_DEPTH]; /* the outermost first */
    int depth;
    shell_document_t documents[SHELL_MAX_DOCUMENTS]; /* announced and not yet ended, in order */
    int document_count;
    shell_inner_t inner;
    bool inner_follows; /* the last word was the -c of a shell */
    bool after_shell;   /* this command runs a shell */
    bool in_word;       /* a # here would not start a comment */
    bool in_command;    /* a word here would not be a keyword */
    bool escaping;      /* the text so far ends in a backslash that would swallow a quote */
    int unsure_depth;   /* of backquotes with escapes in them; or 0 */
    bool lost;
} shell_scanner_t;

/* Reads on through `text`, and returns the context of a value that follows it. */
shell_context_t shell_scan(shell_scanner_t *scanner, const char *text);

/* How an inner shell will read that value once more. */
typedef enum {
    SHELL_READ_ONCE, /* or else as a command, which is then what the user wants */
    SHELL_AGAIN_BARE,
    SHELL_AGAIN_DOUBLE,
    SHELL_AGAIN_SINGLE,
} shell_again_t;
shell_again_t shell_reads_again(const shell_scanner_t *scanner);

#endif
