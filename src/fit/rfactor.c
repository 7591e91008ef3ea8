#include "fit/rfactor.h"

#include <math.h>

const char *const rfactor_names[] = {"squares", "relative", "normalized", "absolute", NULL};

typedef double term_fn(double c, double e);

static double squared_difference(double c, double e) {
    return (c - e) * (c - e);
}

static double absolute_difference(double c, double e) {
    return fabs(c - e);
}

static double product(double c, double e) {
    return c * e;
}

static double both_squared(double c, double e) {
    return c * c + e * e;
}

static double measured_squared(double c, double e) {
    (void)c;
    return e * e;
}

static double measured_size(double c, double e) {
    (void)c;
    return fabs(e);
}

static const struct {
    term_fn *above, *below;
} formulas[] = {
    [RFACTOR_SQUARES] = {squared_difference, NULL},
    [RFACTOR_RELATIVE] = {squared_difference, measured_squared},
    [RFACTOR_NORMALIZED] = {squared_difference, both_squared},
    [RFACTOR_ABSOLUTE] = {absolute_difference, measured_size},
};

static double weighted_sum(const measurement_t *data, term_fn *term, const double *c,
                           const double *e) {
    double sum = 0;
    for (size_t k = 0; k < data->count; k++) {
        size_t i = data->order[k];
        sum += data->weight[i] * term(c[i], e[i]);
    }
    return sum;
}

int rfactor_fit_scale(const measurement_t *data, double *calculated, double *factor, err_t *err) {
    double norm = weighted_sum(data, product, calculated, calculated);
    *factor = weighted_sum(data, product, calculated, data->measured) / norm;
    if (!isfinite(*factor) || !isfinite(norm))
        return errf(err, "no scale can be fitted: the calculated curve is zero, or too large");
    for (size_t i = 0; i < data->count; i++)
        calculated[i] *= *factor;
    return 0;
}

int rfactor_compute(rfactor_kind_t kind, const measurement_t *data, const double *calculated,
                    double *r, double *denominator, err_t *err) {
    term_fn *below = formulas[kind].below;
    *denominator = below ? weighted_sum(data, below, calculated, data->measured) : 1;
    if (*denominator == 0)
        return errf(err, "the denominator of the %s R-factor is zero", rfactor_names[kind]);
    *r = weighted_sum(data, formulas[kind].above, calculated, data->measured) / *denominator;
    return isfinite(*r) && isfinite(*denominator) ? 0 : errf(err, "the R-factor overflows");
}
