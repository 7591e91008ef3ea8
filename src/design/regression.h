/* A regression of some outputs on the runs of a sample, and how it errs where it is not told them.
 */
#ifndef TASKFARM_DESIGN_REGRESSION_H
#define TASKFARM_DESIGN_REGRESSION_H

#include "design/indices.h"
#include "surrogate/kernels.h"

typedef struct {
    const indices_problem_t *problem;
    matrix_t points, values; /* of the runs; the values have a mean of 0 and a variance of 1 */
    matrix_t missing;        /* the points of those without values, as far as they are allowed */
    gp_t gp;
} regression_t;

/* The same runs must have all of these outputs. */
regression_t regression_gather(const indices_problem_t *problem, const int *outputs, int count);
void regression_clear(regression_t *r);
/* Gives `explained` as in indices_t, from runs that are held back. If that is enough for any
 * output, it fits all runs and returns true. */
bool regression_fit(regression_t *r, double *explained);
/* After that: the same made anew without the runs at the edge. Clear it, also if this fails. */
bool regression_without_edge(const regression_t *r, regression_t *inner);

typedef struct {
    double missed; /* the mean square, of which `noise` is a part */
    double noise;
    double scale; /* the variance of the process that would account for that */
} regression_errors_t;

/* From leaving out each run. The kernel was tuned on those, which flatters it where they are few,
 * so it misses at least what it has missed of the runs that were held back. */
regression_errors_t regression_errors(const regression_t *r, int output, double held_back);

#endif
