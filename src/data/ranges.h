/* Sets of models as people write them: 3,7,10-12. */
#ifndef TASKFARM_DATA_RANGES_H
#define TASKFARM_DATA_RANGES_H

#include <stdbool.h>

typedef struct {
    long first, last;
} range_t;

/* Reads the range that `*text` starts with, and moves on to the next. Returns false at the end, or
 * at something else, which `*text` then points to. */
bool ranges_next(const char **text, range_t *range);
bool ranges_are_valid(const char *text);
/* The context is the text, or NULL. */
bool ranges_have(const void *text, long number);

#endif
