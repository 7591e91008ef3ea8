#include "derive/differences.h"

#include <float.h>
#include <stdlib.h>

#include "derive/noise.h"
#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/interval.h"
#include "util/mem.h"

/* What an exact function is taken to have. */
static const double LEAST_NOISE = 4 * DBL_EPSILON;
/* Of the variable. A shorter step would be lost in the rounding of the variable itself. */
static const double LEAST_STEP = 1e-12;
/* Of the span, for a first step and for any other. They are no round numbers, so that a calculator
 * has to show its digits. */
static const double LONGEST_FIRST_STEP = 0.2097;
static const double LONGEST_STEP = 0.2913;
/* A curve is taken to vary by at least this share of its size. */
static const double LEAST_VARIATION = 1e-4;

/* A column is taken again if its error is so many times the least that a step could give. Lower
 * factors give better columns, and repeat more points. */
static const double FORWARD_SLACK = 5;
static const double CENTRAL_SLACK = 1.6;
/* Relative errors that will do in any case, and that call for the slack of a central difference. */
static const double SMALL_ERROR = 1e-4;
static const double LARGE_ERROR = 0.3;
/* A step of this share of the span may have gone right over a narrow feature. */
static const double SATURATED = 0.2;
/* In haste, this relative error will do; and until the noise is known, this is assumed. */
static const double HASTY_ERROR = 0.05;
static const double HASTY_NOISE = 1e-6;
enum { MAX_TRIES = 8 };

/* Of the columns that have no spare points, so many may be late. An old column among new ones
 * spoils the steps of an ill-conditioned fit, so spare points are the better remedy. */
static const double LATE_SHARE = 0.1;
enum { MOST_SPARES = 3 };

/* The factors by which a step grows that has no response, and shrinks if both sides fail. */
static const double AFTER_SILENCE = 100;
static const double AFTER_FAILURES = 0.1;
/* A column that is asked for again while its points are still running needs other ones. */
static const double AFTER_LATENESS = 0.97;
/* A second difference that is this many times the noise is no noise. */
static const double BEND_OVER_NOISE = 4;
/* A step that has to be cut to less than this share of itself is given up. */
static const double MOST_CONFINED = 1e-7;
/* A factor that is too large to be chance. */
static const double CLEARLY = 10;

void differences_clear(differences_t *d) {
    matrix_free(&d->jacobian);
    free(d->columns);
    sample_clear(&d->probe);
    *d = (differences_t){0};
}

static bool is_probing(const differences_t *d) {
    return d->noise == 0 && !d->has_probed;
}

/* Round output, such as "2" from round start values, is no sign that a calculator prints few
 * digits. The samples beside it show how many it does print. */
static double relative_noise(const differences_t *d, const sample_t *at) {
    static const double FAR_FINER = 30;
    bool is_round = d->finest_stated > 0 && FAR_FINER * d->finest_stated < at->noise;
    return fmax(fmax(is_round ? d->finest_stated : at->noise, d->noise),
                d->is_hasty && is_probing(d) ? HASTY_NOISE : LEAST_NOISE);
}

/* Terms that cancel in the curves keep their rounding. Against data that are all 0 the curves even
 * shrink to nothing, and a descent would follow them down to the least number there is. */
double differences_noise(const differences_t *d, const sample_t *at) {
    double terms = sqrt(at->objective);
    if (fabs(terms - at->size) <= 1e-9 * terms)
        terms = fmax(terms, LEAST_VARIATION * d->first_size);
    for (int j = 0; d->columns && j < d->count; j++)
        terms = fmax(terms, d->columns[j].slope * fabs(at->x[j]));
    return fmax(relative_noise(d, at) * at->size, DBL_EPSILON * terms);
}

/* The misfit stands in for curves that are still far too flat. */
static double variation_of(const sample_t *at) {
    return fmax(fmax(at->variation, sqrt(at->objective)), LEAST_VARIATION * at->size);
}

/* Steps are measured against a variable's value. Near zero its size serves instead, so that it can
 * change sign, unless a far smaller change already remakes the curve. */
