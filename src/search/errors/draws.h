/* The posterior's draws, as the findings keep them: JSON lines, and each quantity's median,
 * standard deviation and central 68 %. */
#ifndef TASKFARM_SEARCH_ERRORS_DRAWS_H
#define TASKFARM_SEARCH_ERRORS_DRAWS_H

#include "search/method.h"

/* Each draw is a point on the line of the context's space, followed by the named outputs. */
void draws_publish(context_t *context, int count, const double *draws);

#endif
