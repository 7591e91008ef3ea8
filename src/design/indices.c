/* The regression is a Gaussian process, which also says what else the output could be. Such other
 * functions are drawn from it, by inventing runs all over the distribution: in the tails that no
 * run has reached, and where runs have failed. The indices are the mean of theirs, and the errors
 * their scatter. How far they may stray is measured on runs that are left out one at a time.
 *
 * That still trusts the kernel to reach beyond the runs. So all is done again without the runs at
 * the edge, and the change counts towards the errors too. */
#include "design/indices.h"

#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "design/rows.h"
#include "design/variances.h"
#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/interval.h"
#include "util/mem.h"

/* Time grows with the cube of the runs. The kernel is tuned on so many at most, and the regression
 * made on so many; further ones only check it. */
enum { MAX_TUNING_RUNS = 400, MAX_RUNS = 1500, TUNING_STEPS = 32 };
/* One run in so many is held back for the check, which needs a few. */
enum { RUNS_PER_CHECK = 5, LEAST_CHECKS = 4 };
/* The runs that are invented, with so much noise against rounding; and the functions drawn. */
enum { INVENTED = 192, STRAYS = 32 };
static const double INVENTED_NOISE = 1e-8;
/* The shares of the runs that each kind of edge has. */
static const double OUTERMOST = 0.03, MOST_BESIDE_MISSING = 0.4;
/* Of an index, from the rules of quadrature; and where a region's edge cuts through their cells. */
static const double QUADRATURE_ERROR = 1e-4, CELL_ERROR = 1e-3;
/* What the regression misses is shared out as its kernel suggests, which may be off by this much of
 * it. */
static const double MISPLACED = 0.25;
/* Values that agree to this share of their size are constant. */
static const double ROUNDING = 1e-13;
/* Outputs that a shared kernel leaves with larger errors are split in two, so many times over. */
static const double SMALL_ERROR = 0.02;
enum { MOST_SPLITS = 3, MOST_SHARING = 64 };

/* Some outputs that the same runs have. */
typedef struct {
    const indices_problem_t *problem;
    matrix_t points, values; /* of those runs; the values have a mean of 0 and a variance of 1 */
    matrix_t missing;        /* the points of the others, as far as they are allowed */
    gp_t gp;
} regression_t;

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

static regression_t gather(const indices_problem_t *p, const int *outputs, int count) {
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

static void clear_regression(regression_t *r) {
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

/* Fits the regression, and gives the share of each output's variance that it has explained in runs
 * that it had not seen. Returns whether that is enough for any. */
static bool fit_and_check(regression_t *r, double *explained) {
    int runs = r->points.rows, outputs = r->values.columns;
    int seen = (int)fmin(runs - floor((double)runs / RUNS_PER_CHECK), MAX_RUNS);
    bool varies = false;
    for (int j = 0; j < outputs; j++) {
        bool is_constant = runs > 1 && vec_largest(runs, matrix_column(r->values, j)) == 0;
        explained[j] = is_constant ? NAN : 0;
        varies = varies || !is_constant;
    }
    if (!varies || runs < RUNS_PER_CHECK * LEAST_CHECKS || !tune_and_fit(r, seen))
        return false;

    double *x = vec_new(r->points.columns), *predicted = vec_new(outputs);
    for (int i = seen; i < runs; i++) {
        gp_predict(&r->gp, rows_get(r->points, i, x), predicted);
        for (int j = 0; j < outputs; j++)
            explained[j] += (1 - pow(predicted[j] - MATRIX_AT(r->values, i, j), 2)) / (runs - seen);
    }
    free(x);
    free(predicted);
    bool holds = false;
    for (int j = 0; j < outputs; j++)
        holds = holds || explained[j] >= INDICES_LEAST_EXPLAINED;
    return holds &&
           fit_first(r, (int)fmin(runs, MAX_RUNS), runs <= MAX_TUNING_RUNS ? TUNING_STEPS / 2 : 0);
}

/* Takes the mark off so many of the least. */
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
    int n = gp->points.rows, missing = (int)((double)r->missing.rows * n / r->points.rows);
    double *outward = vec_new(3 * n), *extreme = outward + n, *near = extreme + n;
    double *x = vec_new(2 * gp->dimensions), *other = x + gp->dimensions;
    for (int i = 0; i < n; i++) {
        rows_get(gp->points, i, x);
        for (int axis = 0; axis < gp->dimensions; axis++)
            outward[i] = fmin(outward[i], -fabs(x[axis] - 0.5));
        for (int j = 0; j < r->values.columns; j++)
            extreme[i] = fmin(extreme[i], -fabs(MATRIX_AT(r->values, i, j)));
        for (int k = 0; k < missing && k < MAX_RUNS; k++)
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

/* The same from the other runs, not yet fitted. */
static regression_t without_edge(const regression_t *r) {
    bool *is_inner = find_inner(r);
    int n = r->gp.points.rows;
    regression_t inner = {.problem = r->problem,
                          .points = rows_where(r->points, n, is_inner),
                          .values = rows_where(r->values, n, is_inner),
                          .gp = new_process(r->problem->distribution)};
    free(is_inner);
    return inner;
}

/* How a regression errs on runs that it is not told. */
typedef struct {
    double missed; /* the mean square, of which `noise` is a part */
    double noise;
    double scale; /* the variance of the process that would account for that */
} errors_t;

/* The kernel was tuned on the runs that are left out, which flatters it where they are few. So it
 * misses at least what it has missed of the runs that were held back. */
static errors_t errors_of(const gp_t *gp, int output, double held_back) {
    int n = gp->points.rows;
    double noise = growing_kernel_noise(gp), of_noise = 0, of_all = 0;
    errors_t e = {0};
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
static double find_share(const variances_t *v, int part, int output, errors_t e, double *share) {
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
        errors_t errors = errors_of(&r->gp, j, 1 - explained[j]);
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
    regression_t r = gather(p, outputs, count);
    if (!fit_and_check(&r, out.explained) || p->draws->points.columns == 0) {
        clear_regression(&r);
        return out;
    }

    regression_t inner = without_edge(&r);
    if (tune_and_fit(&inner, inner.points.rows)) {
        indices_t checked = out, others = find_shares(&inner, checked.explained);
        out = find_shares(&r, checked.explained);
        widen(out.first_error, out.first, others.first);
        widen(out.total_error, out.total, others.total);
        indices_clear(&others);
        indices_clear(&checked);
    }
    clear_regression(&inner);
    clear_regression(&r);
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
