#include "search/numeric/trust.h"

#include <math.h>
#include <stdlib.h>

#include "search/numeric/eigen.h"
#include "search/numeric/interval.h"
#include "search/numeric/vector.h"
#include "util/mem.h"

/* The smallest shift, relative to one that is surely enough. It stands for none at all. */
static const double LEAST_SHIFT = 1e-40;
/* Halving that range of exponents this often gives the shift to ten digits. */
enum { BISECTIONS = 40 };

typedef struct {
    int count;
    const double *slope, *curvature;
    double lowest; /* the most negative curvature, or 0 */
} diagonal_t;

/* The Newton step for curvatures that are raised to 0 and then by `shift`. Returns its length. */
static double shifted_step(const diagonal_t *d, double shift, double *step) {
    for (int i = 0; i < d->count; i++) {
        if (d->slope[i] == 0)
            step[i] = 0;
        else
            step[i] = -d->slope[i] / (d->curvature[i] - d->lowest + shift);
    }
    return vector_length(d->count, step);
}

/* Finds the step of length `radius`, whose shift is between `low` and `high`. */
static void bisect(const diagonal_t *d, double radius, double low, double high, double *step) {
    for (int round = 0; round < BISECTIONS; round++) {
        double middle = sqrt(low) * sqrt(high);
        if (shifted_step(d, middle, step) > radius)
            low = middle;
        else
            high = middle;
    }
    shifted_step(d, high, step);
}

void trust_diagonal(int n, const double *slope, const double *curvature, double radius,
                    double *step) {
    int softest = 0;
    for (int i = 1; i < n; i++)
        if (curvature[i] < curvature[softest])
            softest = i;
    diagonal_t d = {
        .count = n,
        .slope = slope,
        .curvature = curvature,
        .lowest = fmin(curvature[softest], 0),
    };

    double enough = vector_length(n, slope) / radius;
    double least = LEAST_SHIFT * enough;
    if (shifted_step(&d, least, step) > radius) {
        bisect(&d, radius, least, enough, step);
    } else if (d.lowest < 0) {
        /* The direction of negative curvature has no slope, so either way along it goes down. */
        double left = sqrt(fmax(0, radius * radius - vector_dot(n, step, step)));
        step[softest] += copysign(left, step[softest]);
    }
}

bool trust_is_blocked(double slope, double low, double high) {
    if (slope > 0)
        return low >= 0;
    return slope < 0 && high <= 0;
}

typedef struct {
    int count;
    const double *gradient, *hessian;
    double radius;
    const double *low, *high;
    int *loose; /* the variables that are not held at a bound */
    int loose_count;
} problem_t;

static const double *hessian_row(const problem_t *p, int row) {
    return p->hessian + (size_t)row * (size_t)p->count;
}

/* Solves for the loose variables, without their bounds. The others keep their part of `step`. */
static void solve_loose(const problem_t *p, const double *step, double *target) {
    int m = p->loose_count;
    size_t size = (size_t)m;
    double *memory = xcalloc(2 * size * size + 4 * size, sizeof *memory);
    double *hessian = memory;
    double *axes = hessian + size * size;
    double *curvature = axes + size * size;
    double *slope = curvature + size;
    double *turned_slope = slope + size;
    double *turned_step = turned_slope + size;

    vector_copy(p->count, step, target);
    for (int i = 0; i < m; i++)
        target[p->loose[i]] = 0;
    for (int i = 0; i < m; i++) {
        const double *row = hessian_row(p, p->loose[i]);
        slope[i] = p->gradient[p->loose[i]] + vector_dot(p->count, row, target);
        for (int j = 0; j < m; j++)
            hessian[i * m + j] = row[p->loose[j]];
    }

    eigen_symmetric(m, hessian, curvature, axes);
    vector_turn_back(m, axes, slope, turned_slope);
    double square_left = p->radius * p->radius - vector_dot(p->count, target, target);
    if (square_left > 0)
        trust_diagonal(m, turned_slope, curvature, sqrt(square_left), turned_step);
    for (int i = 0; i < m; i++)
        target[p->loose[i]] = vector_dot(m, axes + (size_t)i * size, turned_step);
    free(memory);
}

/* Moves `step` towards `target` until a bound is in the way, and holds that variable. Returns
 * whether it got all the way. */
static bool approach(problem_t *p, const double *target, double *step) {
    double share = 1;
    int *blocked = NULL;
    for (int k = 0; k < p->loose_count; k++) {
        int i = p->loose[k];
        double edge = interval_clamp(target[i], p->low[i], p->high[i]);
        if (edge == target[i])
            continue;
        double possible = (edge - step[i]) / (target[i] - step[i]);
        if (possible < share) {
            share = possible;
            blocked = &p->loose[k];
        }
    }

    for (int i = 0; i < p->count; i++)
        step[i] = interval_clamp(step[i] + share * (target[i] - step[i]), p->low[i], p->high[i]);
    if (!blocked)
        return true;

    int held = *blocked;
    step[held] = target[held] > p->high[held] ? p->high[held] : p->low[held];
    p->loose_count--;
    *blocked = p->loose[p->loose_count];
    return false;
}

double trust_step(int n, const double *gradient, const double *hessian, double radius,
                  const double *low, const double *high, double *step) {
    problem_t p = {
        .count = n,
        .gradient = gradient,
        .hessian = hessian,
        .radius = radius,
        .low = low,
        .high = high,
        .loose = xcalloc((size_t)n, sizeof(int)),
    };
    for (int i = 0; i < n; i++) {
        step[i] = 0;
        if (!trust_is_blocked(gradient[i], low[i], high[i]))
            p.loose[p.loose_count++] = i;
    }

    double *target = xcalloc((size_t)n, sizeof *target);
    while (p.loose_count > 0) {
        solve_loose(&p, step, target);
        if (approach(&p, target, step))
            break;
    }
    free(target);
    free(p.loose);

    double value = 0;
    for (int i = 0; i < n; i++)
        value += step[i] * (gradient[i] + 0.5 * vector_dot(n, hessian_row(&p, i), step));
    return value;
}
