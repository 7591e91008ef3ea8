/* What a search has taken: its models, and the rounds that a user with enough slots waits for. */
#ifndef TASKFARM_SEARCH_EFFORT_H
#define TASKFARM_SEARCH_EFFORT_H

#include "search/outcome.h"

/* Zeroed, nothing has been asked. */
typedef struct {
    long rounds, in_round; /* the models of the last */
    long heard;            /* the latest round of which a model has been heard */
    buf_t records;         /* each feasible model that was better than all before */
} rounds_t;

/* Returns the round of a new model. That is the next one if the model may depend on a result of the
 * last, or if that is full. */
long effort_ask(rounds_t *tally, long width);
void effort_hear(rounds_t *tally, long model, long round, const outcome_t *outcome);
/* Adds the member "effort" to a JSON object. The answer is the first model within 1 of the best
 * one's chi-square. */
void effort_report(const rounds_t *tally, const project_t *project, const outcome_t *best,
                   long models, buf_t *json);

/* By how much the objective of a fit rises near an outcome if its chi-square does by 1. Where the
 * data have no deviations, the residuals stand in for them. */
double effort_unit(const project_t *project, const outcome_t *outcome);
/* The project's `tolerance` near an outcome, in units of the objective. */
double effort_tolerance(const project_t *project, const outcome_t *outcome);

#endif
