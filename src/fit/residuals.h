/* The weighted differences between calculated and measured values, for least squares. */
#ifndef TASKFARM_FIT_RESIDUALS_H
#define TASKFARM_FIT_RESIDUALS_H

#include "fit/compare.h"

/* A row for each measured value that has a weight, scan after scan, and then for each observation
 * and each prior. Zeroed, it is empty. */
typedef struct {
    size_t count;
    double *fit;      /* their squares add up to the misfit */
    double *values;   /* as calculated and compared; those of observations and priors are over s */
    double *shapes;   /* the same without the scan's scale and background */
    double size;      /* of the calculated curves, in the units of `fit` */
    double variation; /* the same about each scan's mean */
    double *sizes;    /* `size` for each scan alone */
    double rounding;  /* the part of `size` that printing has made; see search/rounding.h */

    /* Per scan, and then for the remaining rows: `fit` is a difference times this, and times the
     * root of the point's weight. */
    double *gains;
    double *scales; /* per scan; negative for an inverted curve, even if it may not be */

    /* The last rows may be passengers, which are no residuals: `fit` is 0, and a Jacobian shows how
     * their `values` follow the parameters. They are the fitted parameters, each scan's scale, and
     * the named outputs. */
    size_t passengers;
    double *slopes; /* of `values` along each fitted parameter alone: `count` numbers for each */
} residuals_t;

/* Makes room for all that the project has. */
void residuals_init(residuals_t *residuals, const project_t *project);
void residuals_clear(residuals_t *residuals);
residuals_t residuals_copy(const residuals_t *residuals, const project_t *project);

/* Appends a measured scan's rows. `total_weight` is that of all measured scans. */
/* Returns the size of its curve. */
double residuals_add(residuals_t *residuals, const scan_t *scan, const comparison_t *comparison,
                     double scan_weight, double total_weight);
/* Appends that of one value. Both arguments are in units of its deviation. */
void residuals_add_value(residuals_t *residuals, double calculated, double difference,
                         double total_weight);
void residuals_add_passengers(residuals_t *residuals, const double *values, size_t count);

/* The rows of one measured scan. */
typedef struct {
    const scan_t *scan;
    int index;           /* of the scan */
    size_t first, count; /* of the rows */
    size_t *points;      /* per row: its place in the scan's `data` */
} scan_rows_t;

/* Which rows are whose. The arena owns the arrays. */
typedef struct {
    scan_rows_t *scans;
    int scan_count;
    size_t first_value; /* the row of the first observation, or else prior */
    size_t count;       /* without passengers */
} rows_t;

rows_t residuals_rows(const project_t *project, arena_t *arena);

#endif
