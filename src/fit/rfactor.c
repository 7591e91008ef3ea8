/* Each R-factor is a fraction of two sums over the points, with weights w, calculated values c and
 * measured values e. The sums run in the measurement's own order.
 *
 * To add one, give it a value in rfactor_kind_t, write its function, and add a row to RFACTORS.
 */
#include "fit/rfactor.h"
#include "fit/loss.h"

#include <math.h>

typedef struct {
    double weight, calculated, measured;
} point_t;

typedef struct {
    double numerator, denominator;
} fraction_t;

/* The k-th point in the order of summing. */
static point_t point_at(const measurement_t *data, const double *calculated, size_t k) {
    size_t i = data->order[k];
    return (point_t){
        .weight = data->weight[i],
        .calculated = calculated[i],
        .measured = data->measured[i],
    };
}

static double square(double x) {
    return x * x;
}

/* sum w (c - e)^2, or another loss in place of the square */
static fraction_t squares(const measurement_t *data, const double *calculated) {
    fraction_t r = {.denominator = 1};
    for (size_t k = 0; k < data->count; k++) {
        point_t p = point_at(data, calculated, k);
        double difference = loss_soften(data, data->order[k], p.calculated - p.measured);
        r.numerator += p.weight * square(difference);
    }
    return r;
}

/* sum w (c - e)^2 / sum w e^2 */
static fraction_t relative(const measurement_t *data, const double *calculated) {
    fraction_t r = {0};
    for (size_t k = 0; k < data->count; k++) {
        point_t p = point_at(data, calculated, k);
        r.numerator += p.weight * square(p.calculated - p.measured);
        r.denominator += p.weight * square(p.measured);
    }
    return r;
}

/* sum w (c - e)^2 / sum w (c^2 + e^2) */
static fraction_t normalized(const measurement_t *data, const double *calculated) {
    fraction_t r = {0};
    for (size_t k = 0; k < data->count; k++) {
        point_t p = point_at(data, calculated, k);
        r.numerator += p.weight * square(p.calculated - p.measured);
        r.denominator += p.weight * (square(p.calculated) + square(p.measured));
    }
    return r;
}

/* sum w |c - e| / sum w |e| */
static fraction_t absolute(const measurement_t *data, const double *calculated) {
    fraction_t r = {0};
    for (size_t k = 0; k < data->count; k++) {
        point_t p = point_at(data, calculated, k);
        r.numerator += p.weight * fabs(p.calculated - p.measured);
        r.denominator += p.weight * fabs(p.measured);
    }
    return r;
}

/* The kind, its name in a project file, and its function. */
#define RFACTORS(ROW)                                                                              \
    ROW(RFACTOR_SQUARES, "squares", squares)                                                       \
    ROW(RFACTOR_RELATIVE, "relative", relative)                                                    \
    ROW(RFACTOR_NORMALIZED, "normalized", normalized)                                              \
    ROW(RFACTOR_ABSOLUTE, "absolute", absolute)                                                    \
    ROW(RFACTOR_PENDRY, "pendry", normalized) /* of the functions Y */

/* The loader needs the names as a list of their own, so the table is laid out as two arrays. */
#define NAME_OF(kind, name, formula) [kind] = (name),
#define FORMULA_OF(kind, name, formula) [kind] = (formula),

typedef fraction_t formula_fn(const measurement_t *data, const double *calculated);

static formula_fn *const formulas[] = {RFACTORS(FORMULA_OF)};
const char *const rfactor_names[COUNT_OF(formulas) + 1] = {RFACTORS(NAME_OF)};

int rfactor_compute(rfactor_kind_t kind, const measurement_t *data, const double *calculated,
                    double *r, double *denominator, err_t *err) {
    fraction_t fraction = formulas[kind](data, calculated);
    *denominator = fraction.denominator;
    if (fraction.denominator == 0)
        return errf(err, "the denominator of the %s R-factor is zero", rfactor_names[kind]);

    *r = fraction.numerator / fraction.denominator;
    if (!isfinite(*r) || !isfinite(fraction.denominator))
        return errf(err, "the R-factor overflows");
    return 0;
}

/* The factor is sum w c e / sum w c^2. */
int rfactor_fit_scale(const measurement_t *data, double *calculated, double *factor, err_t *err) {
    fraction_t scale = {0};
    for (size_t k = 0; k < data->count; k++) {
        point_t p = point_at(data, calculated, k);
        scale.numerator += p.weight * (p.calculated * p.measured);
        scale.denominator += p.weight * square(p.calculated);
    }
    *factor = scale.numerator / scale.denominator;
    if (!isfinite(*factor) || !isfinite(scale.denominator))
        return errf(err, "no scale can be fitted: the calculated curve is zero, or too large");

    for (size_t i = 0; i < data->count; i++)
        calculated[i] *= *factor;
    return 0;
}

/* From the k-th position in ascending order to the next; 0 from the last. */
static double spacing(const scan_t *scan, size_t k) {
    const double *x = scan->positions.values[scan->line_axis];
    const size_t *order = scan->points.order;
    return k + 1 < scan->points.count ? x[order[k + 1]] - x[order[k]] : 0;
}

bool rfactor_has_hole_after(const scan_t *scan, size_t k) {
    static const double HOLE = 5; /* times the spacings beside it */
    double beside = fmax(k > 0 ? spacing(scan, k - 1) : 0, spacing(scan, k + 1));
    return beside > 0 && spacing(scan, k) > HOLE * beside;
}

double rfactor_width(const scan_t *scan, size_t k) {
    double before = k > 0 && !rfactor_has_hole_after(scan, k - 1) ? spacing(scan, k - 1) : 0;
    double after = rfactor_has_hole_after(scan, k) ? 0 : spacing(scan, k);
    return (before + after) / 2;
}
