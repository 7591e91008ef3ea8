/* What the residuals of the scans show beyond the noise as it is described: that it grows with the
 * curve, that it has a memory, or that the model lacks something. noise.c calls these in this
 * order; they fill in their parts of block_noise_t. */
#ifndef TASKFARM_PROBLEM_DIAGNOSIS_H
#define TASKFARM_PROBLEM_DIAGNOSIS_H

#include "problem/features.h"
#include "problem/noise_state.h"

/* For a scan whose residuals are taken to have this variance, and all of whose directions are
 * given. If the noise grows, the residuals become those of a fit that is weighted by it. */
void diagnosis_examine(noise_t *noise, int block, fitted_scan_t scan, double variance);
/* Finds the few neighbours that stand out most, among residuals with the variance 1. */
void diagnosis_find_spike(noise_t *noise, int block, const double *residuals, double freedom);
/* Once all are examined: decides how far to believe in each one's memory, and whether it has a
 * pattern. */
void diagnosis_judge(noise_t *noise);
/* Widens a scan's deviations for its growth and its memory. */
void diagnosis_widen(noise_t *noise, int block);

#endif
