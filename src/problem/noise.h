/* The noise model: how a measured value scatters about the calculated one, and how large and how
 * correlated that is, to judge by the data's deviations or else by a fit's residuals.
 *
 * The misfit sees a point through noise_point, or through law.h if its deviation depends on the
 * model. What is learnt from residuals goes into noise_estimate, and how it ties rows together into
 * noise_pull_back. */
#ifndef TASKFARM_PROBLEM_NOISE_H
#define TASKFARM_PROBLEM_NOISE_H

#include "infer/chi2.h"
#include "problem/noise_state.h"

typedef struct {
    double residual;         /* in the data's units; its square, weighted, is the point's misfit */
    double deviation;        /* s; 1 if the data have none */
    double share, curvature; /* see loss_t */
} noise_point_t;

noise_point_t noise_point(const measurement_t *data, size_t point, double calculated);

/* Sets `weights`, and makes room for the rest. */
noise_t noise_make(const blocks_t *blocks, const residuals_t *residuals, arena_t *arena);
/* A block's rows of the orthonormal directions that the fit has taken out of the residuals; for the
 * caller to free. */
typedef matrix_t basis_fn(const void *context, int block);
/* Sets the rest, and may do so again. Without a basis nothing was fitted, and the noise is plain.
 */
void noise_estimate(noise_t *noise, const residuals_t *residuals, basis_fn *basis,
                    const void *context);

/* A block's own, without the outliers that a loss deals with. */
chi2_t noise_chi2(const noise_t *noise, int block);

/* By how much the misfit rises as -2 ln L does by 1, with the noise as large as the residuals. */
double noise_unit(const project_t *project, const residuals_t *residuals, double misfit);
/* Whether the residuals could be the data's noise and nothing else. */
bool noise_explains(const project_t *project, const residuals_t *residuals);

#endif
