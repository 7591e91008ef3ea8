/* The methods that follow a fit to find its errors. Each begins from the search's findings, and
 * adds to them. */
#ifndef TASKFARM_SEARCH_ERRORS_METHODS_H
#define TASKFARM_SEARCH_ERRORS_METHODS_H

#include "search/method.h"

/* Takes the Jacobian at the best model. */
extern const method_t slopes_method;
/* One for each kind of `uncertainty`. They need that Jacobian. */
extern const method_t curvature_method, profile_method, posterior_method;

/* For the named outputs, where they keep linear errors. */
extern const method_t output_curvature_method;

#endif
