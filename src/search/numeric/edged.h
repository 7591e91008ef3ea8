/* A trust region step that keeps to linearised constraints.
 *
 * Those that the step would break are added to the quadratic as stiff penalties, until the set of
 * them stands still. */
#ifndef TASKFARM_SEARCH_NUMERIC_EDGED_H
#define TASKFARM_SEARCH_NUMERIC_EDGED_H

typedef struct {
    int count; /* of variables */
    const double *gradient, *hessian;
    double radius;
    const double *low, *high; /* of the step */
    int edges;
    const double *excess;  /* per edge: above 0 where it is broken */
    const double *normals; /* per edge: the gradient of that */
} edged_t;

/* Returns the change of the quadratic. `prices`, unless NULL, gets each edge's multiplier. */
double edged_step(const edged_t *problem, double *step, double *prices);

#endif