double differences_scale(const differences_t *d, int variable, const double *x) {
    static const double FAR_REACH = 1e3;
    const variable_t *v = &d->variables[variable];
    if (!v->is_relative || v->low == v->high)
        return v->size;
    double reach = d->columns ? d->columns[variable].reach : 0;
    double least = reach > 0 ? fmin(v->size, 2 * reach) : v->size;
    if (reach > FAR_REACH * least)
        least = interval_clamp(reach / 10, least, fmax(least, v->largest_size));
    return fmin(v->high - v->low, fmax(fabs(x[variable]), least));
}

static double span_of(const differences_t *d, int j, const double *x) {
    const difference_t *c = &d->columns[j];
    double span = differences_scale(d, j, x);
    if (c->reach > 0)
        span = fmin(span, c->reach);
    return c->bend_span > 0 ? fmin(span, c->bend_span) : span;
}

/* The header's formulas, divided by S. Steps are in units of L, and the noise in units of S L. */
static double relative_error(bool central, double noise, double step) {
    if (central)
        return noise / (M_SQRT2 * step) + step * step / 6;
    return M_SQRT2 * noise / step + step / 4;
}

static double best_step(bool central, double noise) {
    return fmin(LONGEST_STEP, central ? cbrt(3 / M_SQRT2 * noise) : sqrt(4 * M_SQRT2 * noise));
}

/* The error of a central difference goes with the third derivative. That is taken to be the second
 * over the span, and so is small where the second has been seen to be. */
static double effective_span(const differences_t *d, int j, const double *x) {
    double span = span_of(d, j, x);
    return d->is_central ? sqrt(span * fmax(span, d->columns[j].straight)) : span;
}

/* Until a column is known, its variable is taken to change the curve wholly over its scale. A step
 * that adds more than the curve's size brings its own rounding, and gains nothing. */
static double plan_step(const differences_t *d, int j, const sample_t *at, double span) {
    const difference_t *c = &d->columns[j];
    if (d->variables[j].step > 0)
        return d->variables[j].step;
    double noise = relative_noise(d, at);
    if (at->rows && variation_of(at) > 0)
        noise = differences_noise(d, at) / (c->slope > 0 ? c->slope * span : variation_of(at));
    double step = best_step(d->is_central, noise);
    if (c->slope == 0)
        step = fmin(step, LONGEST_FIRST_STEP);
    double longest = fmin(LONGEST_STEP * differences_scale(d, j, at->x), at->size / c->slope);
    step = fmin(step * span, fmax(longest, LONGEST_STEP * span_of(d, j, at->x)));
    return fmax(fmax(step, c->shortest), LEAST_STEP * fabs(at->x[j]));
}

static int first_due(const differences_t *d) {
    int j = 0;
    while (j < d->count && !d->columns[j].is_due)
        j++;
    return j;
}

void differences_begin(differences_t *d, const sample_t *at, bool central) {
    if (!d->columns)
        d->columns = xcalloc((size_t)d->count, sizeof *d->columns);
    d->is_central = central;
    d->drift = 0;
    if (!d->is_suspicious)
        d->noise_before = 0;
    for (int j = 0; j < d->count; j++) {
        difference_t *c = &d->columns[j];
        c->tries = 0;
        c->shortest = c->slight_bend = 0;
        c->is_due = d->variables[j].low < d->variables[j].high;
        c->next = plan_step(d, j, at, effective_span(d, j, at->x));
    }
}

differences_t differences_fork(const differences_t *d, const sample_t *near, const double *x) {
    differences_t fork = *d;
    fork.columns = xmemdup(d->columns, (size_t)d->count * sizeof *d->columns);
    fork.jacobian = (matrix_t){0};
    fork.probe = (sample_t){0};
    sample_t at = *near;
    at.x = (double *)x;
    differences_begin(&fork, &at, d->is_central);
    for (int j = 0; j < d->count; j++)
        if (d->columns[j].shortest > 0)
            fork.columns[j].next = d->columns[j].step;
    return fork;
}

/* Leaves `x` as it was. */
static bool may_step(const differences_t *d, double *x, int j, double step) {
    double value = x[j];
    x[j] += step;
    bool may = x[j] != value && x[j] >= d->variables[j].low && x[j] <= d->variables[j].high &&
               (!d->allows || d->allows(d->context, x));
    x[j] = value;
    return may;
}

