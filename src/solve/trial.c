#include "solve/trial.h"

#include <stdlib.h>

#include "linalg/vector.h"
#include "solve/region.h"
#include "util/interval.h"

/* A correction is worked out if the curvature changes the promise by this share. */
static const double NOTABLE_CURVATURE = 0.005;
/* Of a broken constraint's excess: by how much a step aims beyond its edge. */
static const double OVERSHOOT = 0.1;
enum { MAX_CORRECTIONS = 4, RECENT_STEPS = 3 };

/* The merit less the objective. */
static double penalty_for(const descent_t *d, const double *excess) {
    double sum = 0;
    for (int k = d->problem.variable_constraints; k < d->constraints; k++)
        sum += d->penalties[k] * fmax(excess[k] + d->margins[k], 0);
    return sum;
}

double trial_breach(const descent_t *d, const sample_t *sample) {
    double sum = 0;
    for (int k = 0; k < d->constraints; k++)
        sum += fmax(descent_excess(sample)[k], 0);
    return sum;
}

double trial_merit(const descent_t *d, const sample_t *sample) {
    return sample->rows ? sample->objective + penalty_for(d, descent_excess(sample)) : INFINITY;
}

/* The excesses after a step: the present ones, the change by the normals, and `beyond`. */
static void add_linear_excess(const descent_t *d, const double *step, double *beyond) {
    for (int k = 0; k < d->constraints; k++)
        beyond[k] += descent_excess(&d->at)[k] + vec_dot(d->n, matrix_column(d->normals, k), step);
}

/* Completes a trial, given the objective's change and what the curvature adds to the excesses. */
static void assess(const descent_t *d, trial_t *t, double rise, const double *curved) {
    const double *now = descent_excess(&d->at);
    double *after = vec_new(d->constraints);
    if (curved)
        vec_copy(d->constraints, curved, after);
    add_linear_excess(d, t->step, after);
    t->promise = penalty_for(d, now) - penalty_for(d, after) - rise;
    t->restores = false;
    for (int k = 0; k < d->constraints; k++)
        t->restores = t->restores || (now[k] > 0 && after[k] < now[k] / 2);
    t->length = region_length(d, t->step);
    t->is_held_back = t->length >= 0.9 * t->radius;
    free(after);
}

/* A step aims a little inside each edge, or the last points might all be just outside. */
static void set_margins(descent_t *d) {
    const double *now = descent_excess(&d->at);
    for (int k = 0; k < d->constraints; k++) {
        double rounding = region_rounding(d, k, d->at.x);
        d->margins[k] = now[k] > 0 ? fmax(OVERSHOOT * now[k], d->misses[k] / 4) + rounding : 0;
        d->aimed[k] = now[k] > 0 ? now[k] + d->margins[k] : fmin(now[k] + rounding, 0);
    }
}

/* A penalty must exceed the multiplier, and the more so if steps across the edge keep bringing
 * nothing. It falls slowly, or steps might go in circles (Powell, 1978); but a vast one, from
 * constraints that could not be met, is soon forgotten. */
static void adapt_penalties(descent_t *d) {
    d->slack = 0;
    for (int k = 0; k < d->constraints; k++) {
        double needed = 2 * pow(4, d->relapses) * d->multipliers[k];
        d->slack += 10 * d->multipliers[k] * region_rounding(d, k, d->at.x);
        if (needed > 0)
            d->penalties[k] = interval_clamp(d->penalties[k] / 2, needed, 100 * needed);
    }
}

/* The root does not know of the constraints' curvature. */
static subproblem_t subproblem_of(const descent_t *d, double radius) {
    bool is_bent = vec_largest(d->constraints, d->multipliers) > 0 &&
                   (d->is_curved || d->problem.output_constraints > 0);
    return (subproblem_t){d->gradient, d->hessian, d->scale,
                          radius,      d->low,     d->high,
                          d->normals,  d->aimed,   d->root.entries && !is_bent ? &d->root : NULL};
}

static trial_t straight_step(descent_t *d, double radius, double *multipliers) {
    subproblem_t p = subproblem_of(d, radius);
    trial_t trial = {.step = vec_new(d->n)};
    double rise = region_solve(d, &p, trial.step, multipliers);
    trial.radius = p.radius;
    assess(d, &trial, rise, NULL);
    return trial;
}

trial_t trial_full_step(const descent_t *d, matrix_t hessian, double radius, double *multipliers) {
    subproblem_t p = subproblem_of(d, radius);
    p.hessian = matrix_clone(hessian);
    region_add_curvature(d, p.hessian);
    trial_t trial = {.step = vec_new(d->n), .radius = radius};
    assess(d, &trial, step_solve(&p, trial.step, multipliers), NULL);
    matrix_free(&p.hessian);
    return trial;
}

