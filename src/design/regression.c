#include "design/regression.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/rows.h"
#include "linalg/vector.h"
#include "util/mem.h"

/* Time grows with the cube of the runs. The kernel is tuned on so many at most, and the regression
 * made on so many; further ones only check it. */
enum { MAX_TUNING_RUNS = 400, MAX_RUNS = 1500, TUNING_STEPS = 32 };
/* One run in so many is held back for the check. */
enum { RUNS_PER_CHECK = 5 };
/* Beyond so many checks, a run is checked only if its value lies so many deviations out. */
enum { MOST_CHECKS = 4096, FAR_OUT = 4 };
/* The shares of the runs that each kind of edge has. */
static const double OUTERMOST = 0.03, MOST_BESIDE_MISSING = 0.4;
/* Values that agree to this share of their size are constant. */
static const double ROUNDING = 1e-13;

/* A constant becomes zeros. */
static void standardize(int count, double *values) {
    double mean = gsl_stats_mean(values, 1, (size_t)count);
    double s = count > 1 ? gsl_stats_sd_m(values, 1, (size_t)count, mean) : 0;
    for (int i = 0; i < count; i++)
        values[i] = s > ROUNDING * fabs(mean) ? (values[i] - mean) / s : 0;
}

static gp_t new_process(const distribution_t *d) {
    return (gp_t){.kernel = &growing_kernel, .dimensions = d->dimensions, .nominal = d->nominal};
}

regression_t regression_gather(const runs_t *p, const int *outputs, int count) {
    const distribution_t *d = p->distribution;
    int runs = p->points.rows;
    bool *is_known = xcalloc(2 * (size_t)runs, sizeof *is_known), *is_missing = is_known + runs;
    double *x = vec_new(d->dimensions);
    for (int i = 0; i < runs; i++) {
        bool is_allowed = !d->allows || d->allows(d->context, rows_get(p->points, i, x));
        is_known[i] = is_allowed && isfinite(MATRIX_AT(p->values, i, outputs[0]));
        is_missing[i] = is_allowed && !is_known[i];
    }
    matrix_t values = matrix_new(runs, count);
    for (int j = 0; j < count; j++)
        vec_copy(runs, matrix_column(p->values, outputs[j]), matrix_column(values, j));
    regression_t r = {p, rows_where(p->points, runs, is_known), rows_where(values, runs, is_known),
                      rows_where(p->points, runs, is_missing), new_process(d)};
    for (int j = 0; j < count; j++)
        standardize(r.values.rows, matrix_column(r.values, j));
    matrix_free(&values);
    free(is_known);
    free(x);
    return r;
}

void regression_clear(regression_t *r) {
    gp_clear(&r->gp);
    matrix_free(&r->points);
    matrix_free(&r->values);
    matrix_free(&r->missing);
}

static bool fit_first(regression_t *r, int count, int tuning_steps) {
    gp_data_t data = {rows_first(r->points, count), rows_first(r->values, count),
                      .tuned_outputs = r->values.columns};
    bool is_fitted = gp_fit(&r->gp, &data, tuning_steps);
    matrix_free(&data.points);
    matrix_free(&data.values);
    return is_fitted;
}

static bool tune_and_fit(regression_t *r, int count) {
    int tuned = count < MAX_TUNING_RUNS ? count : MAX_TUNING_RUNS;
    return fit_first(r, tuned, TUNING_STEPS) && (tuned == count || fit_first(r, count, 0));
}

/* Adds to each output's number the share of its variance that is explained in the runs from `first`
 * on. */
static void check(const regression_t *r, int first, double *explained) {
    int count = r->points.rows - first, outputs = r->values.columns;
    int usual_count = count < MOST_CHECKS ? count : MOST_CHECKS;
    double *x = vec_new(r->points.columns), *predicted = vec_new(2 * outputs);
    double *values = predicted + outputs;
    for (int j = 0; j < outputs; j++)
        explained[j] += 1;
    for (int i = 0; i < count; i++) {
        bool is_far_out = vec_largest(outputs, rows_get(r->values, first + i, values)) > FAR_OUT;
        if (i >= usual_count && !is_far_out)
            continue;
        gp_predict(&r->gp, rows_get(r->points, first + i, x), predicted);
        for (int j = 0; j < outputs; j++)
            explained[j] -= pow(predicted[j] - values[j], 2) / (is_far_out ? count : usual_count);
    }
    free(x);
    free(predicted);
}

bool regression_fit(regression_t *r, double *explained) {
    int runs = r->points.rows, outputs = r->values.columns;
    int seen = (int)fmin(runs - floor((double)runs / RUNS_PER_CHECK), MAX_RUNS);
    bool varies = false;
    for (int j = 0; j < outputs; j++) {
        bool is_constant = runs > 1 && vec_largest(runs, matrix_column(r->values, j)) == 0;
        explained[j] = is_constant ? NAN : 0;
        varies = varies || !is_constant;
    }
    if (!varies || runs < REGRESSION_LEAST_RUNS || !tune_and_fit(r, seen))
        return false;

    check(r, seen, explained);
    bool holds = false;
    for (int j = 0; j < outputs; j++)
        holds = holds || explained[j] >= REGRESSION_LEAST_EXPLAINED;
    return holds &&
           fit_first(r, (int)fmin(runs, MAX_RUNS), runs <= MAX_TUNING_RUNS ? TUNING_STEPS / 2 : 0);
}

