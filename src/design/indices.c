/* The regression is a Gaussian process. Functions are drawn from its posterior at inducing points
 * all over the distribution, also in the tails that no run has reached and where runs have failed.
 * The indices are the mean of theirs, and the errors their scatter. The variance of the process is
 * calibrated on runs that it has not seen.
 *
 * That still trusts the kernel to extrapolate. So all is done again without the runs at the edge,
 * and the change counts towards the errors too. */
#include "design/indices.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "design/variances.h"
#include "linalg/rows.h"
#include "linalg/vector.h"
#include "util/interval.h"
#include "util/mem.h"

/* The inducing points, with so much noise against rounding; and the draws from the posterior. */
enum { INDUCING = 192, POSTERIOR_DRAWS = 32 };
static const double INDUCING_NOISE = 1e-8;
/* Of an index, from the rules of quadrature; and where a region's edge cuts through their cells. */
static const double QUADRATURE_ERROR = 1e-4, CELL_ERROR = 1e-3;
/* What the regression misses is shared out as its kernel suggests, which may be off by this much of
 * it. */
static const double ATTRIBUTION_ERROR = 0.25;
/* A program often fails where its output does something new. So an index is unsure by this much of
 * the share that lies unseen, and of how far two regressions differ there, in deviations of the
 * runs. */
static const double UNSEEN_ERROR = 0.1, DISAGREEMENT_ERROR = 0.25;
/* Outputs that a shared kernel leaves with larger errors are split in two, so many times over. */
static const double SMALL_ERROR = 0.02;
enum { MOST_SPLITS = 3, MOST_SHARING = 64 };

/* The variances of the posterior means, and after them of draws about those, for a process of
 * variance
 * 1. With K = L L' for the runs and then the inducing points, a draw has the weights L'^-1 z, where
 * z is 0 for the first and normal for the second. */
