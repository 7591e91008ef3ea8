/* The methods that follow a fit to find its errors. They go by the findings' Jacobian, and add to
 * the findings. */
#ifndef TASKFARM_SEARCH_UNCERTAINTY_METHODS_H
#define TASKFARM_SEARCH_UNCERTAINTY_METHODS_H

#include "search/method.h"

/* Takes that Jacobian, after a mode that has left none: modes/descent.c */
extern const method_t jacobian_method;
/* Mends and tests the linear errors: probes.c */
extern const method_t probes_method;
/* Follows the analysis's suspects to their minima: rivals.c */
extern const method_t rivals_method;
/* For those kinds of `uncertainty`: profiling.c and sampling.c */
extern const method_t profile_method, posterior_method;
/* Whether parameters on their bounds need a profile for their limits, though none is asked for. */
bool profile_is_needed(const analysis_t *analysis);

#endif
