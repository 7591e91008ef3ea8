/* What a model most often lacks, as shapes that can be sought in its residuals: an offset, a
 * step, a peak, or a bend. A bend is a power of the curve itself, as in Ramsey's RESET (J. R. Stat.
 * Soc. B 31, 1969); it stands for a second decay, a detector that saturates, or the wrong shape of
 * a line. They all have the spectrum of a drift, and only their place tells them apart. */
#ifndef TASKFARM_PROBLEM_FEATURES_H
#define TASKFARM_PROBLEM_FEATURES_H

#include "linalg/matrix.h"

enum { FEATURE_KINDS = 4 };

/* A scan after a fit. It borrows its arrays, which have a number for each row. */
typedef struct {
    double *residuals;        /* over their deviations */
    matrix_t directions;      /* its rows of the orthonormal ones that the fit has removed */
    double freedom;           /* of the residuals */
    const double *curve;      /* as calculated; NULL if that has no bends to look for */
    const double *deviations; /* of the curve's rows, but for a factor */
} fitted_scan_t;

typedef struct {
    double *shape;  /* the caller frees it */
    double height;  /* with which it fits best; 0 if none of its kind can be told from the fit */
    double gain;    /* by how much that lowers the sum of squares */
    double choices; /* how many unlike ones it is the best of */
} feature_t;

/* Gives the best of each kind. */
void features_find(const fitted_scan_t *scan, feature_t features[FEATURE_KINDS]);

#endif
