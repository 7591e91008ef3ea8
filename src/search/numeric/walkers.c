#include "search/numeric/walkers.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/vector.h"
#include "util/mem.h"

enum { BRIDGE_ROUNDS = 30 };

static double *position(const walkers_t *w, int index) {
    return w->positions + (size_t)index * (size_t)w->dimensions;
}

static int draw_other(const walkers_t *w, int walker) {
    return (walker + 1 + (int)gsl_rng_uniform_int(w->rng, (unsigned long)w->count - 1)) % w->count;
}

/* Returns the logarithm of the factor by which the move is to be favoured. */
static double propose(const walkers_t *w, int walker, double *x) {
    int n = w->dimensions;
    const double *other = position(w, draw_other(w, walker));
    vector_copy(n, position(w, walker), x);
    if (gsl_rng_uniform(w->rng) < 0.3) {
        double stretch = pow(1 + gsl_rng_uniform(w->rng), 2) / 2;
        for (int i = 0; i < n; i++)
            x[i] = other[i] + stretch * (x[i] - other[i]);
        return (n - 1) * log(stretch);
    }
    /* The usual length suits a normal density; shorter ones get round the bends of a valley. */
    double share = 2.38 / sqrt(2 * n) * pow(10, -pow(gsl_rng_uniform(w->rng), 2));
    const double *third = position(w, draw_other(w, walker));
    for (int i = 0; i < n; i++)
        x[i] += share * (other[i] - third[i]);
    return 0;
}

void walkers_run(walkers_t *w, double temperature, int sweeps, int draw_count, double *draws) {
    int n = w->dimensions;
    double *levels = xcalloc((size_t)w->count, sizeof *levels);
    double *x = xcalloc((size_t)n, sizeof *x);
    for (int walker = 0; walker < w->count; walker++)
        levels[walker] = w->density(w->context, position(w, walker));

    long moves = (long)sweeps * w->count;
    int drawn = 0;
    for (long move = 0; move < moves; move++) {
        int walker = (int)(move % w->count);
        double favour = propose(w, walker, x);
        double level = w->density(w->context, x);
        if (log(gsl_rng_uniform_pos(w->rng)) < favour + (level - levels[walker]) / temperature) {
            levels[walker] = level;
            vector_copy(n, x, position(w, walker));
        }
        for (; drawn < draw_count && moves / 2 + drawn * (moves / 2) / draw_count <= move; drawn++)
            vector_copy(n, position(w, drawn % w->count), draws + (size_t)drawn * (size_t)n);
    }
    free(x);
    free(levels);
}

double walkers_apartness(const walkers_t *w, int draw_count, const double *draws) {
    size_t n = (size_t)w->dimensions;
    size_t walkers = (size_t)w->count;
    double *means = xcalloc(walkers, sizeof *means);
    double worst = 0;
    for (size_t axis = 0; axis < n; axis++) {
        for (size_t k = 0; k < walkers; k++)
            means[k] =
                gsl_stats_mean(draws + k * n + axis, walkers * n, (size_t)draw_count / walkers);
        worst = fmax(worst, gsl_stats_variance(means, 1, walkers) /
                                gsl_stats_variance(draws + axis, n, (size_t)draw_count));
    }
    free(means);
    return worst;
}

bool normal_fit(normal_t *normal, int count, const double *points) {
    int n = normal->dimensions;
    double *mean = xcalloc((size_t)n * (2 + (size_t)n), sizeof *mean);
    double *offset = mean + n;
    double *covariance = offset + n;
    for (int k = 0; k < count; k++)
        vector_add(n, 1.0 / count, points + (size_t)k * (size_t)n, mean);
    for (int k = 0; k < count; k++) {
        for (int i = 0; i < n; i++)
            offset[i] = points[k * n + i] - mean[i];
        vector_add_outer(n, 1.0 / count, offset, covariance);
    }
    bool fitted = vector_factor(n, covariance);
    if (fitted) {
        vector_copy(n, mean, normal->mean);
        vector_copy(n * n, covariance, normal->factor);
    }
    free(mean);
    return fitted;
}

void normal_whiten(const normal_t *normal, const double *x, double *offset) {
    int n = normal->dimensions;
    for (int i = 0; i < n; i++)
        offset[i] = x[i] - normal->mean[i];
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, normal->factor, n, offset,
                1);
}

void normal_draw(const normal_t *normal, gsl_rng *rng, double *x) {
    int n = normal->dimensions;
    for (int i = 0; i < n; i++)
        x[i] = gsl_ran_gaussian_ziggurat(rng, 1);
    cblas_dtrmv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, normal->factor, n, x, 1);
    vector_add(n, 1, normal->mean, x);
}

/* The logarithm of the density over the normal one. */
static double log_ratio(const walkers_t *w, const normal_t *normal, const double *x,
                        double *offset) {
    int n = w->dimensions;
    normal_whiten(normal, x, offset);
    double ratio = w->density(w->context, x) + vector_dot(n, offset, offset) / 2;
    for (int i = 0; i < n; i++)
        ratio += log(sqrt(2 * M_PI) * normal->factor[i * n + i]);
    return ratio;
}

double walkers_integral(const walkers_t *w, int count, const double *draws) {
    size_t n = (size_t)w->dimensions;
    arena_t arena = {0};
    normal_t normal = {w->dimensions, arena_calloc(&arena, n, sizeof(double)),
                       arena_calloc(&arena, n * n, sizeof(double))};
    double *x = arena_calloc(&arena, 2 * n, sizeof *x);
    double *own = arena_calloc(&arena, 2 * (size_t)count, sizeof *own);
    double *other = own + count;
    double integral = normal_fit(&normal, count, draws) ? 0 : NAN;
    for (int k = 0; !isnan(integral) && k < count; k++) {
        own[k] = log_ratio(w, &normal, draws + (size_t)k * n, x + n);
        normal_draw(&normal, w->rng, x);
        other[k] = log_ratio(w, &normal, x, x + n);
        integral += own[k] / count;
    }
    for (int round = 0; round < BRIDGE_ROUNDS; round++) {
        double above = 0, below = 0;
        for (int k = 0; k < count; k++) {
            above += 1 / (1 + exp(integral - other[k]));
            below += 1 / (1 + exp(own[k] - integral));
        }
        integral += log(above / below);
    }
    arena_clear(&arena);
    return integral;
}
