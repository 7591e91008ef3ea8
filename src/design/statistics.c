#include "design/statistics.h"

#include <float.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "design/rows.h"
#include "design/terms.h"
#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/interval.h"
#include "util/mem.h"

/* The further samples have so many points in all. The least number of them fixes an error to 9 %.
 */
enum { REPEATED_POINTS = 1 << 18, LEAST_REPEATS = 64, MOST_REPEATS = 128 };
/* Keeps a fit defined where its terms are not independent, as the powers of a choice are not. */
static const double RIDGE = 1e-10;

statistics_t statistics_of(size_t count, const double *values) {
    double *known = xcalloc(count, sizeof *known);
    size_t n = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[n++] = values[i];

    statistics_t s = {NAN, NAN, NAN, NAN, NAN, NAN};
    if (n > 0) {
        gsl_sort(known, 1, n);
        s.mean = gsl_stats_mean(known, 1, n);
        s.q05 = gsl_stats_quantile_from_sorted_data(known, 1, n, 0.05);
        s.q50 = gsl_stats_quantile_from_sorted_data(known, 1, n, 0.5);
        s.q95 = gsl_stats_quantile_from_sorted_data(known, 1, n, 0.95);
    }
    if (n > 1) {
        s.s = gsl_stats_sd_m(known, 1, n, s.mean);
        s.error = s.s / sqrt((double)n);
    }
    free(known);
    return s;
}

/* Regressions on some of the points. */
typedef struct {
    matrix_t coefficients; /* a column for each output */
    matrix_t missed;       /* a row for each point: what the others' fit lacks there; or 0 */
} fit_t;

/* Where a point is left out, its residual grows by 1 / (1 - leverage). `wanted` may be NULL. */
static fit_t fit_where(matrix_t basis, matrix_t outputs, const bool *wanted) {
    matrix_t a = matrix_clone(basis), missed = matrix_clone(outputs);
    for (int i = 0; wanted && i < a.rows; i++) {
        for (int j = 0; !wanted[i] && j < a.columns; j++)
            MATRIX_AT(a, i, j) = 0;
        for (int j = 0; !wanted[i] && j < missed.columns; j++)
            MATRIX_AT(missed, i, j) = 0;
    }
    matrix_t normal = matrix_gram(a), coefficients = matrix_product(a, TRANSPOSED, missed, AS_IS);
    for (int j = 0; j < normal.rows; j++)
        MATRIX_AT(normal, j, j) += RIDGE * (MATRIX_AT(normal, j, j) + 1);
    cholesky_factor(normal);
    cholesky_solve(normal, coefficients);
    matrix_t fitted = matrix_product(a, AS_IS, coefficients, AS_IS), white = matrix_transposed(a);
    cholesky_solve_half(normal, AS_IS, white);
    for (int i = 0; i < a.rows; i++) {
        double leverage = pow(vec_norm(white.rows, matrix_column(white, i)), 2);
        for (int j = 0; j < missed.columns; j++)
            MATRIX_AT(missed, i, j) =
                (MATRIX_AT(missed, i, j) - MATRIX_AT(fitted, i, j)) / fmax(1 - leverage, RIDGE);
    }
    matrix_t *matrices[] = {&a, &normal, &fitted, &white};
    for (int i = 0; i < COUNT_OF(matrices); i++)
        matrix_free(matrices[i]);
    return (fit_t){coefficients, missed};
}

static void clear_fit(fit_t *fit) {
    matrix_free(&fit->coefficients);
    matrix_free(&fit->missed);
}

/* What stands in for the calculator in further samples. */
typedef struct {
    const drawing_t *drawing;
    terms_t terms;
    /* The values less their means, and 0 where they are not known. A derived value may be known
     * where no run is allowed. */
    matrix_t centred;
    fit_t everywhere, where_allowed;
    fit_t excesses, failing;
    double *blurs; /* per constraint: the usual error of its fit */
} stand_in_t;

static matrix_t centred_values(matrix_t values) {
    matrix_t centred = matrix_clone(values);
    for (int j = 0; j < values.columns; j++) {
        double *y = matrix_column(centred, j);
        double mean = statistics_of((size_t)values.rows, y).mean;
        for (int i = 0; i < values.rows; i++)
            y[i] = isnan(y[i]) ? 0 : y[i] - mean;
    }
    return centred;
}

