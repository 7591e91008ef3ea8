#include "report/plot.h"

#include <math.h>
#include <stdlib.h>

#include "report/html.h"

/* The layout, in the pixels of the SVG's view box, whose y runs downwards. */
enum {
    WIDTH = 430, /* of the frame */
    HEIGHT = 230,
    LEFT = 76, /* its edges */
    TOP = 10,
    RIGHT = LEFT + WIDTH,
    BOTTOM = TOP + HEIGHT,
    VIEW_WIDTH = RIGHT + 84,
    VIEW_HEIGHT = BOTTOM + 46,

    TICK_LENGTH = 4,
    X_TICK_BASELINE = BOTTOM + 18,
    X_LABEL_BASELINE = BOTTOM + 38,
    Y_TICK_END = LEFT - 7,
    Y_TICK_DROP = 4, /* from a tick to the baseline that centres its label on it */
    Y_LABEL_BASELINE = 12,

    BAR_LEFT = RIGHT + 8,
    BAR_STEP = 10, /* the side of each square of the colour bar */
    BAR_LABEL_LEFT = BAR_LEFT + 14,
    BAR_LABEL_TOP = TOP + 9,
};

/* As many ticks, and as much of a category's name, as fit without overlapping. */
enum {
    X_TICKS = 8,
    X_TICKS_IF_LONG = 4,
    SHORT_LABEL_DIGITS = 6,
    Y_TICKS = 7,
    X_CATEGORY_BYTES = 10,
    Y_CATEGORY_BYTES = 7,
};

/* Beyond FEW_DOTS, a square of DOT_SIZE pixels gets one dot, which trades detail for file size. */
enum { FEW_DOTS = 500, DOT_SIZE = 4 };

static const char ELLIPSIS[] = "\xe2\x80\xa6";

static double x_pixel(const plot_t *p, double x) {
    return LEFT + WIDTH * range_share(p->x.range, x);
}

static double y_pixel(const plot_t *p, double y) {
    return TOP + HEIGHT * (1 - range_share(p->y.range, y));
}

/* Appends what turns a value into its label, as in "energy - 1000", if anything does. */
static void add_offset(buf_t *out, range_t range) {
    double offset = range_offset(range);
    if (offset != 0)
        buf_printf(out, " %c %.14g", offset < 0 ? '+' : '-', fabs(offset));
}

static void add_shortened(buf_t *out, const char *name, size_t room) {
    /* The cut moves back over continuation bytes, to fall between two characters of UTF-8. */
    size_t size = strnlen(name, room);
    while (size > 0 && (name[size] & 0xc0) == 0x80)
        size--;

    char *shown = xprintf("%.*s%s", (int)size, name, name[size] ? ELLIPSIS : "");
    html_text(out, shown);
    free(shown);
}

static void add_tick_label(buf_t *out, const plot_axis_t *axis, size_t room, double value) {
    if (!axis->categories)
        range_label(axis->range, value, out);
    else if (value >= 0 && value < axis->categories->count)
        add_shortened(out, axis->categories->items[(int)value], room);
}

static void draw_x_ticks(const plot_t *p) {
    bool long_labels = range_digits(p->x.range) > SHORT_LABEL_DIGITS;
    double ticks[RANGE_MAX_TICKS];
    int count = range_ticks(p->x.range, long_labels ? X_TICKS_IF_LONG : X_TICKS, ticks);

    for (int i = 0; i < count; i++) {
        double x = x_pixel(p, ticks[i]);
        buf_printf(p->out, "<path class=grid d='M%.1f %dv%d'/>", x, TOP, HEIGHT + TICK_LENGTH);
        buf_printf(p->out, "<text x=%.1f y=%d text-anchor=middle>", x, X_TICK_BASELINE);
        add_tick_label(p->out, &p->x, X_CATEGORY_BYTES, ticks[i]);
        buf_puts(p->out, "</text>");
    }
}

static void draw_y_ticks(const plot_t *p) {
    double ticks[RANGE_MAX_TICKS];
    int count = range_ticks(p->y.range, Y_TICKS, ticks);

    for (int i = 0; i < count; i++) {
        double y = y_pixel(p, ticks[i]);
        buf_printf(p->out, "<path class=grid d='M%d %.1fh%d'/>", LEFT - TICK_LENGTH, y,
                   WIDTH + TICK_LENGTH);
        buf_printf(p->out, "<text x=%d y=%.1f text-anchor=end>", Y_TICK_END, y + Y_TICK_DROP);
        add_tick_label(p->out, &p->y, Y_CATEGORY_BYTES, ticks[i]);
        buf_puts(p->out, "</text>");
    }
}

static void add_axis_label(buf_t *out, const plot_axis_t *axis) {
    html_text(out, axis->label);
    add_offset(out, axis->range);
}