/* How many runs are missing among the first, which the process has. */
static int missing_among_fitted(const regression_t *r) {
    return (int)fmin((double)r->missing.rows * r->gp.points.rows / r->points.rows, MAX_RUNS);
}

/* Clears the marks of the `count` least numbers. */
static void unmark_least(int n, const double *numbers, double count, bool *marks) {
    size_t *order = xcalloc((size_t)n, sizeof *order);
    gsl_sort_index(order, numbers, 1, (size_t)n);
    for (int i = 0; i < count; i++)
        marks[order[i]] = false;
    free(order);
}

/* The edge is where the regression reaches out from: the runs that lie farthest out, those with the
 * most extreme values, and those nearest to missing ones, as many as are missing. It marks
 * the others. */
static bool *find_inner(const regression_t *r) {
    const gp_t *gp = &r->gp;
    int n = gp->points.rows, missing = missing_among_fitted(r);
    double *outward = vec_new(3 * n), *extreme = outward + n, *near = extreme + n;
    double *x = vec_new(2 * gp->dimensions), *other = x + gp->dimensions;
    for (int i = 0; i < n; i++) {
        rows_get(gp->points, i, x);
        for (int axis = 0; axis < gp->dimensions; axis++)
            outward[i] = fmin(outward[i], -fabs(x[axis] - 0.5));
        for (int j = 0; j < r->values.columns; j++)
            extreme[i] = fmin(extreme[i], -fabs(MATRIX_AT(r->values, i, j)));
        for (int k = 0; k < missing; k++)
            near[i] -= product_kernel_between(gp, x, rows_get(r->missing, k, other));
    }
    bool *is_inner = xcalloc((size_t)n, sizeof *is_inner);
    for (int i = 0; i < n; i++)
        is_inner[i] = true;
    unmark_least(n, outward, OUTERMOST * n, is_inner);
    unmark_least(n, extreme, OUTERMOST * n, is_inner);
    unmark_least(n, near, fmin(missing, MOST_BESIDE_MISSING * n), is_inner);
    free(outward);
    free(x);
    return is_inner;
}

bool regression_without_edge(const regression_t *r, regression_t *inner) {
    bool *is_inner = find_inner(r);
    int n = r->gp.points.rows;
    *inner = (regression_t){.problem = r->problem,
                            .points = rows_where(r->points, n, is_inner),
                            .values = rows_where(r->values, n, is_inner),
                            .gp = new_process(r->problem->distribution)};
    free(is_inner);
    return tune_and_fit(inner, inner->points.rows);
}

static double missing_share(const regression_t *r) {
    return r->missing.rows / (double)(r->missing.rows + r->points.rows);
}

/* To the nearest of the first rows, but for one that is x itself. */
static double nearest_distance(matrix_t points, int count, const double *x) {
    double least = INFINITY;
    for (int i = 0; i < count; i++) {
        double squares = 0;
        for (int axis = 0; axis < points.columns; axis++)
            squares += pow(MATRIX_AT(points, i, axis) - x[axis], 2);
        if (squares > 0)
            least = fmin(least, squares);
    }
    return least;
}

/* If they are scattered, the nearest run to a missing one is missing only as often as any. */
double regression_unseen_share(const regression_t *r) {
    int count = missing_among_fitted(r);
    double *x = vec_new(r->points.columns), together = 0, share = missing_share(r);
    for (int i = 0; i < count; i++) {
        rows_get(r->missing, i, x);
        if (nearest_distance(r->missing, count, x) <
            nearest_distance(r->points, r->gp.points.rows, x))
            together += 1.0 / count;
    }
    free(x);
    return share * fmax(together - share, 0) / (1 - share);
}

void regression_disagreement(const regression_t *r, const regression_t *inner, double *variances) {
    int count = missing_among_fitted(r), outputs = r->values.columns;
    double *x = vec_new(r->points.columns), *own = vec_new(2 * outputs), *other = own + outputs;
    vec_fill(outputs, 0, variances);
    for (int i = 0; i < count; i++) {
        gp_predict(&r->gp, rows_get(r->missing, i, x), own);
        gp_predict(&inner->gp, x, other);
        for (int j = 0; j < outputs; j++)
            variances[j] += pow(own[j] - other[j], 2) * missing_share(r) / count;
    }
    free(own);
    free(x);
}

regression_errors_t regression_errors(const regression_t *r, int output, double held_back) {
    const gp_t *gp = &r->gp;
    int n = gp->points.rows;
    double noise = growing_kernel_noise(gp), of_noise = 0, of_all = 0;
    regression_errors_t e = {0};
    for (int i = 0; i < n; i++) {
        double square = pow(gp_left_out_error(gp, output, i), 2);
        double expected = 1 / MATRIX_AT(gp->inverse, i, i);
        e.missed += square / n;
        of_noise += MATRIX_AT(gp->covariance, i, i) * noise / (1 + noise);
        of_all += expected;
    }
    e.missed = fmax(e.missed, held_back);
    e.scale = e.missed * n / of_all;
    e.noise = e.missed * of_noise / of_all;
    return e;
}
