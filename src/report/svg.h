/* Plots as inline SVG. */
#ifndef TASKFARM_REPORT_SVG_H
#define TASKFARM_REPORT_SVG_H

#include "util/buf.h"

/* Start with range_empty, and widen. */
typedef struct {
    double low, high;
    bool log, whole; /* `whole`: ticks only at whole numbers */
} range_t;
range_t range_empty(void);
void range_take(range_t *range, double value);
/* Logarithmic, if the values are positive and span several decades. */
range_t range_for_objective(range_t range);
/* From 0 at the low end to 1 at the high end. */
double range_share(range_t range, double value);

enum { PLOT_WIDTH = 430, PLOT_HEIGHT = 230, PLOT_CELL = 4 };

typedef struct {
    buf_t *out;
    range_t x, y;
    const strings_t *categories[2]; /* names for the x and y values 0, 1, ...; may be NULL */
    bool drawn[PLOT_WIDTH / PLOT_CELL + 1][PLOT_HEIGHT / PLOT_CELL + 1];
} plot_t;

/* Pads the plot's ranges, and draws the frame, ticks and labels. */
void plot_begin(plot_t *plot, const char *title, const char *x_label, const char *y_label);
void plot_end(plot_t *plot);
/* Dots that would cover each other are drawn once, which bounds a plot's size. */
void plot_dots(plot_t *plot, const char *style, const double *x, const double *y, size_t count);
/* `x` must ascend. */
void plot_line(plot_t *plot, const char *style, const double *x, const double *y, size_t count);
/* A rectangle coloured by `share`, from 0 to 1. */
void plot_cell(plot_t *plot, double x0, double x1, double y0, double y1, double share);
void plot_colour_bar(plot_t *plot, range_t range);
void html_text(buf_t *out, const char *text);

#endif
