/* The figures of report.html. Each has a size that does not grow with the study. */
#ifndef TASKFARM_REPORT_FIGURES_H
#define TASKFARM_REPORT_FIGURES_H

#include "report/svg.h"
#include "report/view.h"

/* Colours points on two axes, merged into at most 48 by 48 cells. `categories` may be NULL. */
void figure_map(buf_t *out, const char *title, const char *const labels[2],
                const strings_t *const categories[2], const double *x, const double *y,
                const double *z, size_t count, range_t colours);
/* The best model's curves against the measured ones. */
int figures_curves(const view_t *view, const project_t *project, buf_t *out, err_t *err);
/* Convergence, the objective against each parameter, and the map of a two-parameter grid. Without
 * an objective, the first named values take its place. */
int figures_search(const view_t *view, const project_t *project, buf_t *out, err_t *err);
int figures_timeline(const view_t *view, buf_t *out, err_t *err);

#endif
