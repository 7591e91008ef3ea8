/* One figure of calculated against measured values, with the residuals beneath on the same axis. */
#ifndef TASKFARM_REPORT_FIT_FIGURE_H
#define TASKFARM_REPORT_FIT_FIGURE_H

#include "report/parts.h"
#include "report/plot.h"

/* All arrays have `count` values, and all but `x` and `calculated` may be NULL. */
typedef struct {
    const char *name; /* in the legend, if there are several */
    const double *calculated, *measured, *sigma, *band;
} series_t;

/* Borrows what it points to. */
typedef struct {
    const char *title, *quantity;
    const char *note; /* HTML, or NULL */
    plot_axis_t axis;
    const double *x; /* ascending */
    size_t count;
    series_t series[2];
    int series_count;
    parts_t parts;
} fit_figure_t;

void fit_figure_draw(const fit_figure_t *figure, buf_t *out);

#endif
