/* The models in which some parameters are at their bounds, and the others at their starts. */
#ifndef TASKFARM_TREE_CORNERS_H
#define TASKFARM_TREE_CORNERS_H

#include "project/project.h"

/* `chosen` has a flag for each parameter. One without a bound stays at its start, and of many only
 * the first few are visited in every combination. */
void corners_each(const model_spec_t *model, const bool *chosen,
                  void (*visit)(void *context, const value_t *values), void *context);
/* Whether neither of those happens. */
bool corners_are_all(const model_spec_t *model, const bool *chosen);

#endif
