/* Sobol's indices of outputs, from a regression on a sample of runs.
 *
 * The first-order index of a parameter is the share of the output's variance that it explains
 * alone, and the total index the share that would remain if all others were known. */
#ifndef TASKFARM_DESIGN_INDICES_H
#define TASKFARM_DESIGN_INDICES_H

#include "design/regression.h"

/* An output with a larger error gets no indices. */
#define INDICES_LARGEST_ERROR 0.1

/* Whether an output has indices, or why not. Stored analyses have these numbers. */
typedef enum {
    INDICES_FOUND,
    INDICES_CONSTANT,
    INDICES_FEW_RUNS,
    INDICES_THIN_REGION, /* the constraints allow too little to draw from */
    INDICES_UNEXPLAINED,
    INDICES_UNSURE, /* an error is too large */
} indices_verdict_t;

/* Each matrix has a row per parameter and a column per output, with NaN unless they were found. */
typedef struct {
    matrix_t first, total, first_error, total_error;
    indices_verdict_t *verdicts;
    double *explained; /* per output, as regression_fit gives it */
} indices_t;

/* Outputs share a regression where that serves them, as the points of a curve often can. */
indices_t indices_find(const runs_t *problem);
void indices_clear(indices_t *indices);

#endif
