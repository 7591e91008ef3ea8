/* A figure that shows values over two axes as colours. */
#ifndef TASKFARM_REPORT_HEAT_MAP_H
#define TASKFARM_REPORT_HEAT_MAP_H

#include "report/plot.h"

typedef struct {
    plot_axis_t x, y;      /* of their ranges, only `log` counts */
    const double *xs, *ys; /* per point, like `values` */
    const double *values;
    size_t count;  /* at least 1 */
    range_t range; /* of the colours */
    colours_t colours;
    bool is_polar; /* x is the angle from the centre, and y that around it, in degrees */
} heat_map_t;

/* Points that share a cell give it the mean of their colours, and the figure says so. */
void heat_map_draw(const heat_map_t *map, const char *title, buf_t *out);

#endif
