/* Draws from a probability density, and finds its integral.
 *
 * An ensemble of walkers moves by stretches (Goodman and Weare, 2010) and by the differences of two
 * others (ter Braak, 2006), so the density's shape needs no tuning. The integral comes from Meng
 * and Wong's bridge, 1996, to a normal distribution. */
#ifndef TASKFARM_SEARCH_NUMERIC_WALKERS_H
#define TASKFARM_SEARCH_NUMERIC_WALKERS_H

#include <gsl/gsl_rng.h>
#include <stdbool.h>

/* Returns the logarithm of the density, which may be minus infinity. */
typedef double density_fn(void *context, const double *x);

/* The caller fills in the positions, where the density must not be zero. */
typedef struct {
    int dimensions, count;
    double *positions;
    density_fn *density;
    void *context;
    gsl_rng *rng;
} walkers_t;

/* Moves every walker so many times, with the logarithm divided by a temperature. In the later half,
 * `draw_count` positions are copied to `draws` at even intervals. */
void walkers_run(walkers_t *w, double temperature, int sweeps, int draw_count, double *draws);
/* The share of the draws' variance that lies between the walkers, on the worst axis. It is small if
 * each has been everywhere. */
double walkers_apartness(const walkers_t *w, int draw_count, const double *draws);
/* The logarithm of the integral, given draws at the temperature 1. NaN if they are degenerate. */
double walkers_integral(const walkers_t *w, int draw_count, const double *draws);

/* A normal distribution, by its mean and the Cholesky factor of its covariance. */
typedef struct {
    int dimensions;
    double *mean, *factor;
} normal_t;

/* Returns false, and leaves it as it was, if the points are degenerate. */
bool normal_fit(normal_t *normal, int count, const double *points);
/* Gives a point's offset in coordinates in which it is round. */
void normal_whiten(const normal_t *normal, const double *x, double *offset);
void normal_draw(const normal_t *normal, gsl_rng *rng, double *x);

#endif
