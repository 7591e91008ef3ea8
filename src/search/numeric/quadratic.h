/* A quadratic that interpolates a set of points and, where they are too few to fix it, changes its
 * curvature as little as it can.
 *
 * The method is from Powell, "Least Frobenius norm updating of quadratic models that satisfy
 * interpolation conditions", 2004. He updates the inverse of the system as points change. Here it
 * is inverted anew around the best point each time, which is slower but gathers no rounding errors.
 */
#ifndef TASKFARM_SEARCH_NUMERIC_QUADRATIC_H
#define TASKFARM_SEARCH_NUMERIC_QUADRATIC_H

#include <stdbool.h>

#include "util/mem.h"

typedef struct {
    int dimensions;
    int count, capacity; /* of points */
    int best;            /* the point with the lowest value */
    double *points, *values;

    /* From the last fit. */
    double *gradient, *hessian; /* at the best point */
    double reach;               /* the distance from there to the farthest point */
    double *offsets;            /* of the points from there, in units of `reach` */
    double *inverse;            /* of the interpolation system */
} quadratic_t;

/* The arena owns the arrays. */
void quadratic_init(quadratic_t *q, int dimensions, arena_t *arena);
/* Forgets the points and the curvature. */
void quadratic_reset(quadratic_t *q);
const double *quadratic_point(const quadratic_t *q, int index);
/* Replaces a point. An index of `count` appends. */
void quadratic_put(quadratic_t *q, int index, const double *point, double value);
/* The point that is farthest from the best one. */
int quadratic_farthest(const quadratic_t *q, double *distance);

/* Must follow changes to the points, before the calls below. False if they are degenerate. */
bool quadratic_fit(quadratic_t *q);
/* The index at which a new point does the set most good. Points beyond `radius` go first. */
int quadratic_choose_index(const quadratic_t *q, const double *point, double value, double radius);
/* The quadratic that is 1 at one point and 0 at the others, around the best point. */
void quadratic_lagrange(const quadratic_t *q, int index, double *gradient, double *hessian);

#endif
