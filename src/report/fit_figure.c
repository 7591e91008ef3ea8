#include "report/fit_figure.h"

#include <math.h>
#include <stdlib.h>

enum { MAIN_HEIGHT = 150, GAP = 10, RESIDUAL_HEIGHT = 58, MANY_POINTS = 80 };

/* Values span so many decades before they get a logarithmic axis, as reflectivities do. */
static const double LOG_RATIO = 1e3;

static const char *const line_styles[] = {"mark", "c3"};
static const char *const part_styles[MAX_PARTS] = {"part c2", "part c3", "part c4",
                                                   "part c5", "part c6", "part data"};

static void take_all(range_t *range, const double *values, const double *errors, size_t count) {
    for (size_t i = 0; values && i < count; i++) {
        double error = errors && isfinite(errors[i]) ? errors[i] : 0;
        range_take(range, values[i] - error);
        range_take(range, values[i] + error);
    }
}

/* A peak on a low floor spans decades too, but there half of the values are not far below the top.
 */
static bool wants_log(const fit_figure_t *f, range_t values) {
    size_t middling = 0;
    double middle = sqrt(values.low) * sqrt(values.high);
    for (size_t i = 0; i < f->count; i++)
        middling +=
            fabs(log(f->series[0].calculated[i] / middle)) < log(values.high / values.low) / 4;
    return values.low > 0 && values.high > LOG_RATIO * values.low && 3 * middling > f->count;
}

static range_t value_range(const fit_figure_t *f) {
    range_t bare = range_empty(), whole = range_empty();
    for (const series_t *s = f->series; s < f->series + f->series_count; s++) {
        take_all(&bare, s->calculated, NULL, f->count);
        take_all(&bare, s->measured, NULL, f->count);
        take_all(&whole, s->calculated, s->band, f->count);
        take_all(&whole, s->measured, s->sigma, f->count);
    }
    for (int k = 0; k < f->parts.count; k++) {
        take_all(&bare, f->parts.curves[k], NULL, f->count);
        take_all(&whole, f->parts.curves[k], NULL, f->count);
    }
    bare.log = wants_log(f, bare);
    return bare.log ? bare : whole;
}

static const char *data_style(int series) {
    return series == 0 ? "data" : "c2";
}

static void draw_data(const plot_t *plot, const fit_figure_t *f, int series, const double *values) {
    char *style = xprintf("%s%s", data_style(series), f->count > MANY_POINTS ? " fine" : "");
    plot_dots(plot, style, f->x, values, f->count);
    free(style);
}

static void add_entry(buf_t *legend, const char *kind, const char *style, const series_t *s,
                      const char *text) {
    char *styles = xprintf("%s %s", kind, style);
    char *whole = xprintf("%s%s%s", text, s->name ? ", " : "", s->name ? s->name : "");
    figure_legend(legend, styles, whole);
    free(styles);
    free(whole);
}

static void draw_series(const plot_t *plot, const fit_figure_t *f, int index, buf_t *legend) {
    const series_t *s = &f->series[index];
    if (s->measured && s->sigma)
        plot_bars(plot, f->x, s->measured, s->sigma, f->count);
    if (s->measured) {
        draw_data(plot, f, index, s->measured);
        add_entry(legend, "dots", data_style(index), s,
                  s->sigma ? "measured \xc2\xb1 s" : "measured");
    }
    if (s->band)
        plot_band(plot, f->x, s->calculated, s->band, f->count);
    if (f->count == 1) /* A line through one point cannot be seen. */
        plot_dots(plot, line_styles[index], f->x, s->calculated, 1);
    plot_line(plot, line_styles[index], f->x, s->calculated, f->count);
    add_entry(legend, "line", line_styles[index], s, "calculated");
    if (s->band)
        figure_legend(legend, "band", "its 68 % band");
}

/* For the caller to free. */
static double *residuals_of(const series_t *s, size_t count) {
    double *residuals = xcalloc(count, sizeof *residuals);
    for (size_t i = 0; i < count; i++)
        residuals[i] = (s->calculated[i] - s->measured[i]) / (s->sigma ? s->sigma[i] : 1);
    return residuals;
}

static void draw_residuals(const fit_figure_t *f, buf_t *out) {
    double *residuals[COUNT_OF(f->series)] = {0};
    range_t range = {0};
    for (int k = 0; k < f->series_count; k++) {
        residuals[k] = residuals_of(&f->series[k], f->count);
        take_all(&range, residuals[k], NULL, f->count);
    }
    double reach = fmax(-range.low, range.high);
    plot_t plot = {
        .out = out,
        .x = f->axis,
        .y = {.label = f->series[0].sigma ? "residual / s" : "residual", .range = {-reach, reach}},
        .frame = {PLOT_LEFT, PLOT_TOP + MAIN_HEIGHT + GAP, PLOT_WIDTH, RESIDUAL_HEIGHT},
    };
    plot_axes(&plot);
    plot_level(&plot, 0);
    for (int k = 0; k < f->series_count; k++) {
        draw_data(&plot, f, k, residuals[k]);
        free(residuals[k]);
    }
}

void fit_figure_draw(const fit_figure_t *f, buf_t *out) {
    plot_t plot = {.out = out, .x = f->axis, .y = {.label = f->quantity, .range = value_range(f)}};
    if (f->series[0].measured) {
        figure_begin(out, f->title, PLOT_VIEW_WIDTH,
                     PLOT_TOP + MAIN_HEIGHT + GAP + RESIDUAL_HEIGHT + PLOT_FOOT);
        draw_residuals(f, out);
        plot.x.label = NULL;
        plot.frame = (frame_t){PLOT_LEFT, PLOT_TOP, PLOT_WIDTH, MAIN_HEIGHT};
        plot_axes(&plot);
    } else {
        plot_begin(&plot, f->title);
    }

    buf_t legend = {0};
    for (int k = 0; k < f->parts.count; k++)
        plot_line(&plot, part_styles[k], f->x, f->parts.curves[k], f->count);
    for (int k = 0; k < f->series_count; k++)
        draw_series(&plot, f, k, &legend);
    for (int k = 0; k < f->parts.count; k++)
        add_entry(&legend, "line", part_styles[k], &(series_t){0}, f->parts.names[k]);
    figure_end(out, buf_text(&legend), f->note);
    buf_free(&legend);
}
