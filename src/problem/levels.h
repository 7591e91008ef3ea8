/* The misfit of several scans of which some have no deviations. Each of those has a noise of its
 * own, whose likeliest variance is its mean square; so -2 ln L is the sum of n ln(variance) over
 * them, plus chi-square of all else. The misfit is a rising function of that which is never
 * negative: without anything else, the geometric mean of the mean squares. */
#ifndef TASKFARM_PROBLEM_LEVELS_H
#define TASKFARM_PROBLEM_LEVELS_H

#include "project/project.h"

/* Gives the measured scans without deviations their `noise_level`, if there is anything to weigh
 * them against. */
void levels_assign(project_t *project);
bool levels_are_fitted(const project_t *project);
/* Whether a scan is too short for a level of its own. */
bool levels_is_shared(const scan_t *scan);

typedef struct {
    double total; /* in the place of the plain sum of squares */
    /* With each scan's residuals over its deviation, and the others as they are: the factor that
     * makes their squares add up to the total, and the root of the total's slope by -2 ln L. */
    double stretch, gain;
} levels_t;

/* `squares` has each scan's sum, and `rest` is that of all other rows. `deviations` gets each
 * scan's; 1 if its data have their own. */
levels_t levels_combine(const project_t *project, const double *squares, double rest,
                        double *deviations);

#endif
