#include "report/plot.h"

#include <math.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>

#include "report/html.h"
#include "util/mem.h"
#include "util/path.h"
#include "util/text.h"

/* In pixels. */
enum {
    CHARACTER_WIDTH = 7,
    TICK_LENGTH = 4,
    X_TICK_DROP = 17,
    X_LABEL_DROP = 36,
    Y_TICK_GAP = 7,
    Y_TICK_DROP = 4, /* from a tick to the baseline that centres its label on it */
    Y_LABEL_GAP = 55,
    X_TICK_SPACING = 45,
    Y_TICK_SPACING = 26,
    BAR_GAP = 6,
    BAR_WIDTH = 10,
    BAR_STEPS = 24,
};
enum { Y_CATEGORY_BYTES = 7 };

/* Beyond FEW_DOTS, a square of DOT_SIZE pixels gets one dot, which trades detail for file size. */
enum { FEW_DOTS = 500, DOT_SIZE = 3 };

static const char ELLIPSIS[] = "\xe2\x80\xa6";

void figure_begin(buf_t *out, const char *title, int width, int height) {
    buf_puts(out, width > PLOT_VIEW_WIDTH ? "<figure class=wide>" : "<figure>");
    html_element(out, "figcaption", title);
    buf_printf(out, "<svg role=img viewBox='0 0 %d %d' aria-label='", width, height);
    html_text(out, title);
    buf_puts(out, "'>");
}

void figure_end(buf_t *out, const char *legend, const char *note) {
    buf_puts(out, "</svg>");
    if (legend && *legend)
        buf_printf(out, "<p class=legend>%s</p>", legend);
    if (note && *note)
        buf_printf(out, "<p class=note>%s</p>", note);
    buf_puts(out, "</figure>\n");
}

void figure_legend(buf_t *legend, const char *style, const char *text) {
    buf_printf(legend, "<span><i class='%s'></i>", style);
    html_text(legend, text);
    buf_puts(legend, "</span> ");
}

double plot_x(const plot_t *p, double x) {
    return p->frame.left + p->frame.width * range_share(p->x.range, x);
}

double plot_y(const plot_t *p, double y) {
    return p->frame.top + p->frame.height * (1 - range_share(p->y.range, y));
}

/* Paths differ at their ends, and other names at their starts. */
void plot_short_text(buf_t *out, const char *text, size_t room) {
    size_t length = strlen(text);
    if (length <= room + 1) {
        html_text(out, text);
        return;
    }
    const char *base = path_base(text);
    if (*base && strlen(base) < room)
        room = strlen(base);
    const char *cut = strchr(text, '/') ? text + length - room : text + room;
    while (utf8_is_continuation(*cut))
        cut++;
    char *shown = strchr(text, '/') ? xprintf("%s%s", ELLIPSIS, cut)
                                    : xprintf("%.*s%s", (int)(cut - text), text, ELLIPSIS);
    html_text(out, shown);
    free(shown);
}

/* Appends what turns a value into its label, as in "energy - 1000", if anything does. */
static void add_offset(buf_t *out, range_t range) {
    double offset = range_offset(range);
    if (offset != 0)
        buf_printf(out, " %c %.14g", offset < 0 ? '+' : '-', fabs(offset));
}

static void add_axis_label(buf_t *out, const plot_axis_t *axis, int pixels) {
    plot_short_text(out, axis->label, (size_t)(pixels + Y_LABEL_GAP) / CHARACTER_WIDTH);
    if (!axis->time)
        add_offset(out, axis->range);
    buf_puts(out, "</text>");
}

static void draw_x_axis(const plot_t *p) {
    frame_t f = p->frame;
    int room = f.width / CHARACTER_WIDTH;
    ticks_t ticks = ticks_make(&p->x, (int)fmax(3, (double)f.width / X_TICK_SPACING), room);
    for (int i = 0; i < ticks.labels.count; i++) {
        double x = plot_x(p, ticks.values[i]);
        buf_printf(p->out, "<path class=grid d='M%.1f %dv%d'/>", x, f.top, f.height + TICK_LENGTH);
        if (!p->x.label)
            continue;
        buf_printf(p->out, "<text x=%.1f y=%d text-anchor=middle>", x,
                   f.top + f.height + X_TICK_DROP);
        const char *label = ticks.labels.items[i];
        plot_short_text(p->out, label,
                        p->x.categories ? (size_t)fmax(3, (double)room / ticks.labels.count - 2)
                                        : strlen(label));
        buf_puts(p->out, "</text>");
    }
    strings_free(&ticks.labels);
    if (!p->x.label)
        return;
    buf_printf(p->out, "<text x=%d y=%d text-anchor=middle>", f.left + f.width / 2,
               f.top + f.height + X_LABEL_DROP);
    add_axis_label(p->out, &p->x, f.width);
}

