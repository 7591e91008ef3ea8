#include "search/global/proxy.h"

#include <gsl/gsl_sort.h>
#include <gsl/gsl_statistics_double.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "solve/step.h"
#include "util/interval.h"

/* The surface goes through so many models for each coefficient of a quadratic, and so many more.
 * More of them see a trend through ripples, and blur what is near. */
static const double PER_COEFFICIENT = 2.3;
enum { FURTHER = 14 };
/* A fit takes cubic time, but is made only once for all the models of a round. */
enum { MOST_MODELS = 150, ROUNDS_HELD = 8, MOST_MODELS_AT_WIDTH = 600 };
enum { LOOKED_AT = 1500, LATEST = 15 };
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
    return p->frame.dimensions;
}

void proxy_init(proxy_t *p, int n, int constraints, arena_t *arena) {
    *p = (proxy_t){.constraints = constraints,
                   .surface = {.kernel = &polynomial_kernel, .dimensions = n}};
    strategy_init(&p->frame, n, arena);
    p->work = xcalloc(2 * (size_t)dimensions(p) + 2 * (size_t)constraints + 1, sizeof(double));
}

void proxy_clear(proxy_t *p) {
    for (int i = 0; i < p->seen_count; i++) {
        free(p->seen[i].x);
        outcome_clear(&p->seen[i].outcome);
    }
    free(p->seen);
    free(p->work);
    gp_clear(&p->surface);
}

void proxy_add(proxy_t *p, long model, const double *x, const outcome_t *outcome) {
    p->seen = xgrow(p->seen, (size_t)p->seen_count, sizeof *p->seen);
    seen_t *seen = &p->seen[p->seen_count++];
    *seen = (seen_t){model, xmemdup(x, (size_t)dimensions(p) * sizeof *x), *outcome};
    seen->outcome.residuals = (residuals_t){0};
    if (outcome->excess)
        seen->outcome.excess = xmemdup(outcome->excess, (size_t)p->constraints * sizeof(double));
}

/* The surface's two sets of coordinates. */
static void locate(const proxy_t *p, const double *x, double *point) {
    const strategy_t *s = &p->frame;
    int n = s->dimensions;
    strategy_whiten(s, x, point);
    vec_scale(n, 1 / p->reach, point);
    for (int i = 0; i < n; i++)
        point[n + i] =
            (x[i] - s->mean[i]) / (p->reach * s->sigma * sqrt(MATRIX_AT(s->covariance, i, i)));
}

