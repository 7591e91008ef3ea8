/* The distribution of a sample's parameters, and draws from it that cost no runs. */
#ifndef TASKFARM_DESIGN_DISTRIBUTION_H
#define TASKFARM_DESIGN_DISTRIBUTION_H

#include "linalg/matrix.h"

/* One parameter's distribution, as a rule of quadrature on its coordinate. */
typedef struct {
    int count;
    double *nodes, *weights; /* the weights add up to 1 */
    double cell;             /* the width that a node stands for; 0 if the values are discrete */
} quadrature_rule_t;

/* The parameters are independent, but for the region that `allows` cuts out. It borrows all. */
typedef struct {
    int dimensions;
    const quadrature_rule_t *rules;
    const bool *nominal;                            /* per parameter: its values have no order */
    bool (*allows)(void *context, const double *x); /* NULL allows all */
    void *context;
} distribution_t;

/* The points come in so many independent groups of equal size, each of which is spread evenly. */
enum { DRAW_GROUPS = 8 };

/* It has more points in the tails than their share, since the variance may be there, and weights
 * that make up for that. Each matrix has a column for each point, and a row for each axis. */
typedef struct {
    matrix_t points;
    double *weights; /* their mean is 1 in each group */
    int *nodes;      /* laid out like the points: the node of its rule that each coordinate has */
    /* Whether any point was not allowed. Without that, the first group is all there is. */
    bool is_cut;
    matrix_t redrawn;      /* each coordinate drawn again, given the point's others */
    matrix_t pair_weights; /* of the point together with that one */
} draws_t;

/* It has no points if hardly any are allowed. */
draws_t distribution_draw(const distribution_t *distribution);
void distribution_clear_draws(draws_t *draws);

#endif
