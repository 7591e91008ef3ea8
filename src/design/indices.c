/* The regression is a Gaussian process, which also says what else the output could be. Such other
 * functions are drawn from it, by inventing runs all over the distribution: in the tails that no
 * run has reached, and where runs have failed. The indices are the mean of theirs, and the errors
 * their scatter. How far they may stray is measured on runs that are left out one at a time.
 *
 * That still trusts the kernel to reach beyond the runs. So all is done again without the runs at
 * the edge, and the change counts towards the errors too. */
#include "design/indices.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "design/regression.h"
#include "design/rows.h"
#include "design/variances.h"
#include "linalg/vector.h"
#include "util/interval.h"
#include "util/mem.h"

/* The runs that are invented, with so much noise against rounding; and the functions drawn. */
enum { INVENTED = 192, STRAYS = 32 };
static const double INVENTED_NOISE = 1e-8;
/* Of an index, from the rules of quadrature; and where a region's edge cuts through their cells. */
static const double QUADRATURE_ERROR = 1e-4, CELL_ERROR = 1e-3;
/* What the regression misses is shared out as its kernel suggests, which may be off by this much of
 * it. */
static const double MISPLACED = 0.25;
/* Outputs that a shared kernel leaves with larger errors are split in two, so many times over. */
static const double SMALL_ERROR = 0.02;
enum { MOST_SPLITS = 3, MOST_SHARING = 64 };

/* The variances of the regressions, and after them of the strays: what a process of variance 1 may
 * add to those. With K = L L' for the real runs and then the invented ones, a stray has the weights
 * L'^-1 z, where z is 0 for the first and normal for the second. */
static variances_t decompose(const regression_t *r) {
    const gp_t *gp = &r->gp;
    const indices_problem_t *p = r->problem;
    int n = gp->points.rows, all = n + INVENTED, outputs = gp->weights.columns;
    double *noises = vec_new(all);
    gp_data_t data = {rows_first(gp->points, all), matrix_new(all, 1), noises, 1};
    vec_fill(n, 1, noises);
    vec_fill(INVENTED, INVENTED_NOISE / growing_kernel_noise(gp), noises + n);
    for (int i = 0; i < INVENTED; i++)
        for (int axis = 0; axis < gp->dimensions; axis++)
            MATRIX_AT(data.points, n + i, axis) = MATRIX_AT(p->draws->points, axis, i);
    size_t size = (size_t)growing_kernel_settings(gp->dimensions) * sizeof *gp->settings;
    gp_t joint = {.kernel = gp->kernel,
                  .dimensions = gp->dimensions,
                  .nominal = gp->nominal,
                  .settings = xmemdup(gp->settings, size)};

    variances_t v = {0};
    if (gp_fit(&joint, &data, 0)) {
        gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
        matrix_t weights = matrix_new(all, outputs + STRAYS);
        double *scores = vec_new(all);
        for (int j = 0; j < outputs; j++)
            vec_copy(n, matrix_column(gp->weights, j), matrix_column(weights, j));
        for (int j = outputs; j < weights.columns; j++) {
            for (int i = n; i < all; i++)
                scores[i] = gsl_ran_ugaussian(rng);
            matrix_apply(joint.whitener, TRANSPOSED, scores, matrix_column(weights, j));
        }
        v = variances_find(&joint, weights, p->distribution, p->draws);
        matrix_free(&weights);
        gsl_rng_free(rng);
        free(scores);
    }
    gp_clear(&joint);
    matrix_free(&data.points);
    matrix_free(&data.values);
    free(noises);
    return v;
}

static double integration_error(const variances_t *v, int part, int output) {
    int count = v->estimates[part].columns;
    double whole = MATRIX_AT(v->parts[PART_WHOLE], output, output);
    double share = MATRIX_AT(v->parts[part], output, output) / whole, squares = 0;
    for (int k = 0; k < count; k++)
        squares += pow(MATRIX_AT(v->estimates[part], output, k) -
                           share * MATRIX_AT(v->estimates[PART_WHOLE], output, k),
                       2);
    if (count == 1)
        return QUADRATURE_ERROR;
    return hypot(sqrt(squares / count / (count - 1)) / whole, CELL_ERROR);
}

/* Gives a part's share of an output's variance, and returns its error. Each stray counts with both
 * signs. The invented runs are too few for fine detail, so the strays' own variance is raised to
 * what the regression is known to miss. */
static double find_share(const variances_t *v, int part, int output, regression_errors_t e,
                         double *share) {
    matrix_t some = v->parts[part], whole = v->parts[PART_WHOLE];
    int first = whole.rows - STRAYS;
    double usual = 0;
    for (int k = first; k < whole.rows; k++)
        usual += fabs(MATRIX_AT(whole, k, k)) / STRAYS;
    double own_scale = fmax(e.scale, usual > 0 ? (e.missed - e.noise) / usual : 0);

    double shares[2 * STRAYS];
    for (int i = 0; i < 2 * STRAYS; i++) {
        int k = first + i / 2;
        double cross = (i % 2 ? 2 : -2) * sqrt(e.scale);
        shares[i] = (MATRIX_AT(some, output, output) + cross * MATRIX_AT(some, output, k) +
                     own_scale * MATRIX_AT(some, k, k)) /
                    (MATRIX_AT(whole, output, output) + cross * MATRIX_AT(whole, output, k) +
                     own_scale * MATRIX_AT(whole, k, k) + e.noise);
    }
    *share = interval_clamp(gsl_stats_mean(shares, 1, COUNT_OF(shares)), 0, 1);
    double unknown = own_scale * usual + e.noise;
    double misplaced = MISPLACED * unknown / (MATRIX_AT(whole, output, output) + unknown);
    double parts[] = {gsl_stats_sd(shares, 1, COUNT_OF(shares)), misplaced,
                      integration_error(v, part, output)};
    return vec_norm(COUNT_OF(parts), parts);
}

