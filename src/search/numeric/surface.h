/* A smooth surface through scattered values: a Gaussian process whose kernel is a sum of polynomial
 * terms, a radial one and noise, each weighed by the likelihood.
 *
 * Where the values are a quadratic, it finds that from few points and to many digits. Where they
 * are not, the radial term bends it, or the noise lets it pass through the ripples. */
#ifndef TASKFARM_SEARCH_NUMERIC_SURFACE_H
#define TASKFARM_SEARCH_NUMERIC_SURFACE_H

#include "search/numeric/kriging.h"

typedef enum {
    TERM_LINEAR,
    TERM_BOWL,     /* the squared distance from the origin */
    TERM_SEPARATE, /* the squares of the second set of coordinates */
    TERM_QUADRATIC,
    TERM_CUBIC,
    TERM_RADIAL,
    TERM_NOISE,
    TERM_COUNT
} term_t;

/* Set `dimensions`, and zero the rest. */
typedef struct {
    int dimensions;
    bool tuned;
    tuning_t weights[TERM_COUNT], length;

    /* From the last fit. */
    int count;
    double *points; /* each with its squared length, and its second coordinates squared */
    kriging_t kriging;
    double *row; /* work space */
} surface_t;

/* Borrows its arrays. A point has coordinates in which the points are spread evenly, by about 1 in
 * all; and then a second set, along axes that may act separately. */
typedef struct {
    int count, outputs;
    const double *points;
    const double *values; /* `count` for each output */
    const double *noises; /* per point: its variance, but for a common factor */
    int tuned_outputs;    /* the first so many share a scale, and tune the kernel */
} samples_t;

/* Returns false if the points are degenerate. */
bool surface_fit(surface_t *surface, const samples_t *samples, int tuning_steps);
void surface_clear(surface_t *surface);
/* Gives each output's value. */
void surface_at(const surface_t *surface, const double *point, double *values);
/* What an output's value at a point is above what the other points would make of it. */
double surface_surprise(const surface_t *surface, int output, int point);

#endif
