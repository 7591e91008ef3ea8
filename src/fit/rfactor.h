/* R-factors: how far a calculated curve is from a measured one. */
#ifndef TASKFARM_FIT_RFACTOR_H
#define TASKFARM_FIT_RFACTOR_H

#include <stdbool.h>

#include "util/err.h"

typedef enum { RFACTOR_SQUARES, RFACTOR_RELATIVE, RFACTOR_NORMALIZED, RFACTOR_ABSOLUTE } rfactor_kind_t;
extern const char *const rfactor_names[];

typedef struct {
    size_t count;
    const double *measured, *weight;
    const size_t *order; /* in which to sum, so that the order of a file's rows changes no bit */
} measurement_t;

/* Multiplies `calculated` by its least-squares factor, which goes to *factor. */
int rfactor_fit_scale(const measurement_t *data, double *calculated, double *factor, err_t *err);
/* R is a sum over the points divided by *denominator. Fails unless it is finite. */
int rfactor_compute(rfactor_kind_t kind, const measurement_t *data, const double *calculated, double *r,
                    double *denominator, err_t *err);

#endif
