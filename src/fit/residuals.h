/* The weighted differences between calculated and measured curves, for least squares. */
#ifndef TASKFARM_FIT_RESIDUALS_H
#define TASKFARM_FIT_RESIDUALS_H

#include "fit/compare.h"

/* A residual for each measured point that has a weight, scan after scan. Zeroed, it is empty. */
typedef struct {
    double *fit;   /* their squares add up to the weighted mean of the scans' R-factors */
    double *plain; /* in units of the data's deviations, where it has them */
    size_t count;
    double size; /* of the calculated curves, in the units of `fit` */
} residuals_t;

/* Makes room for the residuals of this many points. */
void residuals_init(residuals_t *residuals, size_t points);
void residuals_clear(residuals_t *residuals);

/* Appends a measured scan's residuals. `total_weight` is that of all measured scans. */
void residuals_add(residuals_t *residuals, const scan_t *scan, const comparison_t *comparison,
                   double scan_weight, double total_weight);
/* Settles the units of `plain`, once all the project's scans have been added. */
void residuals_finish(residuals_t *residuals, const project_t *project);

#endif
