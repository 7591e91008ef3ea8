/* The weighted differences between calculated and measured values, for least squares. */
#ifndef TASKFARM_FIT_RESIDUALS_H
#define TASKFARM_FIT_RESIDUALS_H

#include "fit/compare.h"

/* A residual for each measured value that has a weight, scan after scan, and then for each
 * observation and each prior. Zeroed, it is empty. */
typedef struct {
    double *fit;   /* their squares add up to the misfit */
    double *plain; /* in units of the data's deviations, where it has them */
    size_t count;
    double size; /* of the calculated curves, in the units of `fit` */

    /* The last rows may be passengers, which are no residuals: `fit` is 0, and `plain` is the value
     * of a fitted parameter, so that a Jacobian also shows how that follows the others. */
    size_t passengers;
    double *slopes; /* of `plain` along each of those alone: `count` numbers, one after another */
} residuals_t;

/* Makes room for all that the project has. */
void residuals_init(residuals_t *residuals, const project_t *project);
void residuals_clear(residuals_t *residuals);

/* Appends a measured scan's residuals. `total_weight` is that of all measured scans. */
void residuals_add(residuals_t *residuals, const scan_t *scan, const comparison_t *comparison,
                   double scan_weight, double total_weight);
/* Appends that of one value. Both arguments are in units of its deviation. */
void residuals_add_value(residuals_t *residuals, double calculated, double difference,
                         double total_weight);
/* Settles the units of `plain`, once all the project's scans have been added. */
void residuals_finish(residuals_t *residuals, const project_t *project);

/* The variance of a `plain` residual at the minimum of a fit of so many parameters: 1 if the data
 * have deviations, else the reduced chi-square, or for Pendry's R his estimate of its variance. NaN
 * if there are too few points to tell. */
double residuals_variance(const residuals_t *residuals, const project_t *project, int parameters);

#endif
