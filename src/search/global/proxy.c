#include "search/global/proxy.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "search/numeric/edged.h"
#include "search/numeric/vector.h"

/* The surface goes through so many models for each coefficient of a quadratic, and so many more.
 * More of them see a trend through ripples, and blur what is near. */
static const double PER_COEFFICIENT = 2.3;
enum { FURTHER = 14 };
enum { MOST_MODELS = 150, LOOKED_AT = 1500, LATEST = 15 };
/* Small fits are cheap enough to be tuned more. */
static const double TUNING_WORK = 100;
enum { MOST_TUNING_STEPS = 3 };

/* Of the reach: how far a descent on the surface may go, and the step of its differences. */
static const double DESCENT_RADIUS = 0.4;
static const double DIFFERENCE_STEP = 1e-2;
/* Above this trust it goes so many times as far. */
static const double SURE_TRUST = 0.95;
static const double BOLDER = 3;
enum { NEWTON_STEPS = 4 };
/* A descent keeps this share of an excess's spread among the models clear of its edge. */
static const double CLEARANCE = 1e-4;

static int dimensions(const proxy_t *p) {
    return p->strategy->dimensions;
}

void proxy_init(proxy_t *p, const strategy_t *strategy, int edges) {
    *p =
        (proxy_t){.strategy = strategy, .edges = edges, .surface.dimensions = strategy->dimensions};
    p->work = xcalloc(2 * (size_t)dimensions(p) + 2 * (size_t)edges + 1, sizeof(double));
}

void proxy_clear(proxy_t *p) {
    for (int i = 0; i < p->seen_count; i++) {
        free(p->seen[i].x);
        outcome_clear(&p->seen[i].outcome);
    }
    free(p->seen);
    free(p->work);
    surface_clear(&p->surface);
}

void proxy_add(proxy_t *p, long model, const double *x, const outcome_t *outcome) {
    p->seen = xgrow(p->seen, (size_t)p->seen_count, sizeof *p->seen);
    seen_t *seen = &p->seen[p->seen_count++];
    *seen = (seen_t){model, xmemdup(x, (size_t)dimensions(p) * sizeof *x), *outcome};
    seen->outcome.residuals = (residuals_t){0};
    if (outcome->excess)
        seen->outcome.excess = xmemdup(outcome->excess, (size_t)p->edges * sizeof(double));
}

/* The surface's two sets of coordinates. */
static void locate(const proxy_t *p, const double *x, double *point) {
    const strategy_t *s = p->strategy;
    int n = s->dimensions;
    strategy_whiten(s, x, point);
    vector_scale(n, 1 / p->reach, point);
    for (int i = 0; i < n; i++)
        point[n + i] = (x[i] - s->mean[i]) / (p->reach * s->sigma * sqrt(s->covariance[i * n + i]));
}

/* Gives the indices of the nearest models, oldest first, and sets the reach. */
static int choose_nearest(proxy_t *p, size_t **chosen) {
    int n = dimensions(p);
    int first = p->seen_count > LOOKED_AT ? p->seen_count - LOOKED_AT : 0;
    size_t candidates = (size_t)(p->seen_count - first);
    double *distances = xcalloc(candidates, sizeof *distances);
    for (size_t i = 0; i < candidates; i++) {
        strategy_whiten(p->strategy, p->seen[(size_t)first + i].x, p->work);
        distances[i] = vector_length(n, p->work);
    }
    double wanted =
        fmin(PER_COEFFICIENT * (n + 1) * (n + 2) / 2 + FURTHER, fmax(MOST_MODELS, 3 * n));
    size_t count = (size_t)fmin(wanted, (double)candidates);
    *chosen = xcalloc(count, sizeof(size_t));
    gsl_sort_smallest_index(*chosen, count, distances, 1, candidates);
    p->reach = fmax(distances[(*chosen)[(count - 1) / 2]], 1e-3);
    for (size_t i = 0; i < count; i++)
        (*chosen)[i] += (size_t)first;
    gsl_sort_ulong((unsigned long *)*chosen, 1, count);
    free(distances);
    return (int)count;
}

