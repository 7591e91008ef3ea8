/* The distributions that a sample draws its parameters from: each one's prior, cut at its bounds;
 * or else the even one of space.h. */
#ifndef TASKFARM_SEARCH_MARGINAL_H
#define TASKFARM_SEARCH_MARGINAL_H

#include "design/distribution.h"
#include "search/space.h"

typedef struct marginals marginals_t;

/* Borrows the space. */
marginals_t *marginals_create(const project_t *project, const space_t *space);
void marginals_destroy(marginals_t *marginals);

/* The values below which each parameter has these shares of its distribution. Those of a correlated
 * array are first correlated, as normal scores. */
void marginals_draw(marginals_t *marginals, const double *shares, value_t *values);
/* Coordinates for a regression: even in each parameter or its logarithm, and from 0 to 1 over
 * nearly all of its distribution. */
void marginals_coordinates(const marginals_t *marginals, const value_t *values, double *x);
/* Whether a model keeps to the constraints on parameters. */
bool marginals_allow(marginals_t *marginals, const value_t *values);
/* On those coordinates. It lasts as long as the marginals. */
distribution_t marginals_distribution(marginals_t *marginals);

/* The kind of a project's sample, as design/sampler.h names it, and the size of its hypercubes. */
const char *marginal_sampler(const space_t *space);
size_t marginal_block(long population, bool with_start);
/* Fails if priors are correlated, for then a variance has no shares. */
int marginal_check_independent(const project_t *project, err_t *err);

#endif
