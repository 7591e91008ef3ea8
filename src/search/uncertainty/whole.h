/* A fit in all its real parameters, the cheap ones too, for the methods that set those themselves.
 */
#ifndef TASKFARM_SEARCH_UNCERTAINTY_WHOLE_H
#define TASKFARM_SEARCH_UNCERTAINTY_WHOLE_H

#include "search/batch.h"
#include "search/constraints.h"

/* A method's state starts with this, as batch.h has it. */
typedef struct {
    batch_t batch;
    analysis_t *analysis;
    constraints_t constraints;
    descent_problem_t function;
    matrix_t gradients; /* of each axis */
    value_t *values;    /* work space */
    tree_t tree;        /* for the derived values */
} whole_t;

void whole_init(whole_t *w, context_t *context, void (*advance)(void *));
/* Also frees the state. */
void whole_destroy(void *state);

/* Where a model lies, with what was fitted to it. False if it has other integers or choices. */
bool whole_locate(const whole_t *w, const value_t *values, const outcome_t *outcome, double *x);
/* As constraints_evaluation. */
evaluation_t whole_evaluation(whole_t *w, const outcome_t *outcome);
/* Whether a point keeps to the constraints on the parameters. */
bool whole_allows(whole_t *w, const double *x);
/* Counts the round's failures and clears it. Returns how many models are left. */
long whole_end_round(whole_t *w);

#endif
