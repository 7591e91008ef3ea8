/* The figures of report.html. Each has a size that does not grow with the study. */
#ifndef TASKFARM_REPORT_FIGURES_H
#define TASKFARM_REPORT_FIGURES_H

#include "report/view.h"

/* The best model's curves against the measured ones. */
int figure_curves(const view_t *view, const project_t *project, buf_t *out, err_t *err);
/* Convergence, the objective against each parameter, and the map of a two-parameter grid. Without
 * an objective, the first named values take its place. */
int figure_search(const view_t *view, const project_t *project, buf_t *out, err_t *err);
/* When each rank was busy. */
int figure_timeline(const view_t *view, buf_t *out, err_t *err);

#endif