static void draw_y_axis(const plot_t *p) {
    frame_t f = p->frame;
    ticks_t ticks = ticks_make(&p->y, (int)fmax(4, (double)f.height / Y_TICK_SPACING), INT32_MAX);
    for (int i = 0; i < ticks.labels.count; i++) {
        double y = plot_y(p, ticks.values[i]);
        buf_printf(p->out, "<path class=grid d='M%d %.1fh%d'/>", f.left - TICK_LENGTH, y,
                   f.width + TICK_LENGTH);
        if (!p->y.label)
            continue;
        buf_printf(p->out, "<text x=%d y=%.1f text-anchor=end>", f.left - Y_TICK_GAP,
                   y + Y_TICK_DROP);
        const char *label = ticks.labels.items[i];
        plot_short_text(p->out, label, p->y.categories ? Y_CATEGORY_BYTES : strlen(label));
        buf_puts(p->out, "</text>");
    }
    strings_free(&ticks.labels);
    if (!p->y.label)
        return;
    buf_printf(p->out, "<text transform='translate(%d %d)rotate(-90)' text-anchor=middle>",
               f.left - Y_LABEL_GAP, f.top + f.height / 2);
    add_axis_label(p->out, &p->y, f.height);
}

void plot_axes(plot_t *p) {
    frame_t f = p->frame;
    p->x.range = range_padded(p->x.range);
    p->y.range = range_padded(p->y.range);
    draw_x_axis(p);
    draw_y_axis(p);
    buf_printf(p->out, "<path class=frame d='M%d %dh%dv%dh-%dz'/>", f.left, f.top, f.width,
               f.height, f.width);
}

void plot_begin(plot_t *p, const char *title) {
    p->frame = (frame_t){PLOT_LEFT, PLOT_TOP, p->frame.width ? p->frame.width : PLOT_WIDTH,
                         p->frame.height ? p->frame.height : PLOT_HEIGHT};
    figure_begin(p->out, title, PLOT_VIEW_WIDTH, PLOT_TOP + p->frame.height + PLOT_FOOT);
    plot_axes(p);
}

void plot_dots(const plot_t *p, const char *style, const double *x, const double *y, size_t count) {
    int columns = p->frame.width / DOT_SIZE + 1;
    bool *covered =
        xcalloc((size_t)columns * (size_t)(p->frame.height / DOT_SIZE + 1), sizeof(bool));

    /* A dot is a line without length, which its round caps make visible. */
    buf_printf(p->out, "<path class='dots %s' d='", style);
    for (size_t i = 0; i < count; i++) {
        if (isnan(x[i]) || isnan(y[i]))
            continue;
        double px = plot_x(p, x[i]);
        double py = plot_y(p, y[i]);
        bool *square = &covered[(int)(py - p->frame.top) / DOT_SIZE * columns +
                                (int)(px - p->frame.left) / DOT_SIZE];
        if (count <= FEW_DOTS)
            buf_printf(p->out, "M%.1f %.1fh0", px, py);
        else if (!*square)
            buf_printf(p->out, "M%.0f %.0fh0", px, py);
        *square = true;
    }
    buf_puts(p->out, "'/>");
    free(covered);
}

/* The points that fall into one column of pixels. */
typedef struct {
    size_t first, end;
    double pixel;
    range_t span; /* of y, or with errors of y - error to y + error; empty if all are NaN */
} column_of_pixels_t;

/* Start with a zeroed column. `error` may be NULL. */
static bool next_column(const plot_t *p, const double *x, const double *y, const double *error,
                        size_t count, column_of_pixels_t *c) {
    c->span = range_empty();
    while (c->end < count && !(c->span.low <= c->span.high)) {
        c->first = c->end;
        c->pixel = plot_x(p, x[c->first]);
        for (; c->end < count && plot_x(p, x[c->end]) < c->pixel + 1; c->end++) {
            range_take(&c->span, y[c->end] - (error ? error[c->end] : 0));
            range_take(&c->span, y[c->end] + (error ? error[c->end] : 0));
        }
    }
    return c->span.low <= c->span.high;
}

