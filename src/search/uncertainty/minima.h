/* Tells other minima from the one at which the Jacobian was taken. All of these need that. */
#ifndef TASKFARM_SEARCH_UNCERTAINTY_MINIMA_H
#define TASKFARM_SEARCH_UNCERTAINTY_MINIMA_H

#include "search/findings.h"

/* A minimum is of no interest if chi-square is higher there by this much. */
#define HOPELESS_RISE 20.0

/* Whether a model is no farther from that point than the way down to it would explain. */
bool minima_share_valley(const analysis_t *analysis, const known_model_t *model);
/* Makes the best model the first minimum, and drops the others that share its valley or only swap
 * its values. */
void minima_settle(findings_t *findings, const project_t *project);
/* Adds one behind the first, unless it would be dropped or is known. */
void minima_add_rival(findings_t *findings, const project_t *project, const known_model_t *model);
/* Makes suspects of the other minima that the fit of the cheap parameters has met with. */
void minima_suspect_cheap(analysis_t *analysis);
/* The axis of the whole space on which a model is most errors away, and its value there. */
int minima_farthest_axis(const analysis_t *analysis, const known_model_t *model, double *value);

#endif
