#include "design/distribution.h"

#include <math.h>
#include <stdlib.h>

#include "design/sampler.h"
#include "linalg/vector.h"
#include "util/mem.h"

/* The work on a point grows with its coordinates, so a group has about so many of those. */
enum { GROUP_COORDINATES = 32768, LEAST_GROUP = 512, LARGEST_GROUP = 4096 };
enum { MOST_TRIES = 300 };
/* Not one that users give, or these points would be those of their runs. */
static const unsigned long SEED = 2654435769;
/* On average so many of a point's coordinates come from a wider distribution, whose density is this
 * power of the true one. No weight then exceeds the exponential of the first. */
static const double WIDE_AXES = 1.5, WIDE_POWER = 1.0 / 6;

/* Each has the running sums of a rule's weights. */
typedef struct {
    double *exact, *widened;
    double *ratios; /* per node: its weight over its widened one */
} axis_t;

typedef struct {
    const distribution_t *distribution;
    axis_t *axes;
    gsl_rng *rng;
    draws_t draws;
} drawer_t;

static axis_t make_axis(const quadrature_rule_t *rule, double wide_share, arena_t *arena) {
    double *all = arena_own(arena, vec_new(3 * rule->count));
    axis_t axis = {all, all + rule->count, all + 2 * (size_t)rule->count};
    double wide_sum = 0;
    for (int q = 0; q < rule->count; q++)
        wide_sum += pow(rule->weights[q], WIDE_POWER);
    double exact = 0, widened = 0;
    for (int q = 0; q < rule->count; q++) {
        double weight = (1 - wide_share) * rule->weights[q] +
                        wide_share * pow(rule->weights[q], WIDE_POWER) / wide_sum;
        axis.exact[q] = exact += rule->weights[q];
        axis.widened[q] = widened += weight;
        axis.ratios[q] = rule->weights[q] / weight;
    }
    return axis;
}

/* Gives the coordinate that has this share below it, and returns its node. */
static int quantile(const quadrature_rule_t *rule, const double *sums, double share, double *x) {
    int low = 0, high = rule->count - 1;
    while (low < high) {
        int middle = (low + high) / 2;
        if (sums[middle] > share)
            high = middle;
        else
            low = middle + 1;
    }
    double below = low > 0 ? sums[low - 1] : 0;
    double within = sums[low] > share ? (share - below) / (sums[low] - below) : 0.5;
    *x = rule->nodes[low] + rule->cell * (within - 0.5);
    return low;
}

static bool is_allowed(drawer_t *d, const double *x) {
    bool allowed = !d->distribution->allows || d->distribution->allows(d->distribution->context, x);
    d->draws.is_cut = d->draws.is_cut || !allowed;
    return allowed;
}

/* A pair is the same whichever of its points is the widened one, so its weight is that of the two
 * ways together. Where the region is too thin to be hit, the point stays as it is. */
static void redraw(drawer_t *d, int point, int axis, double share) {
    const axis_t *a = &d->axes[axis];
    double *x = matrix_column(d->draws.points, point), own = x[axis];
    double ratio = a->ratios[d->draws.nodes[point * d->draws.points.rows + axis]];
    MATRIX_AT(d->draws.redrawn, axis, point) = own;
    for (int tried = 0; tried < MOST_TRIES; tried++) {
        int node = quantile(&d->distribution->rules[axis], a->exact, share, &x[axis]);
        if (is_allowed(d, x)) {
            MATRIX_AT(d->draws.redrawn, axis, point) = x[axis];
            MATRIX_AT(d->draws.pair_weights, axis, point) =
                d->draws.weights[point] * 2 / (1 + ratio / a->ratios[node]);
            break;
        }
        share = gsl_rng_uniform(d->rng);
    }
    x[axis] = own;
}

/* Returns whether it has found enough points. A further coordinate serves the redrawing. */
static bool draw_group(drawer_t *d, int group) {
    int n = d->distribution->dimensions, count = 0;
    int size = d->draws.points.columns / DRAW_GROUPS, first = group * size;
    sampler_t *sampler =
        sampler_create(n < SOBOL_DIMENSIONS ? "sobol" : "latin", n + 1, (size_t)size, d->rng);
    double *shares = vec_new(n + 1), *further = vec_new(size), sum = 0;
    for (int tried = 0; count < size && tried < MOST_TRIES * size; tried++) {
        int point = first + count;
        double *x = matrix_column(d->draws.points, point), weight = 1;
        sampler_next(sampler, shares);
        for (int axis = 0; axis < n; axis++) {
            int node = quantile(&d->distribution->rules[axis], d->axes[axis].widened, shares[axis],
                                &x[axis]);
            d->draws.nodes[point * n + axis] = node;
            weight *= d->axes[axis].ratios[node];
        }
        if (is_allowed(d, x)) {
            sum += d->draws.weights[point] = weight;
            further[count++] = shares[n];
        }
    }
    vec_scale(count, count / sum, d->draws.weights + first);
    for (int i = 0; d->distribution->allows && i < count; i++)
        for (int axis = 0; axis < n; axis++)
            redraw(d, first + i, axis, further[i]);
    sampler_destroy(sampler);
    free(further);
    free(shares);
    return count == size;
}

draws_t distribution_draw(const distribution_t *distribution) {
    int n = distribution->dimensions, size = LARGEST_GROUP;
    while (size > LEAST_GROUP && size * n > GROUP_COORDINATES)
        size /= 2;
    int count = DRAW_GROUPS * size;
    arena_t arena = {0};
    drawer_t d = {distribution,
                  arena_calloc(&arena, (size_t)n, sizeof(axis_t)),
                  gsl_rng_alloc(gsl_rng_mt19937),
                  {.points = matrix_new(n, count),
                   .weights = vec_new(count),
                   .nodes = xcalloc((size_t)n * (size_t)count, sizeof(int)),
                   .redrawn = matrix_new(n, count),
                   .pair_weights = matrix_new(n, count)}};
    for (int axis = 0; axis < n; axis++)
        d.axes[axis] = make_axis(&distribution->rules[axis], fmin(WIDE_AXES / n, 0.5), &arena);

    gsl_rng_set(d.rng, SEED);
    bool is_full = draw_group(&d, 0);
    for (int group = 1; group < DRAW_GROUPS && is_full && d.draws.is_cut; group++)
        is_full = draw_group(&d, group);
    if (!is_full)
        d.draws.points.columns = 0;
    gsl_rng_free(d.rng);
    arena_clear(&arena);
    return d.draws;
}

void distribution_clear_draws(draws_t *draws) {
    matrix_free(&draws->points);
    matrix_free(&draws->redrawn);
    matrix_free(&draws->pair_weights);
    free(draws->weights);
    free(draws->nodes);
}