bool differences_are_cornered(const differences_t *d, const double *at) {
    double *x = vec_clone(d->count, at);
    bool cornered = false;
    for (int j = 0; d->allows && j < d->count && !cornered; j++) {
        const difference_t *c = &d->columns[j];
        double step = c->next * DIFFERENCES_CONFINED;
        cornered = c->is_due && !may_step(d, x, j, step) && !may_step(d, x, j, -step);
    }
    free(x);
    return cornered;
}

/* Where a central difference has only one side, it takes two points on that. */
static void ask_column(differences_t *d, int j, double *x, round_t *round) {
    difference_t *c = &d->columns[j];
    double step = c->next;
    while (!may_step(d, x, j, step)) {
        if (may_step(d, x, j, -step)) {
            step = -step;
            break;
        }
        if (fabs(step) < MOST_CONFINED * fabs(c->next)) {
            c->is_due = false;
            return;
        }
        step /= 2;
    }
    c->is_confined = fabs(step) < fabs(c->next);
    c->next = step;
    c->points = 1;
    round_add(round, x)[j] += step;
    if (d->is_central) {
        double other = may_step(d, x, j, -step) ? -step : step / 2;
        if (may_step(d, x, j, other)) {
            c->points = 2;
            round_add(round, x)[j] += other;
        }
    }
}

/* The probes go along the first variable that can move. The nearer one follows the other, in haste
 * at once, and else if that asks for it. */
static void ask_probes(differences_t *d, double *x, round_t *round) {
    int j = first_due(d);
    if (j == d->count)
        return;
    double step = fmax(NOISE_PROBE * differences_scale(d, j, x), LEAST_STEP * fabs(x[j]));
    step = may_step(d, x, j, step) ? step : -step;
    d->has_probed = !may_step(d, x, j, step);
    if (!d->has_probed && !d->probe.x)
        round_add(round, x)[j] += step;
    if (!d->has_probed && (d->probe.x || d->is_hasty))
        round_add(round, x)[j] = nextafter(x[j] + step / NOISE_NEARER, x[j] + step);
}

/* They must differ from the column's first point, or they would be the same run. */
static void ask_spares(differences_t *d, int j, int count, double *x, round_t *round) {
    static const double FACTORS[] = {-1, 0.8, -0.8, 0.9, -0.9};
    difference_t *c = &d->columns[j];
    for (int k = 0; k < COUNT_OF(FACTORS) && c->points <= count; k++) {
        if (may_step(d, x, j, FACTORS[k] * c->next)) {
            round_add(round, x)[j] += FACTORS[k] * c->next;
            c->points++;
        }
    }
}

void differences_ask(differences_t *d, const double *at, round_t *round) {
    double *x = vec_clone(d->count, at);
    int end = round->count + d->room, due = 0;
    if (is_probing(d))
        ask_probes(d, x, round);
    for (int j = 0; j < d->count; j++)
        due += d->columns[j].is_due;
    for (int j = 0; j < d->count && (d->is_hasty || !is_probing(d)); j++) {
        if (!d->columns[j].is_due)
            continue;
        int spares = (int)fmin((end - round->count) / fmax(due--, 1) - 1, MOST_SPARES);
        ask_column(d, j, x, round);
        if (!d->is_central && d->columns[j].is_due)
            ask_spares(d, j, spares, x, round);
    }
    free(x);
}

/* Of a column's points for a forward difference: the first that has succeeded; or else one that is
 * still to come; or else a failure. */
static const sample_t *serving(const difference_t *c, const sample_t *points) {
    const sample_t *found = points;
    for (const sample_t *s = points; s < points + c->points && !found->rows; s++)
        if (s->rows || s->is_pending)
            found = s;
    return found;
}

static bool is_late(const differences_t *d, const difference_t *c, const sample_t *points) {
    if (d->is_central)
        return points[0].is_pending || points[c->points - 1].is_pending;
    return serving(c, points)->is_pending;
}