/* Infinite where it has no indices. */
static double largest_error(const indices_t *indices, int output) {
    int n = indices->first.rows;
    const double *first = matrix_column(indices->first_error, output),
                 *total = matrix_column(indices->total_error, output);
    if (!vec_is_finite(n, first) || !vec_is_finite(n, total))
        return INFINITY;
    return fmax(vec_largest(n, first), vec_largest(n, total));
}

static indices_t unknown_indices(int dimensions, int outputs) {
    matrix_t a = matrix_new(dimensions, outputs);
    vec_fill(dimensions * outputs, NAN, a.entries);
    return (indices_t){a, matrix_clone(a), matrix_clone(a), matrix_clone(a), vec_new(outputs)};
}

/* Of a regression that is fitted, and has explained so much in its check. A spike that none of the
 * checks has hit shows when its own run is left out. */
static indices_t find_shares(const regression_t *r, const double *explained) {
    indices_t out = unknown_indices(r->points.columns, r->values.columns);
    variances_t v = decompose(r);
    for (int j = 0; j < out.first.columns && v.count; j++) {
        regression_errors_t errors = regression_errors(r, j, 1 - explained[j]);
        out.explained[j] = isnan(explained[j]) ? NAN : 1 - errors.missed;
        for (int k = 0; k < out.first.rows; k++) {
            MATRIX_AT(out.first_error, k, j) =
                find_share(&v, part_first(k), j, errors, &MATRIX_AT(out.first, k, j));
            MATRIX_AT(out.total_error, k, j) =
                find_share(&v, part_total(k), j, errors, &MATRIX_AT(out.total, k, j));
        }
    }
    variances_clear(&v);
    return out;
}

static void widen(matrix_t errors, matrix_t shares, matrix_t others) {
    for (int i = 0; i < errors.rows * errors.columns; i++)
        errors.entries[i] = hypot(errors.entries[i], shares.entries[i] - others.entries[i]);
}

/* With one kernel. The indices may be of any quality. */
static indices_t find_together(const indices_problem_t *p, const int *outputs, int count) {
    indices_t out = unknown_indices(p->points.columns, count);
    regression_t r = regression_gather(p, outputs, count);
    if (!regression_fit(&r, out.explained) || p->draws->points.columns == 0) {
        regression_clear(&r);
        return out;
    }

    regression_t inner;
    if (regression_without_edge(&r, &inner)) {
        indices_t checked = out, others = find_shares(&inner, checked.explained);
        out = find_shares(&r, checked.explained);
        widen(out.first_error, out.first, others.first);
        widen(out.total_error, out.total, others.total);
        indices_clear(&others);
        indices_clear(&checked);
    }
    regression_clear(&inner);
    regression_clear(&r);
    return out;
}

/* Keeps in `out` what is better than it has. The list of outputs is spoilt. */
static void find_by_halves(const indices_problem_t *p, int *outputs, int count, int splits,
                           indices_t *out) {
    indices_t found = find_together(p, outputs, count);
    const matrix_t from[] = {found.first, found.total, found.first_error, found.total_error},
                   to[] = {out->first, out->total, out->first_error, out->total_error};
    int poor = 0;
    for (int j = 0; j < count; j++) {
        int output = outputs[j];
        double error = largest_error(&found, j), before = largest_error(out, output);
        bool holds =
            found.explained[j] >= INDICES_LEAST_EXPLAINED && error <= INDICES_LARGEST_ERROR;
        bool is_better = holds && error < before;
        if (is_better || isinf(before))
            out->explained[output] = found.explained[j];
        for (int i = 0; is_better && i < COUNT_OF(from); i++)
            vec_copy(from[i].rows, matrix_column(from[i], j), matrix_column(to[i], output));
        if (largest_error(out, output) > SMALL_ERROR && !isnan(found.explained[j]))
            outputs[poor++] = output;
    }
    indices_clear(&found);
    if (count == 1 || splits == MOST_SPLITS)
        return;
    if (poor > 1)
        find_by_halves(p, outputs, poor / 2, splits + 1, out);
    if (poor > 0)
        find_by_halves(p, outputs + poor / 2, poor - poor / 2, splits + 1, out);
}

static bool have_the_same_runs(matrix_t values, int a, int b) {
    for (int i = 0; i < values.rows; i++)
        if (!isfinite(MATRIX_AT(values, i, a)) != !isfinite(MATRIX_AT(values, i, b)))
            return false;
    return true;
}

indices_t indices_find(const indices_problem_t *p) {
    int outputs = p->values.columns;
    indices_t out = unknown_indices(p->points.columns, outputs);
    bool *is_done = xcalloc((size_t)outputs, sizeof *is_done);
    for (int first = 0; first < outputs; first++) {
        int group[MOST_SHARING], count = 0;
        for (int j = first; j < outputs && count < MOST_SHARING && (count || j == first); j++) {
            if (!is_done[j] && have_the_same_runs(p->values, first, j)) {
                is_done[j] = true;
                group[count++] = j;
            }
        }
        if (count > 0)
            find_by_halves(p, group, count, 0, &out);
    }
    free(is_done);
    return out;
}

void indices_clear(indices_t *indices) {
    matrix_t *matrices[] = {&indices->first, &indices->total, &indices->first_error,
                            &indices->total_error};
    for (int i = 0; i < COUNT_OF(matrices); i++)
        matrix_free(matrices[i]);
    free(indices->explained);
}
