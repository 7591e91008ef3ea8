/* R-factors: how far a calculated curve is from a measured one. */
#ifndef TASKFARM_FIT_RFACTOR_H
#define TASKFARM_FIT_RFACTOR_H

#include <stdbool.h>

#include "project/project.h"
#include "util/err.h"

/* By rfactor_kind_t; NULL-terminated. */
extern const char *const rfactor_names[];

/* Multiplies `calculated` by its least-squares factor, which goes to *factor. */
int rfactor_fit_scale(const measurement_t *data, double *calculated, double *factor, err_t *err);
/* R is a sum over the points divided by *denominator. Fails unless it is finite. */
int rfactor_compute(rfactor_kind_t kind, const measurement_t *data, const double *calculated,
                    double *r, double *denominator, err_t *err);
/* For sums that stand for integrals: the trapezoid rule's width of a line's k-th lowest point. */
double rfactor_width(const scan_t *scan, size_t k);
/* Whether the next point is so far off that integrals leave the stretch between them out. */
bool rfactor_has_hole_after(const scan_t *scan, size_t k);

#endif
