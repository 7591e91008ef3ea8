/* Searches propose models and hear how good they were.
 *
 * What a search proposes depends only on the project and on the order of the calls made here, so a
 * study resumes by replaying them. A reproducible search goes further: it holds results back until
 * it needs them, and then takes them in model order, so the order of the calls does not matter.
 *
 * This is the only header for other folders. To add a mode, see method.h.
 */
#ifndef TASKFARM_SEARCH_SEARCH_H
#define TASKFARM_SEARCH_SEARCH_H

#include "project/project.h"
#include "tree/score.h"

typedef struct search search_t;

typedef enum { ASK_MODEL, ASK_WAIT, ASK_DONE, ASK_ERROR } ask_t;

typedef struct {
    double objective; /* NaN if the model failed or was skipped */
    double noise;     /* as in result_t */
    residuals_t residuals;
} outcome_t;

/* Settles which parameters are fitted to each model, and checks that the project's mode exists and
 * can take the other parameters and its keys. The functions below need a project that has passed.
 */
int search_check(project_t *project, err_t *err);

/* A sweep proposes the same models whatever their results. */
bool search_is_sweep(const project_t *project);
/* Whether the objective is the misfit, and is to be small. */
bool search_minimizes_misfit(const project_t *project);
/* Whether it is a sum of squares as well. */
bool search_has_residuals(const project_t *project);
bool search_needs_residuals(const project_t *project);
/* Whether two models can be equal. */
bool search_may_repeat(const project_t *project);
/* How many models a sweep has; 0 if that is not known. */
long search_total(const project_t *project);
/* How many models can usually run at once. */
long search_width(const project_t *project);
/* Whether `reproducible: false` lets the search fill any number of slots without waiting. */
bool search_can_run_steadily(const project_t *project);
/* Whether the method sets the width, so that a larger population would not raise it. */
bool search_has_fixed_width(const project_t *project);

/* `slots` matters only to a search that is not reproducible. */
search_t *search_create(const project_t *project, long slots, err_t *err);
void search_destroy(search_t *search);
/* Fills in a value per parameter. Models are numbered from 0 in the order of asking. */
ask_t search_ask(search_t *search, value_t *values, err_t *err);
/* Takes over the outcome's residuals. */
void search_tell(search_t *search, long model, outcome_t *outcome);
/* After ASK_WAIT: a descriptor whose readiness may end the wait, or -1. */
int search_fd(const search_t *search);

/* After ASK_DONE: why the search has ended, and whether it counts that as success. */
const char *search_reason(const search_t *search);
bool search_succeeded(const search_t *search);
/* A JSON object with `errors` and `correlations`, or "". */
const char *search_fit(const search_t *search);

#endif
