/* A few directions that stand for the many elements of fields. A field is a large array with a
 * correlated prior, whose residuals z (problem/prior.h) are independent.
 *
 * It keeps the directions of z that move the elements most: the modes of Karhunen and Loeve. Some
 * random ones among the rest, its probes, show what all the rest does to the data and the outputs
 * (Hutchinson, "A stochastic estimator of the trace of the influence matrix", 1989). Any other
 * parameter has a direction of its own. */
#ifndef TASKFARM_SEARCH_SUBSPACE_H
#define TASKFARM_SEARCH_SUBSPACE_H

#include <gsl/gsl_rng.h>

#include "linalg/matrix.h"
#include "project/array.h"
#include "search/space.h"

/* An array is a field if it has more elements than that. */
enum { FIRST_MODES = 32 };
/* Each probe costs a model in each Jacobian. The error that they estimate is itself off by about
 * 1 / sqrt(2 PROBES). */
enum { PROBES = 8 };

typedef struct {
    const array_t *array;
    int first_axis, first_row; /* the latter among the residuals, of its prior */
    double reach;              /* the prior's deviation, or the narrowest range if that is less */
    /* Its directions are the modes, perhaps the way back to the prior's mean, and the probes; or
     * all of z. */
    int first, count, modes, probes;
    double inflation; /* probes of this length have the variance of all the rest */
} reduced_t;

/* Owns all that it points to. Zeroed, there is none. */
typedef struct {
    reduced_t *fields;
    int field_count;
    int data_rows;  /* the residuals before those of the priors */
    matrix_t basis; /* a column for each direction: what a unit of it adds on the line */
} subspace_t;

bool subspace_is_field(const model_spec_t *model, const array_t *array);
/* How many directions the first subspace has; 0 without fields. */
int subspace_least(const model_spec_t *model);

/* `modes` has how many to keep of each array of the model, and each field gets so many `probes`.
 * The space is of the real parameters, and `at` has all parameters. */
subspace_t subspace_make(const project_t *project, const space_t *space, const value_t *at,
                         const int *modes, int probes, gsl_rng *rng);
subspace_t subspace_copy(const subspace_t *subspace);
void subspace_clear(subspace_t *subspace);

#endif
