/* The lowest minimum of a cheap function of a few variables, to nearly all digits.
 *
 * It descends from the start, and from the best few points of a Sobol sequence. Frequencies and the
 * places of narrow lines have more minima than that can tell apart. But with the others nearly
 * right, one variable at a time can be searched finely, which is done where a coarse look shows
 * ripples. Residuals that are linear have one minimum, and are spared all this. */
#ifndef TASKFARM_SOLVE_MULTISTART_H
#define TASKFARM_SOLVE_MULTISTART_H

#include "solve/descent.h"

typedef enum {
    MULTISTART_FOUND,
    MULTISTART_BLOCKED,   /* the way down has ended where the function fails */
    MULTISTART_UNSETTLED, /* it has not ended */
    MULTISTART_NOTHING,   /* it has failed everywhere */
} multistart_status_t;

enum { MULTISTART_OTHERS = 4 };

/* Of the problem it reads the variables, the constraints and `is_squares`. `evaluate` is as for
 * descent_run. It moves x, and for a sum of squares gives each variable's span there; see
 * differences.h. `others` gets a column for each of the lowest few other minima that it has met
 * with; the caller frees it. */
multistart_status_t multistart_minimise(const descent_problem_t *problem,
                                        evaluation_t (*evaluate)(void *context, const double *x),
                                        double *x, double *spans, matrix_t *others);

#endif