static double median_size(int count, const double *numbers, const bool *wanted) {
    matrix_t sizes = rows_where(matrix_view(count, 1, numbers), count, wanted);
    for (int i = 0; i < sizes.rows; i++)
        sizes.entries[i] = fabs(sizes.entries[i]);
    double median = gsl_stats_median(sizes.entries, 1, (size_t)sizes.rows);
    matrix_free(&sizes);
    return median;
}

/* Returns the terms' values at the points. */
static matrix_t fit_stand_in(stand_in_t *s, const outputs_of_sample_t *o) {
    const drawing_t *d = s->drawing;
    int n = d->points.rows, allowed = 0;
    bool *is_judged = xcalloc((size_t)n, sizeof *is_judged);
    matrix_t failing = matrix_new(n, 1);
    for (int i = 0; i < n; i++) {
        allowed += d->allowed[i];
        failing.entries[i] = o->failed[i] ? 1 : -1;
        is_judged[i] = true;
        for (int k = 0; k < o->excesses.columns; k++)
            is_judged[i] = is_judged[i] && isfinite(MATRIX_AT(o->excesses, i, k));
    }
    s->centred = centred_values(o->values);
    s->terms = terms_make(allowed, d->points.columns);
    terms_extend(&s->terms, d->points, o->excesses, is_judged);
    terms_extend(&s->terms, d->points, failing, d->allowed);
    terms_extend(&s->terms, d->points, s->centred, d->allowed);

    matrix_t basis = terms_evaluate(&s->terms, d->points);
    s->everywhere = fit_where(basis, s->centred, NULL);
    s->where_allowed = fit_where(basis, s->centred, d->allowed);
    s->failing = fit_where(basis, failing, d->allowed);
    s->excesses = fit_where(basis, o->excesses, is_judged);
    s->blurs = vec_new(o->excesses.columns);
    for (int k = 0; k < o->excesses.columns; k++)
        s->blurs[k] = median_size(n, matrix_column(s->excesses.missed, k), is_judged) + DBL_MIN;
    matrix_free(&failing);
    free(is_judged);
    return basis;
}

/* That an allowed point is feasible, given the fitted excesses and the fit of failing there. */
static double chance_at(const stand_in_t *s, matrix_t excesses, int point, double failing) {
    double chance = failing < 0;
    for (int k = 0; k < excesses.columns; k++)
        chance *= erfc(MATRIX_AT(excesses, point, k) / s->blurs[k] * M_SQRT1_2) / 2;
    return chance;
}

/* Gives the variance that the stand-in's means and yield have over samples of this size, times the
 * size. The last is the yield's; after it comes that of independent draws. */
static void repeat(const stand_in_t *s, int size, const bool *is_everywhere, double *variances) {
    int values = s->centred.columns, terms = s->terms.count;
    int repeats = (int)interval_clamp((double)REPEATED_POINTS / size, LEAST_REPEATS, MOST_REPEATS);
    matrix_t points = matrix_new(size, s->drawing->points.columns);
    matrix_t means = matrix_new(repeats, values + 1);
    bool *allowed = xcalloc((size_t)size, sizeof *allowed);
    double *all = vec_new(size), *some = vec_new(size), *failing = vec_new(size);
    double *of_all = vec_new(terms), *of_some = vec_new(terms);
    vec_fill(size, 1.0 / size, all);
    for (int r = 0; r < repeats; r++) {
        s->drawing->draw(s->drawing->context, points, allowed);
        matrix_t basis = terms_evaluate(&s->terms, points);
        matrix_t excesses = matrix_product(basis, AS_IS, s->excesses.coefficients, AS_IS);
        matrix_apply(basis, AS_IS, s->failing.coefficients.entries, failing);
        for (int i = 0; i < size; i++) {
            some[i] = allowed[i] * all[i];
            MATRIX_AT(means, r, values) += some[i] * chance_at(s, excesses, i, failing[i]);
        }
        matrix_apply(basis, TRANSPOSED, all, of_all);
        matrix_apply(basis, TRANSPOSED, some, of_some);
        for (int j = 0; j < values; j++)
            MATRIX_AT(means, r, j) =
                is_everywhere[j]
                    ? vec_dot(terms, of_all, matrix_column(s->everywhere.coefficients, j))
                    : vec_dot(terms, of_some, matrix_column(s->where_allowed.coefficients, j));
        matrix_free(&basis);
        matrix_free(&excesses);
    }
    for (int j = 0; j <= values; j++)
        variances[j] = size * gsl_stats_variance(matrix_column(means, j), 1, (size_t)repeats);
    double yield = gsl_stats_mean(matrix_column(means, values), 1, (size_t)repeats);
    variances[values + 1] = yield * (1 - yield);
    matrix_free(&means);
    matrix_free(&points);
    double *vectors[] = {all, some, failing, of_all, of_some};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        free(vectors[i]);
    free(allowed);
}

