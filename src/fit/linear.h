/* The scale and the background of a scan, by linear least squares in the terms that are compared.
 * With another loss than squares, the points are reweighted until the solution stands still. */
#ifndef TASKFARM_FIT_LINEAR_H
#define TASKFARM_FIT_LINEAR_H

#include "project/project.h"

/* Replaces `curve` by scale * curve + background. If `scale` is NaN it is solved for too. */
int linear_fit(const scan_t *scan, double *curve, double *scale, err_t *err);
/* One polynomial of the background, in the terms of the scan's `data`; for the caller to free. */
double *linear_background_term(const scan_t *scan, int degree);

#endif
