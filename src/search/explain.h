/* Puts into words why the last descent of a search has ended. */
#ifndef TASKFARM_SEARCH_EXPLAIN_H
#define TASKFARM_SEARCH_EXPLAIN_H

#include "search/constraints.h"
#include "search/method.h"

/* Borrows all that it points to. */
typedef struct {
    context_t *context;
    const constraints_t *constraints;
    const descent_problem_t *problem;
    descent_state_t state; /* if it is fresh, its columns must be those of the axes */
    bool has_feasible;     /* some model has kept to the constraints */
    bool has_failures;     /* that no inequality on the parameters accounts for */
} descent_end_t;

/* Sets the context's reason and `gave_up`, unless the descent has simply converged. */
void explain_end(const descent_end_t *e);

#endif
