#include "search/errors/formulas.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/eigen.h"
#include "search/numeric/interval.h"
#include "search/numeric/vector.h"

/* A formula bends if, one error away, it is off its tangent by this share of its own error. */
static const double NOTABLE_BEND = 0.1;
/* They give the ends to 1 % of the width. */
enum { DRAWS = 10000 };

static const model_spec_t *model_of(const formulas_t *f) {
    return &f->covariance->project->model;
}

static void evaluate(const formulas_t *f, const double *move, bool keeps_bounds, double *out) {
    const model_spec_t *model = model_of(f);
    value_t *values = xmemdup(f->values, (size_t)model->parameter_count * sizeof(value_t));
    for (int k = 0; k < f->parameter_count; k++) {
        const parameter_t *p = f->parameters[k].parameter;
        double *number = &values[p - model->parameters].number;
        *number = p->log ? *number * exp(move[k]) : *number + move[k];
        if (keeps_bounds)
            *number = interval_clamp(*number, p->min, p->max);
    }
    tree_t tree;
    err_t ignored;
    tree_init(&tree, f->covariance->project, NULL, 0, values, &ignored);
    for (int i = 0; i < model->derived_count; i++) {
        value_t value = tree.vars.items[model->parameter_count + i].value;
        out[i] = value.text ? NAN : value.number;
    }
    tree_clear(&tree);
    free(values);
}

void formulas_evaluate(const formulas_t *f, const double *move, double *out) {
    evaluate(f, move, false, out);
}

/* Gives moves, one after the other, that are independent and each span half an interval. An
 * undetermined parameter does not move. The caller frees them. */
static double *find_moves(const formulas_t *f) {
    const covariance_t *c = f->covariance;
    size_t n = (size_t)f->parameter_count;
    double *errors = xcalloc(2 * n * (n + 1), sizeof *errors);
    double *variances = errors + n;
    double *correlations = variances + n;
    double *axes = correlations + n * n;
    for (size_t a = 0; a < n; a++)
        errors[a] = fmax(0, covariance_error(c, f->parameters[a].gradient));
    for (size_t a = 0; a < n; a++)
        for (size_t b = 0; errors[a] > 0 && b < n; b++)
            if (errors[b] > 0)
                correlations[a * n + b] =
                    covariance_between(c, c->matrix, f->parameters[a].gradient,
                                       f->parameters[b].gradient) /
                    (errors[a] * errors[b]);
    eigen_symmetric((int)n, correlations, variances, axes);

    double *moves = xcalloc(n * n, sizeof *moves);
    for (size_t k = 0; k < n; k++)
        for (size_t a = 0; a < n; a++)
            moves[k * n + a] =
                c->student * errors[a] * axes[a * n + k] * sqrt(fmax(0, variances[k]));
    free(errors);
    return moves;
}

/* Returns whether any does. */
static bool find_bent(const formulas_t *f, const double *moves, const quantity_t *derived,
                      bool *bends) {
    size_t n = (size_t)f->parameter_count;
    size_t count = (size_t)model_of(f)->derived_count;
    double *ahead = xcalloc(2 * count + n, sizeof *ahead);
    double *behind = ahead + count;
    double *back = behind + count;
    bool any = false;
    for (size_t k = 0; k < n; k++) {
        vector_copy((int)n, moves + k * n, back);
        vector_scale((int)n, -1, back);
        evaluate(f, moves + k * n, false, ahead);
        evaluate(f, back, false, behind);
        for (size_t i = 0; i < count; i++) {
            double bend = fabs((ahead[i] + behind[i]) / 2 - derived[i].value);
            bool has_error = isfinite(derived[i].error + derived[i].value);
            if (has_error &&
                !(bend <= NOTABLE_BEND * derived[i].error + 1e-12 * fabs(derived[i].value)))
                any = bends[i] = true;
        }
    }
    free(ahead);
    return any;
}

/* DRAWS numbers for each derived value, for the caller to free. */
static double *draw_values(const formulas_t *f, const double *moves) {
    size_t n = (size_t)f->parameter_count;
    size_t count = (size_t)model_of(f)->derived_count;
    double *draws = xcalloc(count * DRAWS, sizeof *draws);
    double *move = xcalloc(n + count, sizeof *move);
    double *values = move + n;
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    for (size_t draw = 0; draw < DRAWS; draw++) {
        memset(move, 0, n * sizeof *move);
        for (size_t k = 0; k < n; k++)
            vector_add((int)n, gsl_ran_ugaussian(rng), moves + k * n, move);
        evaluate(f, move, true, values);
        for (size_t i = 0; i < count; i++)
            draws[i * DRAWS + draw] = values[i];
    }
    gsl_rng_free(rng);
    free(move);
    return draws;
}

/* An interval that would leave out the best value, as that of a square near zero, reaches to it. */
static void take_interval(quantity_t *q, double *draws) {
    size_t count = 0;
    for (size_t draw = 0; draw < DRAWS; draw++)
        if (isfinite(draws[draw]))
            draws[count++] = draws[draw];
    if (count == 0)
        return;
    gsl_sort(draws, 1, count);
    double tail = gsl_cdf_ugaussian_Q(1);
    q->low = fmin(q->value, gsl_stats_quantile_from_sorted_data(draws, 1, count, tail));
    q->high = fmax(q->value, gsl_stats_quantile_from_sorted_data(draws, 1, count, 1 - tail));
    q->error = (q->high - q->low) / 2;
}

void formulas_follow_bends(const formulas_t *f, quantity_t *derived) {
    size_t count = (size_t)model_of(f)->derived_count;
    if (count == 0 || f->parameter_count == 0)
        return;
    double *moves = find_moves(f);
    bool *bends = xcalloc(count, sizeof *bends);
    double *draws = find_bent(f, moves, derived, bends) ? draw_values(f, moves) : NULL;
    for (size_t i = 0; draws && i < count; i++)
        if (bends[i])
            take_interval(&derived[i], draws + i * DRAWS);
    free(draws);
    free(bends);
    free(moves);
}
