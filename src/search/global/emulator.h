/* A Gaussian process for one view of the curves, and how surprised it would be if a model matched
 * the data.
 *
 * Asking where the known answer is most credible is the goal seeking of Jones, "A Taxonomy of
 * Global Optimization Methods Based on Response Surfaces", 2001; here the answer is a vector, and
 * has Student's distribution. The kernel is a product over the axes of 1 - share + share / (1 +
 * d^2). So a parameter that moves only a part of the curve leaves the rest of it known. */
#ifndef TASKFARM_SEARCH_GLOBAL_EMULATOR_H
#define TASKFARM_SEARCH_GLOBAL_EMULATOR_H

#include "search/numeric/kriging.h"
#include "util/mem.h"

typedef struct {
    int dimensions;
    double least_variance;      /* of any direction of the view, as a share of the largest */
    const bool *nominal;        /* per axis: its values have no order */
    tuning_t *lengths, *shares; /* per axis; a share is kept as the logarithm of its odds */

    /* From the last fit. */
    int count, size;
    double *points; /* `count` numbers for each axis */
    kriging_t kriging;
    double *weights, *means, *variances; /* along the view's principal directions */
    double mismatch;                     /* the variance that no model may be able to remove */
    double *kernel;                      /* work space */
} emulator_t;

/* The arena owns what lasts from fit to fit. */
void emulator_init(emulator_t *e, int dimensions, const bool *nominal, double least_variance,
                   arena_t *arena);
void emulator_clear(emulator_t *e);
/* Takes points in the unit cube with `size` differences from the data at each, and tunes the kernel
 * by so many steps. Returns false if nothing can be learnt from them. */
bool emulator_fit(emulator_t *e, int count, const double *const *points, int size,
                  const double *const *differences, int steps);

/* Twice the negative logarithm of the probability that all differences vanish at x. */
double emulator_surprise(const emulator_t *e, const double *x);
/* The share of the variance that is not known at x. */
double emulator_doubt(const emulator_t *e, const double *x);
double emulator_correlation(const emulator_t *e, const double *a, const double *b);
double emulator_length(const emulator_t *e, int axis);
/* The slope of anything along an axis is the sum of its values at the points times these. */
void emulator_slope_weights(const emulator_t *e, const double *x, int axis, double *weights);

#endif