static double find_trust(const proxy_t *p, const double *values, int count) {
    double agreeing = 0;
    double pairs = 0;
    for (int a = count > LATEST ? count - LATEST : 0; a < count; a++) {
        for (int b = a + 1; b < count; b++) {
            double foretold = values[a] - surface_surprise(&p->surface, 0, a) - values[b] +
                              surface_surprise(&p->surface, 0, b);
            agreeing += foretold * (values[a] - values[b]) > 0 ? 1 : -1;
            pairs++;
        }
    }
    return agreeing / pairs;
}

static double *spreads_of(const proxy_t *p) {
    return p->work + 2 * (size_t)dimensions(p) + (size_t)p->edges + 1;
}

/* The objective above its least, over its median. The worse a model, the less exactly it counts. */
static void scale_objective(proxy_t *p, int count, double *values, double *noises) {
    vector_copy(count, values, noises);
    p->least = gsl_stats_min(values, 1, (size_t)count);
    p->unit = gsl_stats_median(noises, 1, (size_t)count) - p->least;
    if (p->unit <= 0)
        p->unit = gsl_stats_max(values, 1, (size_t)count) - p->least;
    if (p->unit <= 0)
        p->unit = 1;
    for (int i = 0; i < count; i++) {
        values[i] = fmin((values[i] - p->least) / p->unit, 1e12);
        noises[i] = sqrt(values[i] + 1);
    }
}

void proxy_fit(proxy_t *p) {
    size_t n = (size_t)dimensions(p);
    p->fitted = false;
    p->trust = 0;
    if (p->seen_count < 3)
        return;
    size_t *chosen;
    int count = choose_nearest(p, &chosen);
    double *points = xcalloc((size_t)count * 2 * n, sizeof *points);
    double *values = xcalloc((size_t)count * (2 + (size_t)p->edges), sizeof *values);
    double *noises = values + (size_t)count * (1 + (size_t)p->edges);
    for (int i = 0; i < count; i++) {
        const seen_t *seen = &p->seen[chosen[i]];
        locate(p, seen->x, points + (size_t)i * 2 * n);
        values[i] = seen->outcome.objective;
        for (int edge = 0; edge < p->edges; edge++)
            values[(1 + edge) * count + i] = seen->outcome.excess[edge];
    }
    scale_objective(p, count, values, noises);
    int tuned = 1;
    for (int edge = 0; edge < p->edges; edge++, tuned++) {
        double *excesses = values + (size_t)(1 + edge) * (size_t)count;
        spreads_of(p)[edge] = fmax(vector_length(count, excesses) / sqrt(count), 1e-300);
        vector_scale(count, 1 / spreads_of(p)[edge], excesses);
    }

    samples_t samples = {count, tuned, points, values, noises, tuned};
    int steps = (int)interval_clamp(TUNING_WORK / count, 1, MOST_TUNING_STEPS);
    p->fitted = surface_fit(&p->surface, &samples, steps);
    if (p->fitted)
        p->trust = find_trust(p, values, count);
    free(values);
    free(points);
    free(chosen);
}

/* The surface's outputs, in the work space. */
static const double *evaluate(const proxy_t *p, const double *x) {
    double *values = p->work + 2 * (size_t)dimensions(p);
    locate(p, x, p->work);
    surface_at(&p->surface, p->work, values);
    return values;
}

outcome_t proxy_predict(const proxy_t *p, const double *x) {
    const double *values = evaluate(p, x);
    outcome_t outcome = {.objective = p->least + p->unit * values[0]};
    for (int edge = 0; edge < p->edges; edge++)
        outcome.breach += fmax(values[1 + edge], 0) * spreads_of(p)[edge];
    return outcome;
}

/* A descent works in the strategy's round coordinates, in which the bounds are further edges. */
typedef struct {
    const proxy_t *proxy;
    double *offset, *x, *moved;
    double *gradient, *hessian, *excess, *normals;
    double *far_below, *far_above, *step;
    arena_t arena;
} descent_t;

static const double *evaluate_beside(descent_t *d, int a, double along_a, int b, double along_b) {
    vector_copy(dimensions(d->proxy), d->offset, d->moved);
    d->moved[a] += along_a;
    d->moved[b] += along_b;
    strategy_unwhiten(d->proxy->strategy, d->moved, d->x);
    return evaluate(d->proxy, d->x);
}

/* The objective, with the excesses at their prices. */
static double priced(const descent_t *d, const double *values, const double *prices) {
    return values[0] + vector_dot(d->proxy->edges, prices, values + 1);
}

