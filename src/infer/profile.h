/* Profiles, behind ask and tell as in descent.h. An end of a parameter's interval is where the sum
 * of squares, minimised over the other parameters, has risen by a given amount. */
#ifndef TASKFARM_INFER_PROFILE_H
#define TASKFARM_INFER_PROFILE_H

#include "solve/descent.h"

typedef struct profile profile_t;

/* It copies the problem, but borrows its variables. */
profile_t *profile_create(const descent_problem_t *problem, const double *minimum,
                          double objective);
void profile_destroy(profile_t *profile);
/* Seeks both ends for a variable. `move` leads from the minimum to where the linearised problem has
 * the upper one. */
void profile_add(profile_t *profile, int variable, double rise, const double *move);
/* Offers a feasible point that is known already, before the first round. */
void profile_adopt(profile_t *profile, const double *x, double objective);

/* A round has no more than `most` points. */
int profile_ask(profile_t *profile, long most);
const double *profile_point(const profile_t *profile, int index);
void profile_tell(profile_t *profile, int index, const evaluation_t *evaluation);

/* The lower end for a `side` of -1, and the upper for 1. It is NaN if it has not been found, and
 * the bound, which may be infinite, if the rise is not reached. */
double profile_end(const profile_t *profile, int variable, int side);

/* A point that this end has passed at which the sum is far lower than the linear errors foresee, so
 * that it may lie in another minimum; or NULL. An end that is open has none. */
const double *profile_dip(const profile_t *profile, int variable, int side);

/* The points of all profiles that have been found, with their rises over the one that is sought. */
typedef struct {
    int variable;
    double x, rise;
} profile_mark_t;

const profile_mark_t *profile_marks(const profile_t *profile, int *count);

#endif
