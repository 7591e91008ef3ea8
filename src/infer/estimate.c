#include "infer/estimate.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <stdio.h>
#include <stdlib.h>

#include "derive/differences.h"
#include "linalg/vector.h"
#include "util/cancel.h"
#include "util/mem.h"

/* A formula bends if, over the first draws, it is off its tangent by this share of its error as a
 * root mean square. A parabola is then off by a tenth at the interval's ends. */
static const double NOTABLE_BEND = 0.17;
/* All draws give the ends to 1 % of the width. */
enum { FIRST_DRAWS = 200, DRAWS = 10000 };
/* Between the ends of a range, where a formula may turn. */
enum { RANGE_STEPS = 200 };

estimate_t estimate_of_draws(int count, double *draws) {
    size_t n = (size_t)count;
    if (count < 2 || !vec_is_finite(count, draws))
        return estimate_unknown(NAN);
    gsl_sort(draws, 1, n);
    return (estimate_t){
        .value = gsl_stats_median_from_sorted_data(draws, 1, n),
        .error = gsl_stats_sd(draws, 1, n),
        .low = gsl_stats_quantile_from_sorted_data(draws, 1, n, gsl_cdf_ugaussian_P(-1)),
        .high = gsl_stats_quantile_from_sorted_data(draws, 1, n, gsl_cdf_ugaussian_P(1)),
    };
}

number_text_t estimate_limit_text(double limit, double distance) {
    double digits = 3 + floor(log10(fabs(limit))) - floor(log10(distance));
    number_text_t text;
    snprintf(text.text, sizeof text.text, "%.*g", (int)fmin(fmax(digits, 3), 15), limit);
    return text;
}

/* An interval that would leave out the best value, as that of a square near zero, reaches to it. */
static void set_interval(estimate_t *e, double low, double high) {
    e->low = fmin(e->value, low);
    e->high = fmax(e->value, high);
    e->error = (e->high - e->low) / 2;
}

static void keep_within_bounds(const formulas_t *f, double *x) {
    for (int i = 0; i < f->parameters; i++)
        x[i] = fmin(fmax(x[i], f->variables[i].low), f->variables[i].high);
}

static void draw_point(const formulas_t *f, matrix_t moves, gsl_rng *rng, double *x) {
    vec_copy(f->parameters, f->x, x);
    for (int k = 0; k < moves.columns; k++)
        vec_add(f->parameters, gsl_ran_gaussian_ziggurat(rng, 1), matrix_column(moves, k), x);
}

/* The move of one error along which a formula rises fastest; for the caller to free. */
static double *steepest_move(matrix_t jacobian, matrix_t moves, int formula) {
    double *move = vec_new(moves.rows);
    double squares = 0;
    for (int k = 0; k < moves.columns; k++) {
        double rise = 0;
        for (int i = 0; i < moves.rows; i++)
            rise += MATRIX_AT(jacobian, formula, i) * MATRIX_AT(moves, i, k);
        vec_add(moves.rows, rise, matrix_column(moves, k), move);
        squares += rise * rise;
    }
    vec_scale(moves.rows, squares > 0 ? 1 / sqrt(squares) : 0, move);
    return move;
}

static double value_along(const formulas_t *f, int formula, const double *move, double share) {
    double *x = vec_clone(f->parameters, f->x);
    double *values = vec_new(f->count);
    vec_add(f->parameters, share, move, x);
    keep_within_bounds(f, x);
    f->evaluate(f->context, x, values);
    double value = isfinite(values[formula]) ? values[formula] : NAN;
    free(values);
    free(x);
    return value;
}

/* The least or the greatest value within one error: each step goes to that of the tangent at the
 * last. NaN if the formula has no value there. */
static double extreme_of(const formulas_t *f, matrix_t jacobian, matrix_t moves, int formula,
                         int side) {
    enum { STEPS = 8 };
    double *move = steepest_move(jacobian, moves, formula);
    double extreme = value_along(f, formula, move, side);
    for (int step = 0; step < STEPS && !isnan(extreme); step++) {
        double *x = vec_clone(f->parameters, f->x);
        vec_add(f->parameters, side, move, x);
        keep_within_bounds(f, x);
        matrix_t there =
            differences_of(f->evaluate, f->context, f->count, f->parameters, f->variables, x);
        free(move);
        move = steepest_move(there, moves, formula);
        double value = value_along(f, formula, move, side);
        extreme = side > 0 ? fmax(extreme, value) : fmin(extreme, value);
        matrix_free(&there);
        free(x);
    }
    free(move);
    return extreme;
}

/* Draws beyond a pole come back in the wrong tail, and those without a value are missing from
 * theirs. Where there are such, the interval is the formula's range within one error, as a profile
 * would find it. Returns the share of the draws that is left out. */