/* In a curved valley a straight step climbs the wall. So it is solved for again, with what the
 * curvature adds on its way taken as given, for as long as that promises more. */
static trial_t correct(descent_t *d, trial_t best) {
    double *gradient = vec_new(d->n);
    double *excess = vec_new(d->constraints);
    subproblem_t p = subproblem_of(d, best.radius);
    p.gradient = gradient;
    p.excess = excess;
    trial_t bent = {.step = vec_new(d->n), .radius = best.radius};
    double change = best.promise;
    assess(d, &best, d->kind->predict(d->model, best.step, gradient, excess), excess);
    change -= best.promise;
    for (int round = 0; round < MAX_CORRECTIONS; round++) {
        vec_fill(d->problem.variable_constraints, 0, excess);
        bool is_straight = vec_largest(d->n, gradient) + vec_largest(d->constraints, excess) == 0;
        if (is_straight || fabs(change) <= NOTABLE_CURVATURE * fabs(best.promise))
            break;
        vec_add(d->n, 1, d->gradient, gradient);
        vec_add(d->constraints, 1, d->aimed, excess);
        region_solve(d, &p, bent.step, NULL);
        assess(d, &bent, d->kind->predict(d->model, bent.step, gradient, excess), excess);
        change = bent.promise - best.promise;
        if (!(change > 0))
            break;
        trial_t worse = best;
        best = bent;
        bent = worse;
    }
    free(bent.step);
    free(excess);
    free(gradient);
    return best;
}

trial_t trial_first(descent_t *d) {
    set_margins(d);
    trial_t straight = straight_step(d, d->radius, d->multipliers);
    adapt_penalties(d);
    return correct(d, straight);
}

trial_t trial_within(descent_t *d, double radius) {
    return correct(d, straight_step(d, radius, NULL));
}

/* On a short step, a smooth excess is missed by far less than it can change. On a shorter one than
 * that, its rounding shows. */
static bool shows_corner(const descent_t *d, int k, const trial_t *trial, double miss) {
    static const double SHORTEST = 1e-4, LONGEST = 1e-2, LARGE_SHARE = 0.1;
    double slope = 0;
    for (int j = 0; j < d->n; j++)
        slope = hypot(slope, MATRIX_AT(d->normals, j, k) * d->scale[j]);
    return trial->length > SHORTEST && trial->length < LONGEST &&
           miss > LARGE_SHARE * slope * trial->length;
}

/* An edge that few digits make into steps is missed again and again, so the margin then grows. */
void trial_note_misses(descent_t *d, const trial_t *trial, const sample_t *sample) {
    double *gradient = vec_new(d->n);
    double *expected = vec_new(d->constraints);
    d->kind->predict(d->model, trial->step, gradient, expected);
    add_linear_excess(d, trial->step, expected);
    for (int k = 0; k < d->constraints; k++) {
        double excess = descent_excess(sample)[k];
        bool is_missed_again = descent_excess(&d->at)[k] > 0 && excess > 0 && expected[k] <= 0;
        d->misses[k] = (is_missed_again ? 16 : 1) * fabs(excess - expected[k]);
        if (k >= d->problem.variable_constraints && d->multipliers[k] > 0)
            d->corners += shows_corner(d, k, trial, fabs(excess - expected[k]));
    }
    free(expected);
    free(gradient);
}

void trial_accept(descent_t *d, const sample_t *sample) {
    bool was_feasible = !d->at.rows || trial_breach(d, &d->at) == 0;
    sample_copy(d->n, sample, &d->at);
    if (trial_breach(d, sample) > 0)
        return;
    if (sample->objective < d->best_feasible)
        d->relapses = 0;
    else if (!was_feasible)
        d->relapses++;
    d->best_feasible = fmin(d->best_feasible, sample->objective);
}

bool trial_consider(descent_t *d, const sample_t *sample) {
    if (!sample->rows || sample->objective >= d->at.objective ||
        trial_breach(d, sample) > trial_breach(d, &d->at))
        return false;
    trial_accept(d, sample);
    return true;
}

bool trial_is_blocked(const descent_t *d) {
    return d->last_failure > 0 && d->steps - d->last_failure < RECENT_STEPS;
}

void trial_stall(descent_t *d) {
    d->status = trial_is_blocked(d) ? DESCENT_BLOCKED : DESCENT_STALLED;
}