int differences_awaits(const differences_t *d, const round_t *round, int first) {
    int probes = is_probing(d) && first < round->count ? 1 + d->is_hasty : 0;
    int awaited = round_first_pending(round, first, first + probes);
    if (awaited >= 0 || (probes > 0 && !d->is_hasty))
        return awaited;
    int late = 0, without_spares = 0;
    for (int j = 0, at = first + probes; j < d->count; j++) {
        const difference_t *c = &d->columns[j];
        if (!c->is_due)
            continue;
        if (is_late(d, c, round->samples + at) && late++ == 0)
            awaited = round_first_pending(round, at, at + c->points);
        without_spares += d->is_central || c->points == 1;
        at += c->points;
    }
    return d->room > 0 && late <= LATE_SHARE * without_spares ? -1 : awaited;
}

static double change_of(const sample_t *at, const sample_t *to, int row) {
    bool is_weighted = row < at->residual_count && at->gains && to->gains && to->gains[row] != 0;
    return to->rows[row] * (is_weighted ? at->gains[row] / to->gains[row] : 1) - at->rows[row];
}

/* Writes the slopes of the line through `at` and a sample, or of the parabola through it and two.
 * Returns the norm of the second derivative, or 0. */
static double write_column(differences_t *d, int j, const sample_t *at, const sample_t *first,
                           const sample_t *second) {
    difference_t *c = &d->columns[j];
    double *column = matrix_column(d->jacobian, j);
    double a = first->x[j] - at->x[j];
    double b = second ? second->x[j] - at->x[j] : 0;
    double change = 0, bend = 0;
    c->curvature = 0;
    for (int i = 0; i < at->row_count; i++) {
        double slope = change_of(at, first, i) / a;
        double curvature = second ? (change_of(at, second, i) / b - slope) / (b - a) : 0;
        slope -= a * curvature;
        if (i < at->residual_count) {
            change += (slope - column[i]) * (slope - column[i]);
            bend += 4 * curvature * curvature;
            c->curvature += 2 * curvature * at->rows[i];
        }
        column[i] = slope;
    }
    if (c->tries == 1)
        d->drift = fmax(d->drift, sqrt(change) * c->step);
    c->step = fmax(fabs(a), fabs(a - b));
    c->slope = vec_norm(at->residual_count, column);
    c->reach = c->slope > 0 ? variation_of(at) / c->slope : 0;
    return sqrt(bend);
}

/* A smooth function that is nearly straight over one step has the same second derivative over a
 * shorter one. If that has grown instead, it is noise, such as the stairs of a program that rounds
 * its input; and ever shorter steps would end on one tread, whose slope is not the function's. */
static void tell_noise_from_bend(differences_t *d, difference_t *c, const sample_t *at, double bend,
                                 double step) {
    static const double GROWN = 4, SLIGHT = 0.3;
    if (c->slight_bend > 0 && bend > GROWN * c->slight_bend) {
        d->noise = fmax(d->noise, bend * step * step / sqrt(6) / at->size);
        c->bend_span = 0;
    }
    c->slight_bend = bend * step < SLIGHT * c->slope ? bend : 0;
}

