/* Plots as inline SVG. Their styles are classes of style.css. */
#ifndef TASKFARM_REPORT_PLOT_H
#define TASKFARM_REPORT_PLOT_H

#include "report/range.h"

typedef struct {
    const char *label;
    range_t range;
    const strings_t *categories; /* names for the values 0, 1, ...; NULL for an axis of numbers */
} plot_axis_t;

typedef struct {
    buf_t *out;
    plot_axis_t x, y;
} plot_t;

/* Pads the plot's ranges, and draws the frame, ticks and labels. */
void plot_begin(plot_t *plot, const char *title);
void plot_end(const plot_t *plot);
/* Of many dots, those that would cover each other are drawn once, which bounds a plot's size. */
void plot_dots(const plot_t *plot, const char *style, const double *x, const double *y,
               size_t count);
/* `x` must ascend. */
void plot_line(const plot_t *plot, const char *style, const double *x, const double *y,
               size_t count);
/* A rectangle coloured by `share`, from 0 to 1. */
void plot_cell(const plot_t *plot, double x0, double x1, double y0, double y1, double share);
/* The key to those colours. */
void plot_colour_bar(const plot_t *plot, range_t range);

#endif
