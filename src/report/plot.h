/* Plots as inline SVG. Their styles are classes of style.css. */
#ifndef TASKFARM_REPORT_PLOT_H
#define TASKFARM_REPORT_PLOT_H

#include "report/colours.h"
#include "report/ticks.h"

/* In the pixels of a figure's view box, whose y runs downwards. */
enum { PLOT_VIEW_WIDTH = 440, PLOT_TOP = 8, PLOT_LEFT = 68, PLOT_WIDTH = 360, PLOT_HEIGHT = 196 };
enum {
    PLOT_FOOT = 42 /* for the labels below a frame */,
    PLOT_BAR_ROOM = 58 /* for a colour bar */
};

typedef struct {
    int left, top, width, height;
} frame_t;

typedef struct {
    buf_t *out;
    plot_axis_t x, y; /* one without a label has no labels at its ticks either */
    frame_t frame;
} plot_t;

/* A figure may hold several plots. `legend` and `note` are HTML, or NULL. */
void figure_begin(buf_t *out, const char *title, int width, int height);
void figure_end(buf_t *out, const char *legend, const char *note);
/* Appends an entry of a legend, for a style of lines or dots. */
void figure_legend(buf_t *legend, const char *style, const char *text);

/* Pads the plot's ranges, and draws its frame, ticks and labels. */
void plot_axes(plot_t *plot);
/* Begins a figure of one plot, in the usual frame unless it has a width or a height. */
void plot_begin(plot_t *plot, const char *title);

double plot_x(const plot_t *plot, double x);
double plot_y(const plot_t *plot, double y);

/* These pass over NaN. Of many dots, those that would cover each other are drawn once, which bounds
 * a plot's size. */
void plot_dots(const plot_t *plot, const char *style, const double *x, const double *y,
               size_t count);
/* In these `x` must ascend. */
void plot_line(const plot_t *plot, const char *style, const double *x, const double *y,
               size_t count);
/* Upright strokes over y - error to y + error. Those in one column of pixels become one. */
void plot_bars(const plot_t *plot, const double *x, const double *y, const double *error,
               size_t count);
/* The same as an area. */
void plot_band(const plot_t *plot, const double *x, const double *y, const double *error,
               size_t count);
/* A line across the frame. */
void plot_level(const plot_t *plot, double y);

void plot_cell(const plot_t *plot, double x0, double x1, double y0, double y1, unsigned colour);
/* The key to colours, to the right of the frame. */
void plot_colour_bar(const plot_t *plot, colours_t colours, range_t range);

/* Appends text for SVG, cut to about so many bytes at its start or its end. */
void plot_short_text(buf_t *out, const char *text, size_t room);

#endif