static variances_t decompose(const regression_t *r) {
    const gp_t *gp = &r->gp;
    const runs_t *p = r->problem;
    int n = gp->points.rows, all = n + INDUCING, outputs = gp->weights.columns;
    double *noises = vec_new(all);
    gp_data_t data = {rows_first(gp->points, all), matrix_new(all, 1), noises, 1};
    vec_fill(n, 1, noises);
    vec_fill(INDUCING, INDUCING_NOISE / growing_kernel_noise(gp), noises + n);
    for (int i = 0; i < INDUCING; i++)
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
        matrix_t weights = matrix_new(all, outputs + POSTERIOR_DRAWS);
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

/* Gives a part's share of an output's variance, and returns its error. Each draw counts with both
 * signs. The inducing points are too few for fine detail, so the draws' own variance is raised to
 * what the regression is known to miss. */
static double find_share(const variances_t *v, int part, int output, regression_errors_t e,
                         double *share) {
    matrix_t some = v->parts[part], whole = v->parts[PART_WHOLE];
    int first = whole.rows - POSTERIOR_DRAWS;
    double usual = 0;
    for (int k = first; k < whole.rows; k++)
        usual += fabs(MATRIX_AT(whole, k, k)) / POSTERIOR_DRAWS;
    double own_scale = fmax(e.scale, usual > 0 ? (e.missed - e.noise) / usual : 0);

    double shares[2 * POSTERIOR_DRAWS];
    for (int i = 0; i < 2 * POSTERIOR_DRAWS; i++) {
        int k = first + i / 2;
        double cross = (i % 2 ? 2 : -2) * sqrt(e.scale);
        shares[i] = (MATRIX_AT(some, output, output) + cross * MATRIX_AT(some, output, k) +
                     own_scale * MATRIX_AT(some, k, k)) /
                    (MATRIX_AT(whole, output, output) + cross * MATRIX_AT(whole, output, k) +
                     own_scale * MATRIX_AT(whole, k, k) + e.noise);
    }
    *share = interval_clamp(gsl_stats_mean(shares, 1, COUNT_OF(shares)), 0, 1);
    double unknown = own_scale * usual + e.noise;
    double attribution = ATTRIBUTION_ERROR * unknown / (MATRIX_AT(whole, output, output) + unknown);
    double parts[] = {gsl_stats_sd(shares, 1, COUNT_OF(shares)), attribution,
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
    return (indices_t){a,
                       matrix_clone(a),
                       matrix_clone(a),
                       matrix_clone(a),
                       xcalloc((size_t)outputs, sizeof(indices_verdict_t)),
                       vec_new(outputs)};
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

static indices_t find_with_errors(const regression_t *r, const regression_t *inner,
                                  const double *explained) {
    int outputs = r->values.columns;
    double *disagreements = vec_new(outputs);
    indices_t others = find_shares(inner, explained);
    indices_t out = find_shares(r, explained);
    regression_disagreement(r, inner, disagreements);
    double unseen = regression_unseen_share(r);
    for (int j = 0; j < outputs; j++) {
        double of_missing = 0;
        if (unseen > 0)
            of_missing = hypot(UNSEEN_ERROR * unseen, DISAGREEMENT_ERROR * sqrt(disagreements[j]));
        for (int k = 0; k < out.first.rows; k++) {
            double *first = &MATRIX_AT(out.first_error, k, j),
                   *total = &MATRIX_AT(out.total_error, k, j);
            *first = hypot(hypot(*first, of_missing),
                           MATRIX_AT(out.first, k, j) - MATRIX_AT(others.first, k, j));
            *total = hypot(hypot(*total, of_missing),
                           MATRIX_AT(out.total, k, j) - MATRIX_AT(others.total, k, j));
        }
    }
    indices_clear(&others);
    free(disagreements);
    return out;
}

static indices_verdict_t verdict_on(const regression_t *r, const indices_t *indices, int output) {
    if (r->points.rows < REGRESSION_LEAST_RUNS)
        return INDICES_FEW_RUNS;
    if (isnan(indices->explained[output]))
        return INDICES_CONSTANT;
    if (indices->explained[output] < REGRESSION_LEAST_EXPLAINED)
        return INDICES_UNEXPLAINED;
    if (r->problem->draws->points.columns == 0)
        return INDICES_THIN_REGION;
    return largest_error(indices, output) <= INDICES_LARGEST_ERROR ? INDICES_FOUND : INDICES_UNSURE;
}

/* The matrices may have numbers whatever the verdicts. */
static indices_t find_with_one_kernel(const runs_t *p, const int *outputs, int count) {
    indices_t out = unknown_indices(p->points.columns, count);
    regression_t r = regression_gather(p, outputs, count), inner = {0};
    if (regression_fit(&r, out.explained) && p->draws->points.columns > 0 &&
        regression_without_edge(&r, &inner)) {
        indices_t found = find_with_errors(&r, &inner, out.explained);
        indices_clear(&out);
        out = found;
    }
    for (int j = 0; j < count; j++)
        out.verdicts[j] = verdict_on(&r, &out, j);
    regression_clear(&inner);
    regression_clear(&r);
    return out;
}

/* Puts into `out` the indices that have smaller errors than those in it, and tries again with each
 * half of the outputs that are still poor. It overwrites their list. */
static void find_by_halves(const runs_t *p, int *outputs, int count, int splits, indices_t *out) {
    indices_t found = find_with_one_kernel(p, outputs, count);
    const matrix_t from[] = {found.first, found.total, found.first_error, found.total_error},
                   to[] = {out->first, out->total, out->first_error, out->total_error};
    int poor = 0;
    for (int j = 0; j < count; j++) {
        int output = outputs[j];
        indices_verdict_t verdict = found.verdicts[j];
        double before = largest_error(out, output);
        bool is_better = verdict == INDICES_FOUND && largest_error(&found, j) < before;
        if (is_better || isinf(before)) {
            out->verdicts[output] = verdict;
            out->explained[output] = found.explained[j];
        }
        for (int i = 0; is_better && i < COUNT_OF(from); i++)
            vec_copy(from[i].rows, matrix_column(from[i], j), matrix_column(to[i], output));
        bool may_gain = verdict == INDICES_FOUND || verdict >= INDICES_UNEXPLAINED;
        if (may_gain && largest_error(out, output) > SMALL_ERROR)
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

indices_t indices_find(const runs_t *p) {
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
    free(indices->verdicts);
    free(indices->explained);
}
