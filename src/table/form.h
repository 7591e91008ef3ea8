/* What the user, or the caller, knows about how a table is written. */
#ifndef TASKFARM_TABLE_FORM_H
#define TASKFARM_TABLE_FORM_H

#include <stdbool.h>

typedef struct {
    const char *name;  /* for messages */
    long skip;         /* lines to pass over */
    const char *after; /* then pass over all lines through the first that holds this; or NULL */
    const char *until; /* end before the next line that holds this; or NULL */
    char delimiter;    /* 0: tell from the text */
    char decimal;      /* '.' or ','; 0: tell from the text */
    bool text;         /* cells may be words, and a header is required */
    int lines_before;  /* lines that the caller has removed */
} table_form_t;

#endif