/* Gives the indices of the nearest models, oldest first, and sets the reach. */
static int choose_nearest(proxy_t *p, int width, size_t **chosen) {
    int n = dimensions(p);
    int first = p->seen_count > LOOKED_AT ? p->seen_count - LOOKED_AT : 0;
    size_t candidates = (size_t)(p->seen_count - first);
    double *distances = xcalloc(candidates, sizeof *distances);
    for (size_t i = 0; i < candidates; i++) {
        strategy_whiten(&p->frame, p->seen[(size_t)first + i].x, p->work);
        distances[i] = vec_norm(n, p->work);
    }
    double affordable = interval_clamp(ROUNDS_HELD * width, MOST_MODELS, MOST_MODELS_AT_WIDTH);
    double wanted =
        fmin(PER_COEFFICIENT * (n + 1) * (n + 2) / 2 + FURTHER, fmax(affordable, 3 * n));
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

static double find_trust(const proxy_t *p, const double *values, int count, int latest) {
    double agreeing = 0;
    double pairs = 0;
    for (int a = count > latest ? count - latest : 0; a < count; a++) {
        for (int b = a + 1; b < count; b++) {
            double foretold = values[a] - gp_left_out_error(&p->surface, 0, a) - values[b] +
                              gp_left_out_error(&p->surface, 0, b);
            agreeing += foretold * (values[a] - values[b]) > 0 ? 1 : -1;
            pairs++;
        }
    }
    return agreeing / pairs;
}

static double *spreads_of(const proxy_t *p) {
    return p->work + 2 * (size_t)dimensions(p) + (size_t)p->constraints + 1;
}

/* The objective above its least, over its median. The worse a model, the less exactly it counts. */
static void scale_objective(proxy_t *p, int count, double *values, double *noises) {
    vec_copy(count, values, noises);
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

void proxy_fit(proxy_t *p, const strategy_t *strategy, int width) {
    strategy_copy_distribution(strategy, &p->frame);
    size_t n = (size_t)dimensions(p);
    p->fitted = false;
    p->trust = 0;
    if (p->seen_count < 3)
        return;
    size_t *chosen;
    int count = choose_nearest(p, width, &chosen);
    double *points = xcalloc((size_t)count * 2 * n, sizeof *points);
    double *values = xcalloc((size_t)count * (2 + (size_t)p->constraints), sizeof *values);
    double *noises = values + (size_t)count * (1 + (size_t)p->constraints);
    for (int i = 0; i < count; i++) {
        const seen_t *seen = &p->seen[chosen[i]];
        locate(p, seen->x, points + (size_t)i * 2 * n);
        values[i] = seen->outcome.objective;
        for (int k = 0; k < p->constraints; k++)
            values[(1 + k) * count + i] = seen->outcome.excess[k];
    }
    scale_objective(p, count, values, noises);
    int tuned = 1;
    for (int k = 0; k < p->constraints; k++, tuned++) {
        double *excesses = values + (size_t)(1 + k) * (size_t)count;
        spreads_of(p)[k] = fmax(vec_norm(count, excesses) / sqrt(count), 1e-300);
        vec_scale(count, 1 / spreads_of(p)[k], excesses);
    }

    gp_data_t data = {matrix_transposed(matrix_view(2 * (int)n, count, points)),
                      matrix_view(count, tuned, values), noises, tuned};
    int steps = (int)interval_clamp(TUNING_WORK / count, 1, MOST_TUNING_STEPS);
    p->fitted = gp_fit(&p->surface, &data, steps);
    matrix_free(&data.points);
    if (p->fitted)
        p->trust = find_trust(p, values, count, width > LATEST ? width : LATEST);
    free(values);
    free(points);
    free(chosen);
}

/* The surface's outputs, in the work space. */
static const double *evaluate(const proxy_t *p, const double *x) {
    double *values = p->work + 2 * (size_t)dimensions(p);
    locate(p, x, p->work);
    gp_predict(&p->surface, p->work, values);
    return values;
}

outcome_t proxy_predict(const proxy_t *p, const double *x) {
    const double *values = evaluate(p, x);
    outcome_t outcome = {.objective = p->least + p->unit * values[0]};
    for (int k = 0; k < p->constraints; k++)
        outcome.breach += fmax(values[1 + k], 0) * spreads_of(p)[k];
    return outcome;
}

/* The outputs at a point in the strategy's round coordinates, with two of those changed. */
static const double *evaluate_beside(const proxy_t *p, const double *offset, int a, double along_a,
                                     int b, double along_b) {
    double *moved = vec_clone(dimensions(p), offset);
    moved[a] += along_a;
    moved[b] += along_b;
    strategy_unwhiten(&p->frame, moved, moved);
    const double *values = evaluate(p, moved);
    free(moved);
    return values;
}

static double lagrangian(const proxy_t *p, const double *values, const double *multipliers) {
    return values[0] + vec_dot(p->constraints, multipliers, values + 1);
}

static double merit_at(const proxy_t *p, const double *offset, const double *multipliers) {
    const double *values = evaluate_beside(p, offset, 0, 0, 0, 0);
    double merit = values[0];
    for (int k = 0; k < p->constraints; k++)
        merit += 2 * multipliers[k] * fmax(values[1 + k] + CLEARANCE, 0);
    return merit;
}

/* Fills in the gradient, the Hessian of the Lagrangian, and the outputs' constraints. */
static void expand(const proxy_t *p, const double *offset, const double *multipliers,
                   double *gradient, matrix_t hessian, matrix_t normals, double *excess) {
    double h = DIFFERENCE_STEP * p->reach;
    const double *values = evaluate_beside(p, offset, 0, 0, 0, 0);
    double here = lagrangian(p, values, multipliers);
    for (int k = 0; k < p->constraints; k++)
        excess[k] = values[1 + k] + CLEARANCE;

    double *ahead = vec_new(dimensions(p));
    double *behind = vec_new(1 + p->constraints);
    for (int a = 0; a < dimensions(p); a++) {
        vec_copy(1 + p->constraints, evaluate_beside(p, offset, a, -h, a, 0), behind);
        values = evaluate_beside(p, offset, a, h, a, 0);
        ahead[a] = lagrangian(p, values, multipliers);
        gradient[a] = (values[0] - behind[0]) / (2 * h);
        for (int k = 0; k < p->constraints; k++)
            MATRIX_AT(normals, a, k) = (values[1 + k] - behind[1 + k]) / (2 * h);
        MATRIX_AT(hessian, a, a) =
            (ahead[a] - 2 * here + lagrangian(p, behind, multipliers)) / (h * h);
        for (int b = 0; b < a; b++) {
            double corner = lagrangian(p, evaluate_beside(p, offset, a, h, b, h), multipliers);
            MATRIX_AT(hessian, a, b) = MATRIX_AT(hessian, b, a) =
                (corner - ahead[a] - ahead[b] + here) / (h * h);
        }
    }
    free(behind);
    free(ahead);
}

/* A few Newton steps in the round coordinates, in which the bounds are further constraints. */
void proxy_descend(const proxy_t *p, const double *low, const double *high, double *x) {
    const strategy_t *s = &p->frame;
    int n = dimensions(p);
    int count = p->constraints + 2 * n;
    double *offset = vec_new(3 * n + 2 * count);
    double *gradient = offset + n;
    double *step = gradient + n;
    double *excess = step + n;
    double *multipliers = excess + count;
    subproblem_t problem = {
        .gradient = gradient,
        .hessian = matrix_new(n, n),
        .radius = DESCENT_RADIUS * p->reach * (p->trust > SURE_TRUST ? BOLDER : 1) / 2,
        .normals = matrix_new(n, count),
        .excess = excess,
    };
    strategy_whiten(s, x, offset);
    for (int round = 0; round < NEWTON_STEPS && problem.radius > 1e-6 * p->reach; round++) {
        expand(p, offset, multipliers, gradient, problem.hessian, problem.normals, excess);
        for (int i = 0, k = p->constraints; i < n; i++, k += 2) {
            excess[k] = x[i] - high[i];
            excess[k + 1] = low[i] - x[i];
            for (int a = 0; a < n; a++) {
                MATRIX_AT(problem.normals, a, k) =
                    s->sigma * s->lengths[a] * MATRIX_AT(s->axes, i, a);
                MATRIX_AT(problem.normals, a, k + 1) = -MATRIX_AT(problem.normals, a, k);
            }
        }
        step_solve(&problem, step, multipliers);
        double length = vec_norm(n, step);
        vec_add(n, 1, offset, step);
        if (merit_at(p, step, multipliers) <= merit_at(p, offset, multipliers))
            vec_copy(n, step, offset);
        else
            problem.radius = length / 4;
        strategy_unwhiten(s, offset, x);
        if (length < 1e-6 * p->reach)
            break;
    }
    matrix_free(&problem.hessian);
    matrix_free(&problem.normals);
    free(offset);
}
