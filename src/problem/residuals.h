/* What the problem makes of one model: whitened residuals, and outputs. */
#ifndef TASKFARM_PROBLEM_RESIDUALS_H
#define TASKFARM_PROBLEM_RESIDUALS_H

#include "project/project.h"

/* The rows are those of block.h. Zeroed, it is empty. */
typedef struct {
    size_t count;
    double *fit;    /* their squares add up to the misfit */
    double *values; /* as calculated and compared; then the outputs */
    double *shapes; /* those without the scan's scale and background */
    /* These are NULL if no scan needs them: each row's s, where that depends on the model; and the
     * factor in `fit` that comes from fitted levels of noise. */
    double *deviations, *stretches;

    double size;      /* of the calculated curves, in the units of `fit` */
    double variation; /* the same about each scan's mean */
    double *sizes;    /* `size` for each scan alone */
    double rounding;  /* the part of `size` that printing has made; see search/rounding.h */

    /* Per scan, and then for the remaining rows: the misfit changes as the square of a difference
     * times this, and times the root of the point's weight. */
    double *gains;
    double *scales; /* per scan; negative for an inverted curve, even if it may not be */

    /* Outputs are no residuals, but get errors too. They are the cheap parameters, each scan's
     * scale, and the named values. */
    size_t output_count;
    /* For each cheap parameter, the derivatives of `values` along it alone, and the step that they
     * were taken over. NULL if they are not known. */
    double *cheap_jacobian, *cheap_steps;
    /* The cheap parameters at each other minimum that their fit has met with. */
    double *cheap_minima;
    size_t cheap_minimum_count;
    /* By how much each row's value is estimated to be off, because its curve was interpolated. NULL
     * if none was. */
    double *interpolation_error;
} residuals_t;

/* Makes room for all rows that the project has. */
void residuals_init(residuals_t *residuals, const project_t *project);
void residuals_clear(residuals_t *residuals);
residuals_t residuals_copy(const residuals_t *residuals, const project_t *project);
void residuals_add_outputs(residuals_t *residuals, const double *values, size_t count);

/* Where a scan's scale, and a named value, are in `values`. The cheap parameters are at `count`. */
size_t residuals_scale_row(const residuals_t *residuals, const project_t *project, int scan);
size_t residuals_named_row(const residuals_t *residuals, const project_t *project, int named);

#endif
