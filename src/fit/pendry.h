/* The Y function of Pendry, "Reliability factors for LEED calculations", 1980:
 * Y = L / (1 + vi^2 L^2), where L = I' / I. It is taken as I I' / (I^2 + vi^2 I'^2), which also
 * holds where I is zero. Both curves are differentiated alike, as splines through the scan's
 * points. */
#ifndef TASKFARM_FIT_PENDRY_H
#define TASKFARM_FIT_PENDRY_H

#include "project/project.h"

/* Sets the scan's `data` from its `points`. It needs `pendry.vi`. */
int pendry_prepare(scan_t *scan, arena_t *arena, err_t *err);
/* `out` gets Y at each of the scan's positions. */
void pendry_apply(const scan_t *scan, const double *curve, double *out);

#endif