/* Takes a column from one sample or two, and settles whether it is to be taken again. */
static void take_column(differences_t *d, int j, const sample_t *at, const sample_t *first,
                        const sample_t *second) {
    difference_t *c = &d->columns[j];
    const variable_t *v = &d->variables[j];
    c->is_due = ++c->tries < MAX_TRIES;
    if (second && !first->rows) {
        first = second;
        second = NULL;
    } else if (second && !second->rows) {
        second = NULL;
    }
    if (!first->rows) {
        c->next *= c->tries % 2 ? -1 : -AFTER_FAILURES;
        return;
    }

    double step = fabs(first->x[j] - at->x[j]);
    double bend = write_column(d, j, at, first, second);
    tell_noise_from_bend(d, c, at, bend, step);
    double noise = fmax(differences_noise(d, at), relative_noise(d, at) * first->size);
    if (bend * step * step > BEND_OVER_NOISE * noise)
        c->bend_span = fmax(c->slope / bend, sqrt(noise / bend) / LONGEST_STEP);
    else
        c->curvature = 0;
    if (second)
        c->straight = c->slope / fmax(bend, BEND_OVER_NOISE * noise / (step * step));
    c->span = span_of(d, j, at->x);
    c->is_dead = c->slope == 0;
    if (c->is_dead) {
        double longest = fmin(2 * fmax(c->span, v->largest_size / 10), (v->high - v->low) / 2);
        c->error = M_SQRT2 * noise / step;
        c->is_due = c->is_due && 2 * step < longest && !c->is_confined;
        c->next = copysign(fmin(AFTER_SILENCE * step, longest), c->next);
        c->shortest = fmin(10 * step, longest);
        return;
    }

    bool central = second != NULL;
    double span = central ? effective_span(d, j, at->x) : c->span;
    noise /= c->slope * span;
    double error = relative_error(central, noise, step / span);
    double least = relative_error(central, noise, best_step(central, noise));
    double allowed = CENTRAL_SLACK * least;
    if (!central)
        allowed = fmax(allowed, fmin(FORWARD_SLACK * least, LARGE_ERROR));
    c->error = error * c->slope;
    /* That it has turned out straight is no reason to take it again at once. */
    double best = plan_step(d, j, at, span);
    c->next = copysign(best < step ? best : fmax(step, plan_step(d, j, at, c->span)), c->next);
    double factor = fabs(c->next) / step;
    bool would_differ = factor < 1 / CENTRAL_SLACK || (factor > CENTRAL_SLACK && !c->is_confined);
    bool is_poor = error > fmax(allowed, d->is_hasty ? HASTY_ERROR : SMALL_ERROR) ||
                   step > SATURATED * c->span;
    c->is_due = c->is_due && v->step == 0 && would_differ && is_poor;
}

/* For an exact function, the first probe is also the first difference. */
static void take_probe(differences_t *d, const sample_t *at, const sample_t *sample) {
    int j = first_due(d);
    bool is_nearer = d->probe.x != NULL;
    if (!is_nearer)
        sample_copy(d->count, sample, &d->probe);
    double noise = noise_from_probes(at, &d->probe, is_nearer ? sample : NULL);
    if (isnan(noise))
        return;
    d->noise = noise;
    d->has_probed = true;
    differences_begin(d, at, d->is_central);
    if (!d->is_central && relative_noise(d, at) < SMALL_ERROR * NOISE_PROBE)
        take_column(d, j, at, &d->probe, NULL);
}

/* If longer differences give the same slopes, curvature has been taken for noise. */
static void settle_suspicion(differences_t *d, const sample_t *at) {
    d->is_suspicious = false;
    if (CLEARLY * d->drift < differences_noise(d, at)) {
        d->noise = d->noise_before;
        d->noise_before = -1;
    }
}

void differences_take(differences_t *d, const sample_t *at, const sample_t *samples, int count) {
    if (!d->jacobian.entries) {
        d->jacobian = matrix_new(at->row_count, d->count);
        d->first_size = d->first_size > 0 ? d->first_size : at->size;
    }
    double finest = INFINITY;
    for (int k = 0; k < count; k++)
        if (samples[k].rows)
            finest = fmin(finest, fmax(samples[k].noise, LEAST_NOISE));
    if (isfinite(finest))
        d->finest_stated = finest;

    if (is_probing(d) && count > 0) {
        if (!d->is_hasty) {
            take_probe(d, at, samples);
            return;
        }
        d->noise = noise_from_probes(at, samples, samples + 1);
        d->has_probed = true;
        samples += 2;
    }
    for (int j = 0; count > 0 && j < d->count; j++) {
        difference_t *c = &d->columns[j];
        if (!c->is_due)
            continue;
        if (is_late(d, c, samples))
            c->next *= AFTER_LATENESS;
        else if (d->is_central)
            take_column(d, j, at, samples, c->points == 2 ? samples + 1 : NULL);
        else
            take_column(d, j, at, serving(c, samples), NULL);
        samples += c->points;
    }
    if (d->is_suspicious)
        settle_suspicion(d, at);
}

