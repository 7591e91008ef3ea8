/* A regression of some outputs on the runs of a sample, and how it errs where it is not told them.
 */
#ifndef TASKFARM_DESIGN_REGRESSION_H
#define TASKFARM_DESIGN_REGRESSION_H

#include "design/distribution.h"
#include "surrogate/kernels.h"

/* Borrows all. */
typedef struct {
    const distribution_t *distribution;
    const draws_t *draws; /* from it */
    matrix_t points; /* a row for each run, in an order in which any first ones are spread evenly */
    matrix_t values; /* a column for each output; not finite where a run has none */
} runs_t;

/* It holds for an output if it explains this share of the variance of runs that it has not seen. */
#define REGRESSION_LEAST_EXPLAINED 0.8
/* Fewer cannot be checked. */
enum { REGRESSION_LEAST_RUNS = 20 };

typedef struct {
    const runs_t *problem;
    matrix_t points, values; /* of the runs; the values have a mean of 0 and a variance of 1 */
    matrix_t missing;        /* the points of those without values, as far as they are allowed */
    gp_t gp;
} regression_t;

/* The same runs must have all of these outputs. */
regression_t regression_gather(const runs_t *problem, const int *outputs, int count);
void regression_clear(regression_t *r);
/* Gives the share of each output's variance that it explains in runs that are held back; NaN for a
 * constant, and 0 without enough runs. If that is enough for any
 * output, it fits all runs and returns true. */
bool regression_fit(regression_t *r, double *explained);
/* After that: the same made anew without the runs at the edge. Clear it, also if this fails. */
bool regression_without_edge(const regression_t *r, regression_t *inner);
/* The share of the distribution in which missing runs lie together, and not among the others. */
double regression_unseen_share(const regression_t *r);
/* Gives for each output the variance by which the two differ at the missing runs. */
void regression_disagreement(const regression_t *r, const regression_t *inner, double *variances);

typedef struct {
    double missed; /* the mean square, of which `noise` is a part */
    double noise;
    double scale; /* the variance of the process that would account for that */
} regression_errors_t;

/* From leaving out each run. The kernel was tuned on those, which flatters it where they are few,
 * so it misses at least what it has missed of the runs that were held back. */
regression_errors_t regression_errors(const regression_t *r, int output, double held_back);

#endif
