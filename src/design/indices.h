/* Sobol's indices of outputs, from a regression on a sample of runs.
 *
 * The first-order index of a parameter is the share of the output's variance that it explains
 * alone, and the total index the share that would remain if all others were known. */
#ifndef TASKFARM_DESIGN_INDICES_H
#define TASKFARM_DESIGN_INDICES_H

#include "design/distribution.h"

/* Borrows all. */
typedef struct {
    const distribution_t *distribution;
    const draws_t *draws; /* from it */
    matrix_t points; /* a row for each run, in an order in which any first ones are spread evenly */
    matrix_t values; /* a column for each output; not finite where a run has none */
} indices_problem_t;

/* The regression holds for an output if it explains this share of the variance of runs that it has
 * not seen, and leaves no index with a larger error than this. */
#define INDICES_LEAST_EXPLAINED 0.8
#define INDICES_LARGEST_ERROR 0.1
/* Fewer cannot be checked. */
enum { INDICES_LEAST_RUNS = 20 };

/* Each matrix has a row per parameter and a column per output. It has NaN for an output that is
 * constant, or for which the regression does not hold. */
typedef struct {
    matrix_t first, total, first_error, total_error;
    /* Per output; NaN if it is constant, and 0 if the runs are too few to tell. */
    double *explained;
} indices_t;

/* Outputs share a regression where that serves them, as the points of a curve often can. */
indices_t indices_find(const indices_problem_t *problem);
void indices_clear(indices_t *indices);

#endif
