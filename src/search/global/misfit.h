/* How much of a model's misfit is noise, and so how much a better model could gain. */
#ifndef TASKFARM_SEARCH_GLOBAL_MISFIT_H
#define TASKFARM_SEARCH_GLOBAL_MISFIT_H

#include "search/outcome.h"

/* The part of the objective that seems to be noise. It is always less than the whole. */
double misfit_floor(const outcome_t *outcome);
/* Whether a model is so good that it is probably in the right minimum. */
bool misfit_is_near_noise(const outcome_t *outcome);
/* Whether most of its misfit is noise; and whether all of it could be, or there is next to none. */
bool misfit_is_mostly_noise(const outcome_t *outcome);
bool misfit_is_noise(const project_t *project, const outcome_t *outcome);

#endif
