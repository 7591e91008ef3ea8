#include "search/numeric/descent.h"

#include <float.h>
#include <gsl/gsl_multimin.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/interval.h"
#include "search/numeric/jacobian.h"
#include "search/numeric/trust.h"
#include "search/numeric/vector.h"

/* Distances are in units of the variables' sizes. */
static const double FIRST_RADIUS = 0.2;
static const double LEAST_RADIUS = 1e-10;
static const double FORWARD_STEP = 1e-7;
static const double GRADIENT_STEP = 1e-5;
static const double CURVATURE_STEP = 1e-4;
static const double NEWTON_RADIUS = 0.01;
static const double SIMPLEX_END = 1e-7;

/* Gauss-Newton ends when a step promises less than this share of the value. */
static const double ENOUGH_GAIN = 1e-8;
/* Limits on the ratio of a step's gain to its promise, for the radius to shrink and to grow. */
static const double POOR_RATIO = 0.25;
static const double GOOD_RATIO = 0.6;
/* The relative rounding of a value, within which a Newton step is believed rather than checked. */
static const double ROUNDING = 1e-13;

enum { MAX_JACOBIANS = 200, MAX_NEWTON_STEPS = 8, SIMPLEX_STEPS = 300, SIMPLEX_STARTS = 2 };

/* A point, with room to step from it. */
typedef struct {
    const descent_t *d;
    double *x, *step, *trial;
    double *step_low, *step_high;
    bool met_hole;
    arena_t arena;
} walk_t;

static double *new_vector(walk_t *w) {
    return arena_calloc(&w->arena, (size_t)w->d->count, sizeof(double));
}

static void walk_init(walk_t *w, const descent_t *d, double *x) {
    *w = (walk_t){.d = d, .x = x};
    double **vectors[] = {&w->step, &w->trial, &w->step_low, &w->step_high};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = new_vector(w);
}

double descent_value(const descent_t *d, const double *x) {
    residuals_t residuals = {0};
    double value = d->evaluate(d->context, x, &residuals);
    residuals_clear(&residuals);
    return value;
}

/* Sets `trial` to the end of `step`, and returns the step's length. */
static double take_step(walk_t *w) {
    const descent_t *d = w->d;
    double length = 0;
    for (int i = 0; i < d->count; i++) {
        w->trial[i] = interval_clamp(w->x[i] + w->step[i], d->low[i], d->high[i]);
        length = hypot(length, w->step[i] / d->size[i]);
    }
    return length;
}

/* Gauss-Newton. */

static void differentiate(walk_t *w, const residuals_t *here, jacobian_t *jacobian) {
    const descent_t *d = w->d;
    for (int i = 0; i < d->count; i++) {
        w->step_low[i] = d->low[i] - w->x[i];
        w->step_high[i] = d->high[i] - w->x[i];
        vector_copy(d->count, w->x, w->trial);
        double step = FORWARD_STEP * d->size[i];
        w->trial[i] += step <= w->step_high[i] ? step : -step;

        residuals_t there = {0};
        bool has_value = isfinite(d->evaluate(d->context, w->trial, &there));
        double *column = jacobian_fit_column(jacobian, i);
        for (size_t k = 0; k < here->count; k++)
            column[k] = has_value ? (there.fit[k] - here->fit[k]) / (w->trial[i] - w->x[i]) : 0;
        if (!has_value)
            w->met_hole = true;
        residuals_clear(&there);
    }
}

/* Shrinks the radius until a step gains. Returns false if none is worth trying. */
static bool step_down(walk_t *w, const jacobian_t *jacobian, double *radius, double *value,
                      residuals_t *here) {
    const descent_t *d = w->d;
    while (*radius > LEAST_RADIUS) {
        double promise = jacobian_step(jacobian, here->fit, d->size, *radius, w->step_low,
                                       w->step_high, w->step);
        if (!(promise > ENOUGH_GAIN * *value))
            return false;
        double length = take_step(w);
        residuals_t there = {0};
        double gain = *value - d->evaluate(d->context, w->trial, &there);
        if (isinf(gain))
            w->met_hole = true;
        if (gain < POOR_RATIO * promise)
            *radius = length / 4;
        else if (gain > GOOD_RATIO * promise)
            *radius = fmax(*radius, 2 * length);

        residuals_clear(gain > 0 ? here : &there);
        if (gain > 0) {
            *here = there;
            *value = vector_dot((int)here->count, here->fit, here->fit);
            vector_copy(d->count, w->trial, w->x);
            return length > LEAST_RADIUS;
        }
    }
    return false;
}

static void gauss_newton(walk_t *w) {
    residuals_t here = {0};
    double value = w->d->evaluate(w->d->context, w->x, &here);
    jacobian_t jacobian;
    jacobian_init(&jacobian, (int)here.count, w->d->count, &w->arena);
    double radius = FIRST_RADIUS;
    for (int round = 0; isfinite(value) && round < MAX_JACOBIANS; round++) {
        differentiate(w, &here, &jacobian);
        if (!step_down(w, &jacobian, &radius, &value, &here))
            break;
    }
    residuals_clear(&here);
}

/* The simplex, whose coordinates are the step. It sees the bounds as mirrors. */

