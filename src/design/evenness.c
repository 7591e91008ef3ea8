#include "design/evenness.h"

#include <float.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "design/statistics.h"
#include "linalg/factor.h"
#include "linalg/rows.h"
#include "linalg/vector.h"
#include "surrogate/terms.h"
#include "util/interval.h"
#include "util/mem.h"

/* The further samples have so many points in all. From 64 samples, an error is known to 9 %.
 */
enum { REPEATED_POINTS = 1 << 18, LEAST_REPEATS = 64, MOST_REPEATS = 128 };
enum { SIZE_STEP = 16 };
static const double FEWER_TERMS = 0.85;
/* Keeps a fit defined where its terms are not independent, as the powers of a choice are not. */
static const double RIDGE = 1e-10;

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
    matrix_t points;  /* that are learnt from */
    matrix_t centred; /* the values there less their means, and 0 where they are not known */
    double *means;
    fit_t excesses, failing;
    double *misfits; /* per constraint: the usual error of its fit */
} stand_in_t;

static double centred_value(const stand_in_t *s, matrix_t values, int point, int column) {
    double value = MATRIX_AT(values, point, column);
    return isnan(value) ? 0 : value - s->means[column];
}

static void centre_values(stand_in_t *s, matrix_t values) {
    s->means = vec_new(values.columns);
    s->centred = matrix_new(s->points.rows, values.columns);
    for (int j = 0; j < values.columns; j++) {
        s->means[j] = statistics_of((size_t)values.rows, matrix_column(values, j)).mean;
        for (int i = 0; i < s->points.rows; i++)
            MATRIX_AT(s->centred, i, j) = centred_value(s, values, i, j);
    }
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
    int n = d->points.rows < EVENNESS_LEARNT ? d->points.rows : EVENNESS_LEARNT, allowed = 0;
    s->points = rows_first(d->points, n);
    bool *is_judged = xcalloc((size_t)n, sizeof *is_judged);
    matrix_t failing = matrix_new(n, 1);
    for (int i = 0; i < n; i++) {
        allowed += d->allowed[i];
        failing.entries[i] = o->failed[i] ? 1 : -1;
        is_judged[i] = true;
        for (int k = 0; k < o->excesses.columns; k++)
            is_judged[i] = is_judged[i] && isfinite(MATRIX_AT(o->excesses, i, k));
    }
    centre_values(s, o->values);
    s->terms = terms_make(allowed, d->points.columns);
    terms_extend(&s->terms, s->points, o->excesses, is_judged);
    terms_extend(&s->terms, s->points, failing, d->allowed);
    terms_extend(&s->terms, s->points, s->centred, d->allowed);

    matrix_t basis = terms_evaluate(&s->terms, s->points);
    s->failing = fit_where(basis, failing, d->allowed);
    s->excesses = fit_where(basis, o->excesses, is_judged);
    s->misfits = vec_new(o->excesses.columns);
    for (int k = 0; k < o->excesses.columns; k++)
        s->misfits[k] = median_size(n, matrix_column(s->excesses.missed, k), is_judged) + DBL_MIN;
    matrix_free(&failing);
    free(is_judged);
    return basis;
}

/* That an allowed point is feasible, given the fitted excesses and the fit of failing there. */
static double chance_at(const stand_in_t *s, matrix_t excesses, int point, double failing) {
    double chance = failing < 0;
    for (int k = 0; k < excesses.columns; k++)
        chance *= erfc(MATRIX_AT(excesses, point, k) / s->misfits[k] * M_SQRT1_2) / 2;
    return chance;
}

/* Further samples of one size. Each matrix has a column for each. */
typedef struct {
    int size;
    matrix_t all;     /* the means of the terms */
    matrix_t allowed; /* the same, with 0 for the points that are not allowed */
    matrix_t yields;
} repeats_t;

