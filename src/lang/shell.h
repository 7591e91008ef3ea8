/* Follows the quoting of a shell command, to tell what surrounds each template value in it.
 *
 * Values reach the shell in variables, never as text of the command, so a mistake here can garble a
 * value but not run it.
 */
#ifndef TASKFARM_LANG_SHELL_H
#define TASKFARM_LANG_SHELL_H

#include <stdbool.h>
#include <stddef.h>

typedef enum {
    SHELL_BARE,       /* needs "${V}" */
    SHELL_DOUBLE,     /* in double quotes or a here-document: ${V} */
    SHELL_SINGLE,     /* '"${V}"' */
    SHELL_ARITHMETIC, /* ${V}, and only a number */
    SHELL_VERBATIM,   /* in a here-document that expands nothing: the value itself */
} shell_context_t;

/* Zeroed, it stands at the start of a command. */
typedef struct {
    char open[64]; /* the quotes and brackets that are open */
    int depth;
    char delimiter[64]; /* of a here-document that has been announced or begun */
    bool announced, verbatim;
    char previous;
    bool escaping; /* the text so far ends in a backslash that would swallow a quote */
} shell_scanner_t;

/* Reads on through `text`, and returns the context at its end. */
shell_context_t shell_scan(shell_scanner_t *scanner, const char *text);

#endif
