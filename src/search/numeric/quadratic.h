/* A quadratic that interpolates a set of points and, where they are too few to fix it, changes its
 * curvature as little as it can. */
#ifndef TASKFARM_SEARCH_NUMERIC_QUADRATIC_H
#define TASKFARM_SEARCH_NUMERIC_QUADRATIC_H

#include <stdbool.h>

#include "util/mem.h"

typedef struct {
    int n, count, capacity, best;
    double *points, *values;
    double *gradient, *hessian;       /* at the best point */
    double *inverse, *offsets, reach; /* of the last fit */
} quadratic_t;

/* The arena owns the arrays. */
void quadratic_init(quadratic_t *q, int n, arena_t *arena);
double *quadratic_point(const quadratic_t *q, int index);
/* An index of `count` appends. */
void quadratic_put(quadratic_t *q, int index, const double *point, double value);
/* Must follow changes to the points, before the calls below. False if they are degenerate. */
bool quadratic_fit(quadratic_t *q);
/* The index at which a new point does the set most good; far points are the first to go. */
int quadratic_place(const quadratic_t *q, const double *point, double value, double radius);
/* The quadratic that is 1 at one point and 0 at the others, around the best point. */
void quadratic_lagrange(const quadratic_t *q, int index, double *gradient, double *hessian);
int quadratic_farthest(const quadratic_t *q, double *distance);

#endif