static void reflect_into_trial(walk_t *w, const gsl_vector *coordinates) {
    const descent_t *d = w->d;
    for (int i = 0; i < d->count; i++) {
        double x = w->x[i] + gsl_vector_get(coordinates, (size_t)i) * d->size[i];
        if (x < d->low[i])
            x = 2 * d->low[i] - x;
        else if (x > d->high[i])
            x = 2 * d->high[i] - x;
        w->trial[i] = interval_clamp(x, d->low[i], d->high[i]);
    }
}

/* GSL's method gives up at an infinite value. */
static double simplex_value(const gsl_vector *coordinates, void *context) {
    walk_t *w = context;
    reflect_into_trial(w, coordinates);
    return fmin(descent_value(w->d, w->trial), DBL_MAX);
}

static void simplex(walk_t *w) {
    size_t n = (size_t)w->d->count;
    gsl_multimin_function function = {.f = simplex_value, .n = n, .params = w};
    gsl_multimin_fminimizer *method =
        gsl_multimin_fminimizer_alloc(gsl_multimin_fminimizer_nmsimplex2, n);
    gsl_vector *origin = gsl_vector_calloc(n);
    gsl_vector *edges = gsl_vector_alloc(n);
    gsl_vector_set_all(edges, FIRST_RADIUS / 2);

    int rc = gsl_multimin_fminimizer_set(method, &function, origin, edges);
    for (size_t step = 0; rc == 0 && step < SIMPLEX_STEPS * n; step++) {
        rc = gsl_multimin_fminimizer_iterate(method);
        if (gsl_multimin_fminimizer_size(method) < SIMPLEX_END)
            break;
    }
    reflect_into_trial(w, gsl_multimin_fminimizer_x(method));
    vector_copy(w->d->count, w->trial, w->x);

    gsl_vector_free(edges);
    gsl_vector_free(origin);
    gsl_multimin_fminimizer_free(method);
}

double descent_go_down(const descent_t *d, double *x) {
    walk_t w;
    walk_init(&w, d, x);
    if (d->is_squares)
        gauss_newton(&w);
    /* A simplex that has collapsed on the way gets a second start. */
    for (int start = 0; (!d->is_squares || w.met_hole) && start < SIMPLEX_STARTS; start++)
        simplex(&w);
    arena_clear(&w.arena);
    return descent_value(d, x);
}

/* Newton's method, in units of the sizes. A variable that is close to a bound stays where it is. */

static bool is_free(const walk_t *w, int i) {
    double room = 2 * CURVATURE_STEP * w->d->size[i];
    return w->x[i] - room >= w->d->low[i] && w->x[i] + room <= w->d->high[i];
}

static double value_beside(walk_t *w, int i, double along_i, int j, double along_j) {
    vector_copy(w->d->count, w->x, w->trial);
    w->trial[i] += along_i * w->d->size[i];
    w->trial[j] += along_j * w->d->size[j];
    double value = descent_value(w->d, w->trial);
    if (!isfinite(value))
        w->met_hole = true;
    return value;
}

static void find_curvature(walk_t *w, double value, double *hessian) {
    int n = w->d->count;
    double h = CURVATURE_STEP;
    vector_identity(n, hessian);
    for (int i = 0; i < n; i++) {
        if (!is_free(w, i))
            continue;
        double sides = value_beside(w, i, h, i, 0) + value_beside(w, i, -h, i, 0);
        hessian[i * n + i] = (sides - 2 * value) / (h * h);
        for (int j = 0; j < i; j++) {
            if (!is_free(w, j))
                continue;
            double corners = value_beside(w, i, h, j, h) + value_beside(w, i, -h, j, -h);
            double along = (corners - 2 * value) / (h * h);
            hessian[i * n + j] = (along - hessian[i * n + i] - hessian[j * n + j]) / 2;
            hessian[j * n + i] = hessian[i * n + j];
        }
    }
}

static void find_gradient(walk_t *w, const double *hessian, double *gradient) {
    int n = w->d->count;
    double h = GRADIENT_STEP;
    for (int i = 0; i < n; i++) {
        bool moves = is_free(w, i) && hessian[i * n + i] > 0;
        gradient[i] = 0;
        if (moves)
            gradient[i] = (value_beside(w, i, h, i, 0) - value_beside(w, i, -h, i, 0)) / (2 * h);
        w->step_low[i] = moves ? (w->d->low[i] - w->x[i]) / w->d->size[i] : 0;
        w->step_high[i] = moves ? (w->d->high[i] - w->x[i]) / w->d->size[i] : 0;
    }
}

double descent_refine(const descent_t *d, double *x, double value) {
    walk_t w;
    walk_init(&w, d, x);
    double *gradient = new_vector(&w);
    double *hessian = arena_calloc(&w.arena, (size_t)d->count * (size_t)d->count, sizeof(double));
    find_curvature(&w, value, hessian);

    for (int round = 0; round < MAX_NEWTON_STEPS; round++) {
        find_gradient(&w, hessian, gradient);
        if (w.met_hole)
            break;
        trust_step(d->count, gradient, hessian, NEWTON_RADIUS, w.step_low, w.step_high, w.step);
        for (int i = 0; i < d->count; i++)
            w.step[i] *= d->size[i];
        double length = take_step(&w);
        double reached = descent_value(d, w.trial);
        if (!(reached <= value + ROUNDING * fabs(value)))
            break;
        vector_copy(d->count, w.trial, x);
        value = reached;
        if (length < LEAST_RADIUS)
            break;
    }
    arena_clear(&w.arena);
    return value;
}
