/* Minimises a function of a few bounded variables that is cheap to evaluate, to nearly all digits.
 *
 * A sum of squares goes down by Gauss-Newton steps in a trust region, and anything else, or
 * anything that has holes, by GSL's simplex of Nelder and Mead. Newton's method on central
 * differences ends either. That gets the minimum far more exactly than comparing values could,
 * which matters because an outer search takes differences of the results. */
#ifndef TASKFARM_SEARCH_NUMERIC_DESCENT_H
#define TASKFARM_SEARCH_NUMERIC_DESCENT_H

#include "fit/residuals.h"

typedef struct {
    int count;
    const double *low, *high;
    const double *size; /* a typical distance along each variable */
    bool is_squares;    /* the value is the sum of the squares of the residuals' `fit` */
    /* Returns infinity where there is no value. The caller clears the residuals. */
    double (*evaluate)(void *context, const double *x, residuals_t *residuals);
    void *context;
} descent_t;

double descent_value(const descent_t *d, const double *x);
/* These move `x`, which has a finite value, and return the value there. */
double descent_go_down(const descent_t *d, double *x);
double descent_refine(const descent_t *d, double *x, double value);

#endif
