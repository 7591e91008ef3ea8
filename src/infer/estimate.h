/* A number that a fit has an estimate of, and the estimates of formulas of the parameters. */
#ifndef TASKFARM_INFER_ESTIMATE_H
#define TASKFARM_INFER_ESTIMATE_H

#include "data/number.h"
#include "derive/sample.h"
#include "infer/covariance.h"

/* The interval holds 68 %, and an open end is infinite. What is not known is NaN. */
typedef struct {
    double value, error, low, high;
} estimate_t;

static inline estimate_t estimate_unknown(double value) {
    return (estimate_t){value, NAN, NAN, NAN};
}

/* The median, the standard deviation and the central interval. It sorts the draws. All is unknown
 * if one of them is not finite. */
estimate_t estimate_of_draws(int count, double *draws);

/* The end of an interval, with the digits that its distance from the value calls for. */
number_text_t estimate_limit_text(double limit, double distance);

/* Functions of the parameters that cost nothing, so that none need be taken for straight. */
typedef struct {
    int count;
    void (*evaluate)(void *context, const double *x, double *values); /* NaN where there is none */
    void *context;

    int parameters;
    const variable_t *variables;
    const double *x; /* the best values */
} formulas_t;

/* The estimates come with their values and linear errors. A formula that bends within those gets
 * the interval that it has over normal draws of the parameters. The columns of `moves` are
 * independent, and each spans half an interval. `undefined` gets the share of the draws that each
 * interval leaves out for want of a value. */
void formulas_follow_bends(const formulas_t *f, matrix_t jacobian, matrix_t moves,
                           estimate_t *estimates, double *undefined);
/* Whether a formula runs off to infinity within an error, as 1 / b does where b may be 0. Its
 * interval is then open on that side. If it comes back from the other, both are open, and `gap`
 * gets the ends of the range that it leaves out. */
bool formulas_follow_pole(const formulas_t *f, matrix_t jacobian, matrix_t moves, int formula,
                          estimate_t *estimate, double gap[2]);
/* Gives a formula's estimate the range that it has while one parameter goes from `low` to `high`.
 * Returns false, and leaves it, if that is not finite. */
bool formulas_follow_range(const formulas_t *f, int formula, int parameter, double low, double high,
                           estimate_t *estimate);

#endif
