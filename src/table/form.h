/* What the user, or the caller, knows about how a table is written. */
#ifndef TASKFARM_TABLE_FORM_H
#define TASKFARM_TABLE_FORM_H

#include <stdbool.h>

#include "data/date.h"

/* Where a column is: `name` is what it means; it is found by `header` text, or else by `position`
 * (from 1; negative from the end). */
typedef struct {
    const char *name, *header;
    int position;
    bool listed; /* the position is only its place in a list */
} column_t;

typedef struct {
    const char *name;           /* for messages */
    const char *encoding;       /* NULL for the usual ones */
    long skip;                  /* lines to pass over */
    const char *after;          /* then pass over all through the first that holds this; or NULL */
    const char *until;          /* end before the next line that holds this; or NULL */
    char delimiter;             /* 0: tell from the text */
    char decimal;               /* '.' or ','; 0: tell from the text */
    const char *const *missing; /* further marks of a gap, NULL-terminated; or NULL */
    time_scale_t time;
    bool text; /* cells may be words, and a header is required */

    int lines_before;          /* lines that the caller has removed */
    const char *after_applied; /* the text that they end with; or NULL */
    const column_t *wanted;    /* whose headers show which line is the header; may be NULL */
    int wanted_count;
    bool keeps_positions; /* brackets stay whole if the wanted positions are numbers without that */
} table_form_t;

#endif
