/* The parts of the variance of functions that are sums of a growing kernel's rows. */
#ifndef TASKFARM_DESIGN_VARIANCES_H
#define TASKFARM_DESIGN_VARIANCES_H

#include "design/distribution.h"
#include "surrogate/kernels.h"

/* A part is the whole variance; that of the mean given one parameter; or the mean of the variance
 * given all the others. */
enum { PART_WHOLE };

static inline int part_first(int axis) {
    return 1 + 2 * axis;
}

static inline int part_total(int axis) {
    return 2 + 2 * axis;
}

typedef struct {
    int count;       /* of parts */
    matrix_t *parts; /* each has the covariances between the functions */
    /* Per part, a row for each function and a column for each independent estimate of its variance.
     * There is only one where the integrals are exact. */
    matrix_t *estimates;
} variances_t;

/* Each column of `weights` is a function. */
variances_t variances_find(const gp_t *gp, matrix_t weights, const distribution_t *distribution,
                           const draws_t *draws);
void variances_clear(variances_t *variances);

#endif