void plot_line(const plot_t *p, const char *style, const double *x, const double *y, size_t count) {
    buf_printf(p->out, "<path class='line %s' d='", style);
    char command = 'M';
    column_of_pixels_t c = {0};
    while (next_column(p, x, y, NULL, count, &c)) {
        /* Of the points in one column, the first, the extremes and the last are enough. */
        buf_printf(p->out, "%c%.1f %.1f", command, c.pixel,
                   plot_y(p, isnan(y[c.first]) ? c.span.low : y[c.first]));
        if (c.end > c.first + 1)
            buf_printf(p->out, "V%.1fV%.1f", plot_y(p, c.span.low), plot_y(p, c.span.high));
        if (c.end > c.first + 1 && !isnan(y[c.end - 1]))
            buf_printf(p->out, "V%.1f", plot_y(p, y[c.end - 1]));
        command = 'L';
    }
    buf_puts(p->out, "'/>");
}

void plot_bars(const plot_t *p, const double *x, const double *y, const double *error,
               size_t count) {
    buf_puts(p->out, "<path class=bars d='");
    column_of_pixels_t c = {0};
    while (next_column(p, x, y, error, count, &c))
        buf_printf(p->out, "M%.1f %.1fV%.1f", c.pixel, plot_y(p, c.span.low),
                   plot_y(p, c.span.high));
    buf_puts(p->out, "'/>");
}

void plot_band(const plot_t *p, const double *x, const double *y, const double *error,
               size_t count) {
    strings_t way_back = {0};
    buf_puts(p->out, "<path class=band d='");
    column_of_pixels_t c = {0};
    while (next_column(p, x, y, error, count, &c)) {
        buf_printf(p->out, "%c%.1f %.1f", way_back.count ? 'L' : 'M', c.pixel,
                   plot_y(p, c.span.high));
        strings_push(&way_back, xprintf("L%.1f %.1f", c.pixel, plot_y(p, c.span.low)));
    }
    for (int i = way_back.count - 1; i >= 0; i--)
        buf_puts(p->out, way_back.items[i]);
    buf_puts(p->out, "'/>");
    strings_free(&way_back);
}

void plot_level(const plot_t *p, double y) {
    buf_printf(p->out, "<path class=frame d='M%d %.1fh%d'/>", p->frame.left, plot_y(p, y),
               p->frame.width);
}

void plot_cell(const plot_t *p, double x0, double x1, double y0, double y1, unsigned colour) {
    /* Rounding outwards leaves no seams between neighbours. */
    double left = floor(plot_x(p, x0));
    double right = ceil(plot_x(p, x1));
    double bottom = ceil(plot_y(p, y0));
    double top = floor(plot_y(p, y1));
    buf_printf(p->out, "<path d='M%.0f %.0fH%.0fV%.0fH%.0f' fill=#%06x />", left, bottom, right,
               top, left, colour);
}

void plot_colour_bar(const plot_t *p, colours_t colours, range_t range) {
    frame_t f = p->frame;
    int left = f.left + f.width + BAR_GAP;
    double step = (double)f.height / BAR_STEPS;
    /* Each step reaches half a pixel under the next, to leave no seam. */
    for (int i = 0; i < BAR_STEPS; i++)
        buf_printf(p->out, "<path d='M%d %.1fh%dv%.1fh-%d' fill=#%06x />", left, f.top + step * i,
                   BAR_WIDTH, step + 0.5, BAR_WIDTH,
                   colours_pick(colours, 1 - (double)i / (BAR_STEPS - 1)));

    double labels[] = {range.high, range_middle(range), range.low};
    for (int i = 0; i < COUNT_OF(labels); i++) {
        int y = f.top + 2 * Y_TICK_DROP + i * (f.height - 2 * Y_TICK_DROP) / (COUNT_OF(labels) - 1);
        buf_printf(p->out, "<text class=small x=%d y=%d>", left + BAR_WIDTH + 3, y);
        range_label(range, labels[i], p->out);
        buf_puts(p->out, "</text>");
    }
    if (range_offset(range) != 0) {
        buf_printf(p->out, "<text class=small x=%d y=%d text-anchor=end>colour: value",
                   PLOT_VIEW_WIDTH, f.top + f.height + X_LABEL_DROP);
        add_offset(p->out, range);
        buf_puts(p->out, "</text>");
    }
}
