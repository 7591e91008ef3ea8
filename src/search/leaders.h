/* The best models of a search that may be noisy, from which search/repeats.h takes its candidates,
 * and what that has found. */
#ifndef TASKFARM_SEARCH_LEADERS_H
#define TASKFARM_SEARCH_LEADERS_H

#include "project/project.h"

enum { LEADERS = 32 };

typedef struct {
    long model;
    double objective;
    value_t *values;
} leader_t;

/* Owns the values. Zeroed, it has seen no model. */
typedef struct {
    leader_t items[LEADERS]; /* best first */
    int count;
    long seen;
    leader_t first_worst; /* of the first few, to give the objective's size, and a point far away */

    /* If the objective is noisy, of the fresh runs at the chosen point; `draws` is 0 otherwise. */
    bool has_looked; /* for noise */
    int draws;
    int lost; /* further ones, which have failed or given up */
    double mean, scatter;
} leaders_t;

void leaders_clear(leaders_t *leaders);
/* Copies the values if it keeps them. */
void leaders_offer(leaders_t *leaders, const model_spec_t *spec, long model, double objective,
                   const value_t *values);

#endif