static repeats_t repeat(const stand_in_t *s, int size) {
    int count = (int)interval_clamp((double)REPEATED_POINTS / size, LEAST_REPEATS, MOST_REPEATS);
    repeats_t r = {size, matrix_new(s->terms.count, count), matrix_new(s->terms.count, count),
                   matrix_new(1, count)};
    matrix_t points = matrix_new(size, s->drawing->points.columns);
    bool *allowed = xcalloc((size_t)size, sizeof *allowed);
    double *weights = vec_new(2 * size), *failing = weights + size;
    for (int k = 0; k < count; k++) {
        s->drawing->draw(s->drawing->context, points, allowed);
        matrix_t basis = terms_evaluate(&s->terms, points);
        matrix_t excesses = matrix_product(basis, AS_IS, s->excesses.coefficients, AS_IS);
        matrix_apply(basis, AS_IS, s->failing.coefficients.entries, failing);
        vec_fill(size, 1.0 / size, weights);
        matrix_apply(basis, TRANSPOSED, weights, matrix_column(r.all, k));
        for (int i = 0; i < size; i++) {
            weights[i] *= allowed[i];
            r.yields.entries[k] += weights[i] * chance_at(s, excesses, i, failing[i]);
        }
        matrix_apply(basis, TRANSPOSED, weights, matrix_column(r.allowed, k));
        matrix_free(&basis);
        matrix_free(&excesses);
    }
    matrix_free(&points);
    free(weights);
    free(allowed);
    return r;
}

/* A large sample is halved until it can be repeated, which keeps the balance of Sobol points as it
 * is. A smaller one yet then shows by what power of the size a variance falls. */
typedef struct {
    repeats_t large, small;
    double steps; /* from the large size to the sample's, in units of that from the small one */
} trial_t;

static trial_t try_out(const stand_in_t *s) {
    size_t size = s->drawing->count;
    while (size > REPEATED_POINTS / LEAST_REPEATS)
        size /= 2;
    trial_t t = {.large = repeat(s, (int)size),
                 .steps = log((double)s->drawing->count / (double)size) / log(SIZE_STEP)};
    if (t.steps > 0)
        t.small = repeat(s, (int)size / SIZE_STEP);
    return t;
}

/* The variance over the columns, of a sum of their first entries. */
static double variance_of(matrix_t means, int count, const double *coefficients) {
    double *sums = vec_new(means.columns);
    for (int k = 0; k < means.columns; k++)
        sums[k] = vec_dot(count, matrix_column(means, k), coefficients);
    double variance = gsl_stats_variance(sums, 1, (size_t)means.columns);
    free(sums);
    return variance;
}

/* That variance for samples of the true size, times that size, as s^2 is for random ones. */
static double scaled_variance(const trial_t *t, matrix_t large, matrix_t small, int count,
                              const double *coefficients) {
    double variance = t->large.size * variance_of(large, count, coefficients);
    if (t->steps == 0)
        return variance;
    double fall = variance / (t->small.size * variance_of(small, count, coefficients));
    return variance * pow(interval_clamp(fall, 1.0 / SIZE_STEP, 1), t->steps);
}

/* For each value, the regression that bounds the error of its mean most closely. */
typedef struct {
    /* A derived value may be known where no run is allowed, and is then fitted there too. */
    bool *is_everywhere;
    matrix_t coefficients;
    double *explained; /* as scaled_variance gives it */
    double *rest;      /* the sum of squares that it misses */
} choice_t;

/* Tries the regressions on the first terms, which `basis` has. */
static void try_terms(const stand_in_t *s, const trial_t *t, matrix_t basis, bool everywhere,
                      choice_t *c) {
    int n = basis.rows;
    fit_t fit = fit_where(basis, s->centred, everywhere ? NULL : s->drawing->allowed);
    matrix_t large = everywhere ? t->large.all : t->large.allowed;
    matrix_t small = everywhere ? t->small.all : t->small.allowed;
    for (int j = 0; j < s->centred.columns; j++) {
        if (c->is_everywhere[j] != everywhere)
            continue;
        const double *coefficients = matrix_column(fit.coefficients, j);
        double explained = scaled_variance(t, large, small, basis.columns, coefficients);
        double rest = pow(vec_norm(n, matrix_column(fit.missed, j)), 2);
        if (!(n * explained + rest < n * c->explained[j] + c->rest[j]))
            continue;
        c->explained[j] = explained;
        c->rest[j] = rest;
        vec_fill(c->coefficients.rows, 0, matrix_column(c->coefficients, j));
        vec_copy(basis.columns, coefficients, matrix_column(c->coefficients, j));
    }
    clear_fit(&fit);
}

