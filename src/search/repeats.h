/* The last stage of a search whose objective may be noisy, and whose best model is then only the
 * luckiest.
 *
 * The best model is run once more. If that gives another objective, the best few and the centres of
 * the best many compete by successive halving. The winner's mean is taken from further runs, which
 * have had no part in choosing it. A sum of squares has its Jacobian to say where the minimum is,
 * so it gets only those further runs. */
#ifndef TASKFARM_SEARCH_REPEATS_H
#define TASKFARM_SEARCH_REPEATS_H

#include "search/method.h"

extern const method_t repeats_method;

/* Whether the calculator is told its seed, or is said to be noisy. */
bool repeats_expect_chance(const project_t *project);
/* The models to set aside from so many: a fifth if the project shows signs of chance, and else one.
 */
long repeats_reserve(const project_t *project, long models);
/* Appends the member `mean` to the open best.json, if the objective was noisy or may have been. */
void repeats_report(const project_t *project, const leaders_t *leaders, buf_t *out);

#endif
