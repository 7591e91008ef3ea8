/* The ticks of an axis, with their labels: numbers, names or dates. */
#ifndef TASKFARM_REPORT_TICKS_H
#define TASKFARM_REPORT_TICKS_H

#include "data/date.h"
#include "report/range.h"

/* Borrows what it points to. */
typedef struct {
    const char *label;
    range_t range;
    const strings_t *categories; /* names for the values 0, 1, ...; or NULL */
    const time_scale_t *time;    /* if the values are dates; or NULL */
} plot_axis_t;

typedef struct {
    double values[RANGE_MAX_TICKS];
    strings_t labels;
} ticks_t;

/* As many as fit side by side into `room` characters, but at most about `wanted`. The caller frees
 * the labels. */
ticks_t ticks_make(const plot_axis_t *axis, int wanted, int room);

#endif
