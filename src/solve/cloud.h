/* Where a cloud of points suggests that the residuals are small.
 *
 * It is one ensemble Kalman step (Iglesias, Law and Stuart, "Ensemble Kalman methods for inverse
 * problems", 2013) on a linear fit of all members' residuals. What that fit leaves unexplained
 * counts as noise. So ripples finer than the cloud do not mislead it, and a variable whose effect
 * cannot be seen stays in the middle. */
#ifndef TASKFARM_SOLVE_CLOUD_H
#define TASKFARM_SOLVE_CLOUD_H

#include "linalg/matrix.h"

/* Both matrices have a column for each member. Returns false if there are too few for a fit. */
bool cloud_aim(matrix_t points, matrix_t residuals, double *point);

#endif