static void expand(descent_t *d, const double *prices) {
    int n = dimensions(d->proxy);
    int edges = d->proxy->edges;
    double h = DIFFERENCE_STEP * d->proxy->reach;
    const double *values = evaluate_beside(d, 0, 0, 0, 0);
    double here = priced(d, values, prices);
    for (int edge = 0; edge < edges; edge++)
        d->excess[edge] = values[1 + edge] + CLEARANCE;

    double *ahead = d->step;
    for (int a = 0; a < n; a++) {
        d->gradient[a] = d->hessian[a * n + a] = 0;
        for (int edge = 0; edge < edges; edge++)
            d->normals[edge * n + a] = 0;
        for (int side = -1; side <= 1; side += 2) {
            values = evaluate_beside(d, a, side * h, a, 0);
            ahead[a] = priced(d, values, prices);
            d->gradient[a] += side * values[0] / (2 * h);
            d->hessian[a * n + a] += (ahead[a] - here) / (h * h);
            for (int edge = 0; edge < edges; edge++)
                d->normals[edge * n + a] += side * values[1 + edge] / (2 * h);
        }
        for (int b = 0; b < a; b++) {
            double corner = priced(d, evaluate_beside(d, a, h, b, h), prices);
            d->hessian[a * n + b] = d->hessian[b * n + a] =
                (corner - ahead[a] - ahead[b] + here) / (h * h);
        }
    }
}

static void add_bounds(descent_t *d, const double *low, const double *high) {
    const strategy_t *s = d->proxy->strategy;
    int n = s->dimensions;
    strategy_unwhiten(s, d->offset, d->x);
    for (int i = 0; i < n; i++) {
        int edge = d->proxy->edges + 2 * i;
        d->excess[edge] = d->x[i] - high[i];
        d->excess[edge + 1] = low[i] - d->x[i];
        for (int a = 0; a < n; a++) {
            d->normals[edge * n + a] = s->sigma * s->lengths[a] * s->axes[i * n + a];
            d->normals[(edge + 1) * n + a] = -d->normals[edge * n + a];
        }
    }
}

static double merit_at(descent_t *d, const double *prices) {
    const double *values = evaluate_beside(d, 0, 0, 0, 0);
    double merit = values[0];
    for (int edge = 0; edge < d->proxy->edges; edge++)
        merit += 2 * prices[edge] * fmax(values[1 + edge] + CLEARANCE, 0);
    return merit;
}

void proxy_descend(const proxy_t *p, const double *low, const double *high, double *x) {
    int n = dimensions(p);
    int edges = p->edges + 2 * n;
    descent_t d = {.proxy = p};
    double **vectors[] = {&d.offset,    &d.x,         &d.moved, &d.gradient,
                          &d.far_below, &d.far_above, &d.step};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = arena_calloc(&d.arena, (size_t)n, sizeof(double));
    d.hessian = arena_calloc(&d.arena, (size_t)n * (size_t)n, sizeof(double));
    d.normals = arena_calloc(&d.arena, (size_t)edges * (size_t)n, sizeof(double));
    d.excess = arena_calloc(&d.arena, (size_t)edges, sizeof(double));
    double *prices = arena_calloc(&d.arena, (size_t)edges, sizeof(double));
    for (int i = 0; i < n; i++) {
        d.far_below[i] = -INFINITY;
        d.far_above[i] = INFINITY;
    }

    double reach = DESCENT_RADIUS * p->reach * (p->trust > SURE_TRUST ? BOLDER : 1);
    edged_t problem = {n,           d.gradient, d.hessian, reach / 2, d.far_below,
                       d.far_above, edges,      d.excess,  d.normals};
    strategy_whiten(p->strategy, x, d.offset);
    for (int round = 0; round < NEWTON_STEPS; round++) {
        expand(&d, prices);
        add_bounds(&d, low, high);
        edged_step(&problem, d.step, prices);
        double before = merit_at(&d, prices);
        vector_add(n, 1, d.step, d.offset);
        if (!(merit_at(&d, prices) <= before)) {
            vector_add(n, -1, d.step, d.offset);
            problem.radius = vector_length(n, d.step) / 4;
        }
        if (vector_length(n, d.step) < 1e-6 * p->reach)
            break;
    }
    strategy_unwhiten(p->strategy, d.offset, x);
    arena_clear(&d.arena);
}