/* A large sample is halved until it can be repeated, which keeps the balance of Sobol points as it
 * is. A smaller one yet shows by what power of the size the variances fall. */
static void repeat_whole(const stand_in_t *s, const bool *is_everywhere, double *variances) {
    enum { STEP = 16 };
    size_t size = s->drawing->count;
    while (size > REPEATED_POINTS / LEAST_REPEATS)
        size /= 2;
    repeat(s, (int)size, is_everywhere, variances);
    if (size == s->drawing->count)
        return;
    double *smaller = vec_new(s->centred.columns + 2);
    repeat(s, (int)size / STEP, is_everywhere, smaller);
    double steps = log((double)s->drawing->count / (double)size) / log(STEP);
    for (int j = 0; j <= s->centred.columns; j++)
        variances[j] *= pow(interval_clamp(variances[j] / smaller[j], 1.0 / STEP, 1), steps);
    free(smaller);
}

/* The variance of being feasible that the stand-in does not foresee, and all of it. */
static void judge_chances(const stand_in_t *s, matrix_t basis, const outputs_of_sample_t *o,
                          double *unforeseen, double *whole) {
    int n = basis.rows;
    matrix_t excesses = matrix_product(basis, AS_IS, s->excesses.coefficients, AS_IS);
    double yield = 0;
    *unforeseen = 0;
    for (int i = 0; i < n; i++) {
        if (!s->drawing->allowed[i])
            continue;
        bool is_feasible = !o->failed[i];
        for (int k = 0; k < excesses.columns; k++) {
            double excess = MATRIX_AT(o->excesses, i, k);
            is_feasible = is_feasible && excess <= 0;
            if (isfinite(excess))
                MATRIX_AT(excesses, i, k) = excess - MATRIX_AT(s->excesses.missed, i, k);
        }
        double failing = (o->failed[i] ? 1 : -1) - s->failing.missed.entries[i];
        *unforeseen += pow(is_feasible - chance_at(s, excesses, i, failing), 2) / n;
        yield += is_feasible / (double)n;
    }
    *whole = yield * (1 - yield);
    matrix_free(&excesses);
}

void statistics_error_ratios(const drawing_t *drawing, const outputs_of_sample_t *o,
                             double *ratios) {
    int n = drawing->points.rows, values = o->values.columns;
    stand_in_t s = {.drawing = drawing};
    matrix_t basis = fit_stand_in(&s, o);
    bool *is_everywhere = xcalloc((size_t)values, sizeof *is_everywhere);
    for (int j = 0; j < values; j++)
        for (int i = 0; i < n; i++)
            if (!drawing->allowed[i] && !isnan(MATRIX_AT(o->values, i, j)))
                is_everywhere[j] = true;

    double *variances = vec_new(values + 2);
    repeat_whole(&s, is_everywhere, variances);
    for (int j = 0; j < values; j++) {
        const double *y = matrix_column(s.centred, j);
        const fit_t *fit = is_everywhere[j] ? &s.everywhere : &s.where_allowed;
        double rest = pow(vec_norm(n, matrix_column(fit->missed, j)), 2);
        ratios[j] = sqrt(fmin(1, (n * variances[j] + rest) / vec_dot(n, y, y)));
    }
    double unforeseen, whole;
    judge_chances(&s, basis, o, &unforeseen, &whole);
    ratios[values] = sqrt(fmin(1, (variances[values] + unforeseen) / whole));

    fit_t *fits[] = {&s.everywhere, &s.where_allowed, &s.excesses, &s.failing};
    for (int i = 0; i < COUNT_OF(fits); i++)
        clear_fit(fits[i]);
    matrix_free(&s.centred);
    matrix_free(&basis);
    free(s.blurs);
    free(variances);
    free(is_everywhere);
}
