/* When a global search, which starts again with twice the population after each run, has run
 * enough: once a run ends where the best earlier one did, or four end equally well in different
 * places. */
#ifndef TASKFARM_SEARCH_RESTARTS_H
#define TASKFARM_SEARCH_RESTARTS_H

#include <stdbool.h>

/* Start with `best` infinite and room for a point. */
typedef struct {
    int count, agreeing;
    double best, *point;
} restarts_t;

/* Points in the unit cube that are this near on each axis are the same place. */
#define SAME_PLACE 1e-3

/* Takes the best of a run that has ended. Returns whether another is worth it. */
bool restarts_continue(restarts_t *restarts, int n, const double *point, double objective);

#endif
