/* A thrifty descent from one model to the bottom of its minimum, or as far as is worth it.
 *
 * It takes Gauss-Newton steps in a trust region, with Broyden's updates, along the real axes. The
 * first Jacobian is the survey's and costs nothing; differences are taken only once it fails. It
 * ends early in a minimum that is known, or that is clearly not the best. A constraint on outputs
 * is linearised, and a breach of it is priced by its multiplier. */
#ifndef TASKFARM_SEARCH_GLOBAL_DIVE_H
#define TASKFARM_SEARCH_GLOBAL_DIVE_H

#include "search/global/survey.h"

typedef enum { DIVE_IDLE, DIVE_STEPPING, DIVE_DIFFERING } dive_phase_t;

typedef struct {
    survey_t *survey;
    effort_t effort;
    dive_phase_t phase;
    long model;
    double *x;
    outcome_t outcome;

    int rows, edges;
    double *slopes; /* per axis: of the residuals, and then of the excesses */
    bool fresh;     /* they are from differences at x */
    bool measured;  /* they have been at some point */
    double objective_when_fresh;
    double radius;
    double *prices, *margins; /* per edge */
    double promise;           /* of the round's first step */
    int first, count;         /* of its points in the round */
    int *axes;                /* of its differences, point by point */
    int steps, updates;       /* in all, and since the differences */
} dive_t;

/* Whether a model is so good that it must be in the right minimum. */
bool dive_is_near_noise(const residuals_t *residuals);

void dive_init(dive_t *dive, survey_t *survey);
void dive_clear(dive_t *dive);
/* It may begin anew while it is under way. */
void dive_begin(dive_t *dive, member_t *from, effort_t effort);
/* Adds its points to the round: up to `width` steps, or the differences. With none it has ended,
 * and has entered its minimum in the findings. */
void dive_propose(dive_t *dive, batch_t *batch, int width);
/* Reads them, and passes the steps on to the survey. */
void dive_take(dive_t *dive, const batch_t *batch);
/* Ends it where it is. */
void dive_end(dive_t *dive);

#endif
