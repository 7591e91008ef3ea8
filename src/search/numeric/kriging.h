/* What Gaussian processes have in common: the algebra for several outputs that share a kernel and a
 * variance, and climbing their likelihood.
 *
 * The formulas are those of Rasmussen and Williams, "Gaussian Processes for Machine Learning",
 * 2006, with the variance solved for. A setting moves by the sign of its slope alone, as in Rprop,
 * and by a step or two per fit, since each fit has only a few new points. */
#ifndef TASKFARM_SEARCH_NUMERIC_KRIGING_H
#define TASKFARM_SEARCH_NUMERIC_KRIGING_H

#include "search/numeric/interval.h"
#include <stdbool.h>

/* Zeroed, it is empty. */
typedef struct {
    int count, outputs;
    double *root;    /* the inverse of the kernel matrix's Cholesky factor; lower triangle */
    double *inverse; /* of the kernel matrix */
    double *weights; /* that times the values: `count` numbers for each output */
    double fitness;  /* the values times the weights */
} kriging_t;

/* `kernel` needs only its lower triangle. `values` has `count` numbers for each output. Returns
 * false if the matrix is singular. */
bool kriging_solve(kriging_t *k, int count, const double *kernel, int outputs,
                   const double *values);
void kriging_clear(kriging_t *k);
/* For each pair of points i >= j, what the logarithm of the likelihood gains per unit of their
 * entry in the kernel matrix. The caller frees it. */
double *kriging_slopes(const kriging_t *k);
/* The variance that is explained at a point that has these kernel values with the known ones. */
double kriging_explained(const kriging_t *k, const double *kernel);

typedef struct {
    double value; /* a logarithm */
    double step, last_slope;
} tuning_t;

void tuning_climb(tuning_t *tuning, double slope, interval_t steps, interval_t values);

#endif
