#include "report/heat_map.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/html.h"
#include "report/plot.h"

/* Along each axis. More cells show more detail, and the figure's size grows as their square. */
enum { MAX_CELLS = 48 };

/* How an axis is divided into cells. */
typedef struct {
    size_t cells;
    double borders[MAX_CELLS + 1];
    bool log;
} division_t;

/* Gives each cell about as many of the distinct, ascending values, with borders midway between
 * neighbours. The outer cells reach as far beyond their values. */
static void place_borders(division_t *d, const double *values, size_t count) {
    double first_gap = 1;
    double last_gap = 1;
    if (count > 1) {
        first_gap = values[1] - values[0];
        last_gap = values[count - 1] - values[count - 2];
    }
    d->borders[0] = values[0] - first_gap / 2;
    d->borders[d->cells] = values[count - 1] + last_gap / 2;

    for (size_t cell = 1; cell < d->cells; cell++) {
        size_t first = cell * count / d->cells;
        d->borders[cell] = values[first - 1] / 2 + values[first] / 2;
    }
}

static division_t divide(const double *values, size_t points, bool is_log) {
    double *distinct = xmemdup(values, points * sizeof *distinct);
    size_t count = numbers_distinct(distinct, points);
    division_t d = {
        .cells = count < MAX_CELLS ? count : MAX_CELLS,
        .log = is_log,
    };

    if (d.log)
        for (size_t i = 0; i < count; i++)
            distinct[i] = log(distinct[i]);
    place_borders(&d, distinct, count);
    if (d.log)
        for (size_t i = 0; i <= d.cells; i++)
            d.borders[i] = exp(d.borders[i]);

    free(distinct);
    return d;
}

static size_t cell_of(const division_t *d, double value) {
    return numbers_search(d->borders + 1, d->cells - 1, value);
}

static plot_axis_t axis_over(plot_axis_t axis, const division_t *d) {
    axis.range = (range_t){d->borders[0], d->borders[d->cells], d->log, axis.categories != NULL};
    return axis;
}

/* The cells of one value of x. Each has its own division, since a polar scan has more points in its
 * outer rings. */
typedef struct {
    division_t y;
    double shares[MAX_CELLS], points[MAX_CELLS];
} strip_t;

/* Returns how many points it has. */
static size_t fill_strip(const heat_map_t *map, const division_t *x, size_t cell, strip_t *strip) {
    double *ys = xcalloc(map->count, sizeof *ys);
    double *shares = xcalloc(map->count, sizeof *shares);
    size_t count = 0;
    for (size_t point = 0; point < map->count; point++) {
        if (cell_of(x, map->xs[point]) != cell || isnan(map->values[point]))
            continue;
        ys[count] = map->ys[point];
        shares[count++] = range_share(map->range, map->values[point]);
    }
    if (map->is_polar && count > 0)
        strip->y = divide(ys, count, false);
    for (size_t i = 0; i < count; i++) {
        strip->shares[cell_of(&strip->y, ys[i])] += shares[i];
        strip->points[cell_of(&strip->y, ys[i])]++;
    }
    free(ys);
    free(shares);
    return count;
}

static double radius_of(const plot_t *p, double angle) {
    return fmax(0, angle) / p->x.range.high * p->frame.height / 2;
}

static void add_corner(const plot_t *p, double angle, double azimuth) {
    double radius = radius_of(p, angle);
    buf_printf(p->out, "%.1f %.1f",
               p->frame.left + p->frame.width / 2.0 + radius * cos(azimuth * M_PI / 180),
               p->frame.top + p->frame.height / 2.0 - radius * sin(azimuth * M_PI / 180));
}

/* A ring of one point, such as the centre, is drawn all the way round. */
static void draw_sector(const plot_t *p, const double *angles, const division_t *y, size_t cell,
                        unsigned colour) {
    double from = y->borders[cell];
    double to = y->cells == 1 && angles[0] <= 0 ? from + 359.9 : y->borders[cell + 1];
    for (int outer = 0; outer <= 1; outer++) {
        double radius = radius_of(p, angles[outer]);
        buf_puts(p->out, outer ? "L" : "<path d='M");
        add_corner(p, angles[outer], outer ? to : from);
        buf_printf(p->out, "A%.0f %.0f 0 %d %d ", radius, radius, to - from > 180, outer);
        add_corner(p, angles[outer], outer ? from : to);
    }
    buf_printf(p->out, "' fill=#%06x />", colour);
}

static void begin_polar(plot_t *p, const char *title) {
    enum { SIDE = PLOT_HEIGHT + PLOT_FOOT };
    p->frame = (frame_t){PLOT_LEFT, PLOT_TOP, PLOT_WIDTH - PLOT_BAR_ROOM, SIDE - PLOT_TOP};
    figure_begin(p->out, title, PLOT_VIEW_WIDTH, PLOT_TOP + SIDE);
}

static void draw_rings(const plot_t *p) {
    frame_t f = p->frame;
    double ticks[RANGE_MAX_TICKS];
    int count = range_ticks((range_t){.high = p->x.range.high}, 4, ticks);
    for (int i = 1; i < count; i++) {
        double radius = radius_of(p, ticks[i]);
        buf_printf(p->out, "<circle class=frame cx=%d cy=%d r=%.1f />", f.left + f.width / 2,
                   f.top + f.height / 2, radius);
        buf_printf(p->out, "<text class=halo x=%d y=%.1f text-anchor=middle>%g\xc2\xb0</text>",
                   f.left + f.width / 2, f.top + f.height / 2.0 + radius + 4, ticks[i]);
    }
}

static void end_figure(const heat_map_t *map, bool has_merged, buf_t *out) {
    buf_t note = {0};
    if (map->is_polar) {
        html_text(&note, map->x.label);
        buf_puts(&note, " runs outwards, and ");
        html_text(&note, map->y.label);
        buf_puts(&note, " anticlockwise from the right. ");
    }
    if (has_merged)
        buf_puts(&note, "A cell shows the mean of the points in it.");
    figure_end(out, NULL, buf_text(&note));
    buf_free(&note);
}

void heat_map_draw(const heat_map_t *map, const char *title, buf_t *out) {
    division_t x = divide(map->xs, map->count, map->x.range.log);
    division_t y = divide(map->ys, map->count, map->y.range.log);
    plot_t plot = {
        out, axis_over(map->x, &x), axis_over(map->y, &y), {.width = PLOT_WIDTH - PLOT_BAR_ROOM}};
    if (map->is_polar)
        begin_polar(&plot, title);
    else
        plot_begin(&plot, title);

    bool has_merged = false;
    for (size_t i = 0; i < x.cells; i++) {
        strip_t strip = {.y = y};
        size_t count = fill_strip(map, &x, i, &strip);
        for (size_t j = 0; count > 0 && j < strip.y.cells; j++) {
            if (strip.points[j] == 0)
                continue;
            has_merged = has_merged || strip.points[j] > 1;
            unsigned colour = colours_pick(map->colours, strip.shares[j] / strip.points[j]);
            if (map->is_polar)
                draw_sector(&plot, &x.borders[i], &strip.y, j, colour);
            else
                plot_cell(&plot, x.borders[i], x.borders[i + 1], y.borders[j], y.borders[j + 1],
                          colour);
        }
    }
    if (map->is_polar)
        draw_rings(&plot);
    plot_colour_bar(&plot, map->colours, map->range);
    end_figure(map, has_merged, out);
}
