/* How much the measured values scatter, to judge by their deviations or else by the residuals. */
#ifndef TASKFARM_SEARCH_ERRORS_SCATTER_H
#define TASKFARM_SEARCH_ERRORS_SCATTER_H

#include "fit/residuals.h"

typedef struct {
    double correlation; /* of neighbouring residuals, as seen */
    double memory;      /* that of the noise, if `independent` is auto; else 0 */
    double independent; /* points */
    double freedom;     /* of the estimate of the noise; infinite if the data give it */
    double chi2;        /* over the deviations; NaN without them */
    double chi2_points; /* how many terms that stands for */
    /* The point, or the few neighbouring ones, whose residuals stand out most. */
    size_t spike_row;    /* in the middle of them */
    double spike;        /* their sum over its deviation */
    double spike_chance; /* that independent normal noise has one so high; 1 if that is no test */
} scan_scatter_t;

/* The arena owns the arrays. */
typedef struct {
    rows_t rows;
    scan_scatter_t *scans; /* per entry of `rows` */
    /* Per row. */
    double *factors; /* the objective curves as the squares of these times the differences would */
    double *scores;  /* the differences over the noise */
    double *variances; /* of a difference times its factor, as if the rows were independent */
    arena_t *arena;
} scatter_t;

/* Sets `rows` and `factors`. */
void scatter_init(scatter_t *s, const project_t *project, const residuals_t *r, arena_t *arena);
/* Sets the rest. `leverages` has each row's share in the fit's degrees of freedom. A variance is
 * NaN if there are too few points to tell. */
void scatter_estimate(scatter_t *s, const project_t *project, const residuals_t *r,
                      const double *leverages);

#endif
