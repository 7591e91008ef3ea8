/* A figure that shows values over two axes as colours. */
#ifndef TASKFARM_REPORT_HEAT_MAP_H
#define TASKFARM_REPORT_HEAT_MAP_H

#include "report/range.h"

typedef struct {
    const char *label;
    const double *values;        /* per point */
    const strings_t *categories; /* names for the values 0, 1, ...; NULL for an axis of numbers */
} heat_map_axis_t;

typedef struct {
    heat_map_axis_t x, y;
    const double *values; /* per point */
    size_t count;         /* at least 1 */
    range_t colours;
} heat_map_t;

/* Points that share a cell give it the mean of their colours. */
void heat_map_draw(const heat_map_t *map, const char *title, buf_t *out);

#endif