/* A step magnifies the noise in the differences by how much longer it is than theirs. */
bool differences_suspect_noise(differences_t *d, const sample_t *at, const sample_t *reached) {
    if (!reached->rows || d->noise_before < 0)
        return false;
    double change = 0;  /* of the residuals, as predicted if no columns cancel */
    double longest = 0; /* component of the step, over its scale */
    double leverage = 1;
    double *miss = vec_clone(at->residual_count, at->rows);
    for (int j = 0; j < d->count; j++) {
        const difference_t *c = &d->columns[j];
        double step = reached->x[j] - at->x[j];
        vec_add(at->residual_count, step, matrix_column(d->jacobian, j), miss);
        change += fabs(step) * c->slope;
        longest = fmax(longest, fabs(step) / differences_scale(d, j, at->x));
        leverage += c->step > 0 ? fabs(step) / c->step : 0;
    }
    double error = vec_distance(at->residual_count, miss, reached->rows);
    free(miss);

    /* Noise can cancel the predicted change, but cannot make a far larger one. */
    bool is_curvature = CLEARLY * longest > 1 ||
                        error < 3 * change * fmax(change / at->size, 2 * longest) ||
                        error > 2 * change + at->size / CLEARLY;
    if (is_curvature || error / leverage <= CLEARLY * differences_noise(d, at))
        return false;
    d->is_suspicious = true;
    d->noise_before = d->noise;
    d->noise = error / leverage / at->size;
    return true;
}

void differences_assume(differences_t *d, const sample_t *at, matrix_t guess, double share) {
    differences_begin(d, at, false);
    d->jacobian = matrix_clone(guess);
    for (int j = 0; j < d->count; j++) {
        difference_t *c = &d->columns[j];
        c->slope = vec_norm(at->residual_count, matrix_column(guess, j));
        c->span = span_of(d, j, at->x);
        c->error = share * c->slope;
    }
}

double differences_resolution(const differences_t *d, int residual_count) {
    matrix_t scaled = matrix_new(residual_count, d->count);
    int live = 0;
    for (int j = 0; j < d->count; j++) {
        const difference_t *c = &d->columns[j];
        if (c->slope > 0)
            vec_add(residual_count, 1 / c->error, matrix_column(d->jacobian, j),
                    matrix_column(scaled, live++));
    }
    scaled.columns = live;
    double weakest = live > residual_count ? 0 : INFINITY;
    svd_t svd = svd_of(scaled);
    if (svd.count > 0)
        weakest = fmin(weakest, svd.values[svd.count - 1]);
    svd_clear(&svd);
    matrix_free(&scaled);
    return weakest;
}

bool differences_can_improve(const differences_t *d, const sample_t *at) {
    for (int j = 0; j < d->count; j++) {
        const difference_t *c = &d->columns[j];
        if (c->slope > 0 && !c->is_confined &&
            plan_step(d, j, at, effective_span(d, j, at->x)) > 1.5 * c->step)
            return true;
    }
    return false;
}

matrix_t differences_of(void (*function)(void *context, const double *x, double *rows),
                        void *context, int rows, int count, const variable_t *variables,
                        const double *x) {
    differences_t d = {.count = count, .variables = variables, .noise = LEAST_NOISE};
    sample_t at = {.x = vec_clone(count, x)};
    differences_begin(&d, &at, false);
    round_t round = {.variables = count};
    matrix_t jacobian = matrix_new(rows, count);
    double *here = vec_new(rows);
    double *there = vec_new(rows);
    function(context, x, here);
    for (int j = 0; j < count; j++) {
        for (int side = 0; side < 2 && d.columns[j].is_due; side++) {
            ask_column(&d, j, at.x, &round);
            if (!d.columns[j].is_due)
                break;
            const double *moved = round.samples[round.count - 1].x;
            function(context, moved, there);
            vec_add(rows, -1, here, there);
            d.columns[j].is_due = !vec_is_finite(rows, there);
            d.columns[j].next *= -1;
            if (!d.columns[j].is_due)
                vec_add(rows, 1 / (moved[j] - x[j]), there, matrix_column(jacobian, j));
        }
    }
    free(here);
    free(there);
    round_clear(&round);
    sample_clear(&at);
    differences_clear(&d);
    return jacobian;
}
