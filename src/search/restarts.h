/* When a global search, which starts again with twice the population after each run, has run
 * enough: once a run ends where the best earlier one did, or several end equally well in different
 * places. */
#ifndef TASKFARM_SEARCH_RESTARTS_H
#define TASKFARM_SEARCH_RESTARTS_H

#include <stdbool.h>

#include "util/mem.h"

/* Points in the unit cube that are this near on each axis are the same place. */
#define RESTARTS_SAME_PLACE 1e-3

typedef struct {
    int dimensions;
    int count;             /* 0 during the first run */
    int agreeing;          /* runs that have ended as well as the best one */
    double best_objective; /* infinite until a run has had one */
    double *best_point;
} restarts_t;

/* The arena owns the point. */
void restarts_init(restarts_t *restarts, int dimensions, arena_t *arena);
/* Takes the best of a run that has ended. Returns whether another is worth it. */
bool restarts_continue(restarts_t *restarts, const double *point, double objective);

#endif
