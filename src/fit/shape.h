/* From a calculated curve to its values at a scan's positions: period, shift and broadening.
 *
 * The curve is broadened where it was calculated, and then read at x - d. That equals shifting
 * first, because each width is taken at the place that a point is shifted to, and is scaled by the
 * stretch there. */
#ifndef TASKFARM_FIT_SHAPE_H
#define TASKFARM_FIT_SHAPE_H

#include "project/project.h"

/* What the formulas of a scan may name, besides its axes. */
typedef struct {
    const scan_t *scan;
    lookup_fn *lookup;
    void *context;
    double point[MAX_AXES]; /* the axes' values */
} shape_scope_t;

/* A lookup_fn whose context is a scope. */
bool shape_lookup(void *scope, const char *name, value_t *value);
void shape_move_to(shape_scope_t *scope, const positions_t *positions, size_t point);

/* Gives x - d on one axis, for each of the scan's positions. */
int shape_displace(shape_scope_t *scope, int axis, double *out, err_t *err);
/* `from` has the scan's axes, and `out` a value for each of its positions. */
int shape_curve(shape_scope_t *scope, const positions_t *from, const double *curve, double *out,
                err_t *err);

#endif