static double take_draws(const formulas_t *f, matrix_t jacobian, matrix_t moves, int formula,
                         int count, double *draws, estimate_t *e) {
    static const double FAR_TAIL = 100; /* widths of the interval */
    estimate_t drawn = estimate_of_draws(count, draws);
    double left_out = 1 - (double)count / DRAWS;
    if (isnan(drawn.value))
        return left_out;
    if (left_out > 0 || draws[count - 1] - draws[0] > FAR_TAIL * (drawn.high - drawn.low)) {
        double low = extreme_of(f, jacobian, moves, formula, -1);
        double high = extreme_of(f, jacobian, moves, formula, 1);
        if (low <= e->value && e->value <= high && low < high) {
            set_interval(e, low, high);
            return 0;
        }
    }
    set_interval(e, drawn.low, drawn.high);
    return left_out;
}

void formulas_follow_bends(const formulas_t *f, matrix_t jacobian, matrix_t moves,
                           estimate_t *estimates, double *undefined) {
    arena_t arena = {0};
    double *x = arena_own(&arena, vec_new(f->parameters));
    double *step = arena_own(&arena, vec_new(f->parameters));
    double *values = arena_own(&arena, vec_new(f->count));
    double *tangents = arena_own(&arena, vec_new(f->count));
    double *squares = arena_own(&arena, vec_new(f->count));
    bool *bends = arena_calloc(&arena, (size_t)f->count, sizeof *bends);
    int *counts = arena_calloc(&arena, (size_t)f->count, sizeof *counts);
    matrix_t draws = matrix_new(DRAWS, f->count);
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);

    bool any_bends = false;
    for (int draw = 0; draw < (any_bends ? DRAWS : FIRST_DRAWS) && !cancel_requested(); draw++) {
        draw_point(f, moves, rng, x);
        vec_subtract(f->parameters, x, f->x, step);
        matrix_apply(jacobian, AS_IS, step, tangents);
        keep_within_bounds(f, x);
        f->evaluate(f->context, x, values);
        for (int i = 0; i < f->count; i++) {
            const estimate_t *e = &estimates[i];
            if (isfinite(values[i]))
                MATRIX_AT(draws, counts[i]++, i) = values[i];
            if (draw >= FIRST_DRAWS || !isfinite(e->value + e->error))
                continue;
            squares[i] += pow(values[i] - e->value - tangents[i], 2) / FIRST_DRAWS;
            if (!(sqrt(squares[i]) <= NOTABLE_BEND * e->error + 1e-12 * fabs(e->value)))
                any_bends = bends[i] = true;
        }
    }
    for (int i = 0; i < f->count; i++)
        undefined[i] = bends[i] ? take_draws(f, jacobian, moves, i, counts[i],
                                             matrix_column(draws, i), &estimates[i])
                                : 0;
    gsl_rng_free(rng);
    matrix_free(&draws);
    arena_clear(&arena);
}

/* It looks ever more closely at the place where the formula is farthest from its best value, for as
 * long as that is not at an end. */
bool formulas_follow_pole(const formulas_t *f, matrix_t jacobian, matrix_t moves, int formula,
                          estimate_t *e, double gap[2]) {
    enum { HALF_STEPS = 10, LOOKS = 11 };
    static const double ENDLESS = 1e4; /* times its change at the ends */
    double *move = steepest_move(jacobian, moves, formula);
    double before = value_along(f, formula, move, -1), after = value_along(f, formula, move, 1);
    double least = e->value, most = e->value, place = 0;
    for (int look = 0; look < LOOKS && fabs(place) < 1; look++) {
        double middle = place;
        for (int k = -HALF_STEPS; k <= HALF_STEPS; k++) {
            double share = fmin(fmax(middle + k * pow(HALF_STEPS, -1 - look), -1), 1);
            double value = value_along(f, formula, move, share);
            if (fabs(value - e->value) > fmax(most - e->value, e->value - least))
                place = share;
            least = fmin(least, value);
            most = fmax(most, value);
        }
        /* One that has turned back may have its pole just short of the end. */
        if (fabs(place) == 1 && place * ((place > 0 ? after : before) - e->value) < 0)
            place *= 1 - 1e-12;
    }
    free(move);
    double far = ENDLESS * fmax(fabs(before - e->value), fabs(after - e->value));
    bool is_open_below = far > 0 && e->value - least > far;
    bool is_open_above = far > 0 && most - e->value > far;
    if (!is_open_below && !is_open_above)
        return false;
    if (is_open_below && is_open_above) {
        gap[0] = fmin(before, after);
        gap[1] = fmax(before, after);
    }
    set_interval(e, is_open_below ? -INFINITY : fmin(before, after),
                 is_open_above ? INFINITY : fmax(before, after));
    return true;
}

bool formulas_follow_range(const formulas_t *f, int formula, int parameter, double low, double high,
                           estimate_t *estimate) {
    double *x = vec_clone(f->parameters, f->x);
    double *values = vec_new(f->count);
    double least = INFINITY;
    double most = -INFINITY;
    bool is_finite = isfinite(high - low);
    for (int k = 0; is_finite && k <= RANGE_STEPS; k++) {
        x[parameter] = low + (high - low) * k / RANGE_STEPS;
        f->evaluate(f->context, x, values);
        is_finite = isfinite(values[formula]);
        least = fmin(least, values[formula]);
        most = fmax(most, values[formula]);
    }
    if (is_finite)
        set_interval(estimate, least, most);
    free(values);
    free(x);
    return is_finite;
}