void plot_begin(plot_t *p, const char *title) {
    buf_t *out = p->out;
    p->x.range = range_padded(p->x.range);
    p->y.range = range_padded(p->y.range);

    buf_puts(out, "<figure>");
    html_element(out, "figcaption", title);
    buf_printf(out, "<svg role=img viewBox='0 0 %d %d'>", VIEW_WIDTH, VIEW_HEIGHT);
    draw_x_ticks(p);
    draw_y_ticks(p);
    buf_printf(out, "<path class=frame d='M%d %dh%dv%dh-%dz'/>", LEFT, TOP, WIDTH, HEIGHT, WIDTH);

    buf_printf(out, "<text x=%d y=%d text-anchor=middle>", LEFT + WIDTH / 2, X_LABEL_BASELINE);
    add_axis_label(out, &p->x);
    buf_puts(out, "</text>");

    buf_printf(out, "<text transform='translate(%d %d)rotate(-90)' text-anchor=middle>",
               Y_LABEL_BASELINE, TOP + HEIGHT / 2);
    add_axis_label(out, &p->y);
    buf_puts(out, "</text>");
}

void plot_end(const plot_t *p) {
    buf_puts(p->out, "</svg></figure>\n");
}

void plot_dots(const plot_t *p, const char *style, const double *x, const double *y, size_t count) {
    bool covered[WIDTH / DOT_SIZE + 1][HEIGHT / DOT_SIZE + 1] = {{false}};

    /* A dot is a line without length, which its round caps make visible. */
    buf_printf(p->out, "<path class='dots %s' d='", style);
    for (size_t i = 0; i < count; i++) {
        if (isnan(x[i]) || isnan(y[i]))
            continue;
        double px = x_pixel(p, x[i]);
        double py = y_pixel(p, y[i]);
        int column = (int)(px - LEFT) / DOT_SIZE;
        int row = (int)(py - TOP) / DOT_SIZE;

        if (count <= FEW_DOTS)
            buf_printf(p->out, "M%.1f %.1fh0", px, py);
        else if (!covered[column][row])
            buf_printf(p->out, "M%.0f %.0fh0", px, py);
        covered[column][row] = true;
    }
    buf_puts(p->out, "'/>");
}

void plot_line(const plot_t *p, const char *style, const double *x, const double *y, size_t count) {
    buf_printf(p->out, "<path class='line %s' d='", style);
    size_t first = 0;
    while (first < count) {
        double px = x_pixel(p, x[first]);
        buf_printf(p->out, "%c%.1f %.1f", first == 0 ? 'M' : 'L', px, y_pixel(p, y[first]));

        /* Of the points in one column of pixels, the extremes and the last are enough. */
        range_t column = range_empty();
        size_t end = first;
        while (end < count && x_pixel(p, x[end]) < px + 1) {
            range_take(&column, y[end]);
            end++;
        }
        if (end > first + 1)
            buf_printf(p->out, "V%.1fV%.1fV%.1f", y_pixel(p, column.low), y_pixel(p, column.high),
                       y_pixel(p, y[end - 1]));
        first = end;
    }
    buf_puts(p->out, "'/>");
}

/* As 0xRRGGBB, from dark violet at 0 to yellow at 1. It grows steadily lighter, so it can be read
 * without telling hues apart. */
static unsigned colour_of(double share) {
    static const double stops[][3] = {
        {62, 20, 100}, {50, 90, 145}, {35, 148, 140}, {105, 198, 95}, {248, 228, 50}};
    int intervals = COUNT_OF(stops) - 1;
    int interval = (int)fmin(intervals - 1, share * intervals);
    double along = share * intervals - interval;

    unsigned rgb = 0;
    for (int channel = 0; channel < 3; channel++) {
        double from = stops[interval][channel];
        double to = stops[interval + 1][channel];
        rgb = rgb << 8 | (unsigned)(from + along * (to - from));
    }
    return rgb;
}

void plot_cell(const plot_t *p, double x0, double x1, double y0, double y1, double share) {
    /* Rounding outwards leaves no seams between neighbours. */
    double left = floor(x_pixel(p, x0));
    double right = ceil(x_pixel(p, x1));
    double bottom = ceil(y_pixel(p, y0));
    double top = floor(y_pixel(p, y1));
    buf_printf(p->out, "<path d='M%.0f %.0fH%.0fV%.0fH%.0f' fill=#%06x />", left, bottom, right,
               top, left, colour_of(share));
}

void plot_colour_bar(const plot_t *p, range_t range) {
    buf_t *out = p->out;
    int squares = HEIGHT / BAR_STEP;
    for (int i = 0; i < squares; i++) {
        /* Each square reaches half a pixel under the next, to leave no seam. */
        double share = 1 - (double)i / (squares - 1);
        buf_printf(out, "<path d='M%d %dh%dv%d.5h-%d' fill=#%06x />", BAR_LEFT, TOP + BAR_STEP * i,
                   BAR_STEP, BAR_STEP, BAR_STEP, colour_of(share));
    }

    double labels[] = {range.high, range_middle(range), range.low};
    for (int i = 0; i < COUNT_OF(labels); i++) {
        int y = BAR_LABEL_TOP + i * (HEIGHT - BAR_STEP) / (COUNT_OF(labels) - 1);
        buf_printf(out, "<text x=%d y=%d>", BAR_LABEL_LEFT, y);
        range_label(range, labels[i], out);
        buf_puts(out, "</text>");
    }

    if (range_offset(range) != 0) {
        buf_printf(out, "<text x=%d y=%d text-anchor=end>colour: value", VIEW_WIDTH,
                   X_LABEL_BASELINE);
        add_offset(out, range);
        buf_puts(out, "</text>");
    }
}
