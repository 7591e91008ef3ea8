#include "fit/linear.h"

#include <gsl/gsl_blas.h>
#include <gsl/gsl_multifit.h>
#include <gsl/gsl_sf_legendre.h>
#include <math.h>
#include <stdlib.h>

#include "fit/fourier.h"
#include "fit/loss.h"
#include "fit/rfactor.h"

enum { MAX_REWEIGHTINGS = 200 };
/* The reweighting ends when no point's share changes by more than this. */
static const double SETTLED = 1e-12;

typedef struct {
    const scan_t *scan;
    const measurement_t *data;
    const double *curve;
    double scale;       /* NaN if it is the last unknown */
    gsl_matrix *design; /* a row for each of the data, in their order; a column for each unknown */
    gsl_vector *target, *weight, *solution;
} problem_t;

/* Legendre's polynomials over the scan's range keep the columns apart. */
static void fill_polynomial(const scan_t *scan, int degree, double *out) {
    const double *x = scan->positions.values[scan->line_axis];
    double low = x[scan->points.order[0]];
    double high = x[scan->points.order[scan->points.count - 1]];
    for (size_t i = 0; i < scan->points.count; i++)
        out[i] = gsl_sf_legendre_Pl(degree, 2 * ((x[i] - low) / (high - low)) - 1);
}

double *linear_background_term(const scan_t *scan, int degree) {
    double *term = xcalloc(scan->points.count, sizeof *term);
    fill_polynomial(scan, degree, term);
    if (!scan->fourier.matrix)
        return term;
    double *transformed = xcalloc(scan->data.count, sizeof *transformed);
    fourier_apply(scan, term, transformed);
    free(term);
    return transformed;
}

/* Puts values at the scan's positions into the terms and the order of the data. */
static void express(const problem_t *p, const double *values, gsl_vector *out) {
    double *transformed = xcalloc(p->data->count, sizeof *transformed);
    if (p->scan->fourier.matrix) {
        fourier_apply(p->scan, values, transformed);
        values = transformed;
    }
    for (size_t k = 0; k < p->data->count; k++)
        gsl_vector_set(out, k, values[p->data->order[k]]);
    free(transformed);
}

static void set_up(problem_t *p) {
    const scan_t *scan = p->scan;
    double *values = xcalloc(scan->points.count, sizeof *values);
    for (size_t term = 0; term < p->design->size2; term++) {
        bool is_background = term < (size_t)scan->background_terms;
        if (is_background)
            fill_polynomial(scan, (int)term, values);
        gsl_vector_view column = gsl_matrix_column(p->design, term);
        express(p, is_background ? values : p->curve, &column.vector);
    }

    for (size_t i = 0; i < scan->points.count; i++)
        values[i] = scan->points.measured[i] - (isnan(p->scale) ? 0 : p->scale * p->curve[i]);
    express(p, values, p->target);
    for (size_t k = 0; k < p->data->count; k++)
        gsl_vector_set(p->weight, k, p->data->weight[p->data->order[k]]);
    free(values);
}

/* Returns whether that has changed anything. */
static bool reweigh(problem_t *p) {
    bool changed = false;
    for (size_t k = 0; k < p->data->count; k++) {
        size_t point = p->data->order[k];
        gsl_vector_view row = gsl_matrix_row(p->design, k);
        double fitted;
        gsl_blas_ddot(&row.vector, p->solution, &fitted);
        double full = p->data->weight[point];
        double weight = full * loss_share(p->data, point, fitted - gsl_vector_get(p->target, k));
        if (fabs(weight - gsl_vector_get(p->weight, k)) > SETTLED * full)
            changed = true;
        gsl_vector_set(p->weight, k, weight);
    }
    return changed;
}

static void solve(problem_t *p) {
    size_t terms = p->design->size2;
    gsl_multifit_linear_workspace *room = gsl_multifit_linear_alloc(p->data->count, terms);
    gsl_matrix *covariance = gsl_matrix_alloc(terms, terms);
    for (int round = 0; round < MAX_REWEIGHTINGS; round++) {
        double squares;
        gsl_multifit_wlinear(p->design, p->weight, p->target, p->solution, covariance, &squares,
                             room);
        if (!reweigh(p))
            break;
    }
    gsl_matrix_free(covariance);
    gsl_multifit_linear_free(room);
}

static void apply(const problem_t *p, double scale, double *curve) {
    size_t count = p->scan->points.count;
    for (size_t i = 0; i < count; i++)
        curve[i] *= scale;

    double *values = xcalloc(count, sizeof *values);
    for (int term = 0; term < p->scan->background_terms; term++) {
        fill_polynomial(p->scan, term, values);
        for (size_t i = 0; i < count; i++)
            curve[i] += gsl_vector_get(p->solution, (size_t)term) * values[i];
    }
    free(values);
}

static bool is_zero(const double *curve, size_t count) {
    for (size_t i = 0; i < count; i++)
        if (curve[i] != 0)
            return false;
    return true;
}

int linear_fit(const scan_t *scan, double *curve, double *scale, err_t *err) {
    /* Pendry's Y does not change with the scale, which serves only to show the curve. */
    const measurement_t *data = scan->fourier.matrix ? &scan->data : &scan->points;
    bool solves_scale = isnan(*scale);
    bool is_plain = !scan->background_terms && !scan->fourier.matrix && data->loss == LOSS_SQUARES;
    if (solves_scale && (is_plain || is_zero(curve, scan->points.count)))
        return rfactor_fit_scale(&scan->points, curve, scale, err);

    problem_t p = {.scan = scan, .data = data, .curve = curve, .scale = *scale};
    size_t terms = (size_t)scan->background_terms + solves_scale;
    if (terms > data->count)
        return errf(err, "the background has more terms than there are values to compare");
    if (terms > 0) {
        p.design = gsl_matrix_alloc(data->count, terms);
        p.target = gsl_vector_alloc(data->count);
        p.weight = gsl_vector_alloc(data->count);
        p.solution = gsl_vector_calloc(terms);
        set_up(&p);
        solve(&p);
    }
    if (solves_scale)
        *scale = gsl_vector_get(p.solution, terms - 1);
    apply(&p, *scale, curve);

    gsl_matrix_free(p.design);
    gsl_vector_free(p.target);
    gsl_vector_free(p.weight);
    gsl_vector_free(p.solution);
    return 0;
}
