/* What least squares does differently for a project with fields: it descends in a subspace
 * (search/subspace.h), which it chooses anew for each Jacobian.
 *
 * A pass takes one Jacobian, and descends for as long as updates of that serve. The first scouts:
 * it has few modes, finds the way, and shows how many the second needs. Each later one has more
 * modes of each field whose rest still shows in the data. The last is one that needs no more
 * modes, and gains little. Where steps run into the bounds of elements, the pass goes on with
 * further descents that have those pinned (search/pins.h).
 *
 * The caller runs the descents: it poses one, runs it until it ends or is interrupted, and asks
 * whether another is to follow. */
#ifndef TASKFARM_SEARCH_PASSES_H
#define TASKFARM_SEARCH_PASSES_H

#include "search/constraints.h"
#include "search/method.h"

typedef struct passes passes_t;

/* NULL for a project without fields. It borrows both arguments. With `stays` it takes the Jacobians
 * and no steps. */
passes_t *passes_create(context_t *context, constraints_t *constraints, bool stays);
void passes_destroy(passes_t *passes);

/* Turns a problem on the line into that of the next descent from a model, or from the start if that
 * has no values. Returns the descent's start, which like the problem lasts until the next call. */
const double *passes_pose(passes_t *passes, const known_model_t *from, descent_problem_t *problem);
/* Whether that start is not the model, but lies beside it only to take the Jacobian there. */
bool passes_are_aside(const passes_t *passes);
/* A point of the descent on the line. It lasts until the next call. */
const double *passes_to_line(passes_t *passes, const double *x);

/* Sets the descent's width and tolerance for its next round. */
void passes_adjust(const passes_t *passes, descent_t *descent);
/* Completes the linearization that the findings have just got from the descent. */
void passes_take_jacobian(passes_t *passes, descent_t *descent);
/* Whether the descent is to end before the round of `count` points that it has asked for. */
bool passes_interrupt(passes_t *passes, const descent_t *descent, int count);
/* After a descent that has ended at this model: whether another is to follow. If not, it makes the
 * state that of the whole fit, whose Jacobian is in the findings alone. */
bool passes_go_on(passes_t *passes, descent_state_t *end, const known_model_t *at);

#endif