/* Adds what the regressions miss of the later points, among which a rare event may be. */
static void check_later_points(const stand_in_t *s, matrix_t values, choice_t *c) {
    const drawing_t *d = s->drawing;
    for (int first = s->points.rows; first < values.rows; first += EVENNESS_LEARNT) {
        matrix_t points =
            matrix_new((int)fmin(values.rows - first, EVENNESS_LEARNT), d->points.columns);
        for (int axis = 0; axis < points.columns; axis++)
            vec_copy(points.rows, matrix_column(d->points, axis) + first,
                     matrix_column(points, axis));
        matrix_t basis = terms_evaluate(&s->terms, points);
        matrix_t fitted = matrix_product(basis, AS_IS, c->coefficients, AS_IS);
        for (int j = 0; j < values.columns; j++)
            for (int i = 0; i < points.rows; i++)
                if (c->is_everywhere[j] || d->allowed[first + i])
                    c->rest[j] +=
                        pow(centred_value(s, values, first + i, j) - MATRIX_AT(fitted, i, j), 2);
        matrix_free(&points);
        matrix_free(&basis);
        matrix_free(&fitted);
    }
}

/* The last terms may run wild beyond the points, which adds a scatter that the outputs do not have.
 * Any first ones give a bound, so the least is taken. */
static void judge_values(const stand_in_t *s, const trial_t *t, matrix_t basis, matrix_t values,
                         double *ratios) {
    choice_t c = {xcalloc((size_t)values.columns, sizeof(bool)),
                  matrix_new(basis.columns, values.columns), vec_new(values.columns),
                  vec_new(values.columns)};
    vec_fill(values.columns, INFINITY, c.rest);
    for (int j = 0; j < values.columns; j++)
        for (int i = 0; i < basis.rows; i++)
            if (!s->drawing->allowed[i] && !isnan(MATRIX_AT(values, i, j)))
                c.is_everywhere[j] = true;
    for (int count = basis.columns; count > 0; count = (int)(count * FEWER_TERMS)) {
        try_terms(s, t, matrix_view(basis.rows, count, basis.entries), false, &c);
        try_terms(s, t, matrix_view(basis.rows, count, basis.entries), true, &c);
    }
    check_later_points(s, values, &c);
    for (int j = 0; j < values.columns; j++) {
        double squares = 0;
        for (int i = 0; i < values.rows; i++)
            squares += pow(centred_value(s, values, i, j), 2);
        ratios[j] = sqrt(fmin(1, (values.rows * c.explained[j] + c.rest[j]) / squares));
    }
    free(c.is_everywhere);
    matrix_free(&c.coefficients);
    free(c.explained);
    free(c.rest);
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

void evenness_error_ratios(const drawing_t *drawing, const outputs_of_sample_t *o, double *ratios) {
    int values = o->values.columns;
    stand_in_t s = {.drawing = drawing};
    matrix_t basis = fit_stand_in(&s, o);
    trial_t t = try_out(&s);
    judge_values(&s, &t, basis, o->values, ratios);
    double unforeseen, whole;
    judge_chances(&s, basis, o, &unforeseen, &whole);
    double foreseen = scaled_variance(&t, t.large.yields, t.small.yields, 1, &(double){1});
    ratios[values] = sqrt(fmin(1, (foreseen + unforeseen) / whole));

    clear_fit(&s.excesses);
    clear_fit(&s.failing);
    matrix_t *matrices[] = {&s.points,    &s.centred,       &basis,
                            &t.large.all, &t.large.allowed, &t.large.yields,
                            &t.small.all, &t.small.allowed, &t.small.yields};
    for (int i = 0; i < COUNT_OF(matrices); i++)
        matrix_free(matrices[i]);
    free(s.means);
    free(s.misfits);
}
