/* From the noise of the measured points to the covariance of what is calculated from them.
 *
 * Rows are not always independent. Noise may have a memory; the background of a modulation is made
 * of the noisy points themselves; and each value of a transform mixes all points, whose weighted
 * noise may differ a hundredfold. The last two are followed back to the points exactly. Only a
 * transform without deviations is taken to hold so many independent values of equal noise, as is
 * the custom in EXAFS. */
#ifndef TASKFARM_SEARCH_ERRORS_PROPAGATION_H
#define TASKFARM_SEARCH_ERRORS_PROPAGATION_H

#include "search/errors/scatter.h"

/* `responses` has, for each of n quantities, its slope along each row's weighted difference. */
void propagation_covariance(const scatter_t *s, int n, const double *responses, double *covariance);
/* Whether that takes more than the rows' variances. */
bool propagation_is_correlated(const scatter_t *s);

#endif
