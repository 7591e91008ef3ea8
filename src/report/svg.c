#include "report/svg.h"

#include <math.h>
#include <stdlib.h>

#include "util/text.h"

enum { LEFT = 76, TOP = 10, RIGHT = 84, BOTTOM = 46, MAX_TICKS = 14, MAX_DIGITS = 7 };

void html_text(buf_t *out, const char *text) {
    buf_t plain = {0};
    text_printable(text, &plain);
    for (const char *p = buf_text(&plain); *p; p++)
        if (strchr("<>&\"'", *p))
            buf_printf(out, "&#%d;", *p);
        else
            buf_putc(out, *p);
    buf_free(&plain);
}

range_t range_empty(void) {
    return (range_t){.low = INFINITY, .high = -INFINITY};
}

void range_take(range_t *r, double value) {
    r->low = fmin(r->low, value);
    r->high = fmax(r->high, value);
}

range_t range_for_objective(range_t r) {
    r.log = r.low > 0 && r.high > 100 * r.low;
    return r;
}

double range_share(range_t r, double value) {
    double share = r.log ? (log(value) - log(r.low)) / (log(r.high) - log(r.low))
                         : (value / 2 - r.low / 2) / (r.high / 2 - r.low / 2);
    return isfinite(share) ? fmin(1, fmax(0, share)) : 0.5;
}

static range_t padded(range_t r) {
    if (!(r.low <= r.high))
        return (range_t){.high = 1};
    double span = r.log ? log(r.high) - log(r.low) : r.high - r.low,
           size = fmax(fabs(r.low), fabs(r.high));
    double pad = r.log || span > 1e-12 * size ? 0.04 * span : size > 0 && !r.whole ? 0.1 * size : 1;
    r.low = r.log ? r.low * exp(-pad) : r.low - pad;
    r.high = r.log ? r.high * exp(pad) : r.high + pad;
    return r;
}

/* Multiples of 1, 2 or 5 times a power of ten; on a logarithmic axis, powers of ten. */
static int ticks_of(range_t r, double count, double *ticks) {
    double low = r.log ? log10(r.low) : r.low, high = r.log ? log10(r.high) : r.high,
           rough = (high - low) / count, power = pow(10, floor(log10(rough)));
    double step = power * (rough > 5 * power ? 10 : rough > 2 * power ? 5 : rough > power ? 2 : 1);
    int n = 0;
    if (r.log || r.whole)
        step = fmax(1, step);
    for (; n < MAX_TICKS && (ceil(low / step) + n) * step <= high; n++)
        ticks[n] =
            r.log ? pow(10, (ceil(low / step) + n) * step) : (ceil(low / step) + n) * step + 0.0;
    return n;
}

static int digits_for(range_t r) {
    return r.log
               ? 4
               : (int)fmin(14, fmax(fmin(7, log10(fabs(r.high) + 1) + 1),
                                    3 + log10(fmax(fabs(r.low), fabs(r.high)) / (r.high - r.low))));
}

/* Labels that would be too long are given as differences from this. */
static double offset_of(range_t r) {
    double ticks[MAX_TICKS];
    return !r.log && !r.whole && digits_for(r) > MAX_DIGITS && ticks_of(r, 2, ticks) ? ticks[0] : 0;
}

static void add_label(buf_t *out, range_t r, double value) {
    double offset = offset_of(r), difference = value - offset;
    if (offset == 0)
        buf_printf(out, "%.*g", digits_for(r), value);
    else
        buf_printf(out, "%.3g", fabs(difference) < (r.high - r.low) / 1000 ? 0 : difference);
}

static void add_offset(buf_t *out, range_t r) {
    if (offset_of(r) != 0)
        buf_printf(out, " %c %.14g", offset_of(r) < 0 ? '+' : '-', fabs(offset_of(r)));
}

static double x_of(const plot_t *p, double x) {
    return LEFT + PLOT_WIDTH * range_share(p->x, x);
}

static double y_of(const plot_t *p, double y) {
    return TOP + PLOT_HEIGHT * (1 - range_share(p->y, y));
}

static void add_tick(buf_t *out, range_t r, const strings_t *categories, size_t room,
                     double value) {
    if (!categories)
        add_label(out, r, value);
    else if (value >= 0 && value < categories->count) {
        const char *name = categories->items[(int)value];
        size_t size = strnlen(name, room);
        while ((name[size] & 0xc0) == 0x80 && size)
            size--;
        char *shown = xprintf("%.*s%s", (int)size, name, name[size] ? "\xe2\x80\xa6" : "");
        html_text(out, shown);
        free(shown);
    }
    buf_puts(out, "</text>");
}

static void draw_ticks(plot_t *p) {
    double ticks[MAX_TICKS];
    for (int i = 0, n = ticks_of(p->x, digits_for(p->x) > 6 ? 4 : 8, ticks); i < n; i++) {
        buf_printf(
            p->out, "<path class=grid d='M%.1f %dv%d'/><text x=%.1f y=%d text-anchor=middle>",
            x_of(p, ticks[i]), TOP, PLOT_HEIGHT + 4, x_of(p, ticks[i]), TOP + PLOT_HEIGHT + 18);
        add_tick(p->out, p->x, p->categories[0], 10, ticks[i]);
    }
    for (int i = 0, n = ticks_of(p->y, 7, ticks); i < n; i++) {
        buf_printf(p->out, "<path class=grid d='M%d %.1fh%d'/><text x=%d y=%.1f text-anchor=end>",
                   LEFT - 4, y_of(p, ticks[i]), PLOT_WIDTH + 4, LEFT - 7, y_of(p, ticks[i]) + 4);
        add_tick(p->out, p->y, p->categories[1], 7, ticks[i]);
    }
}

void plot_begin(plot_t *p, const char *title, const char *x_label, const char *y_label) {
    p->x = padded(p->x);
    p->y = padded(p->y);
    buf_puts(p->out, "<figure><figcaption>");
    html_text(p->out, title);
    buf_printf(p->out, "</figcaption><svg role=img viewBox='0 0 %d %d'>", LEFT + PLOT_WIDTH + RIGHT,
               TOP + PLOT_HEIGHT + BOTTOM);
    draw_ticks(p);
    buf_printf(p->out,
               "<path class=frame d='M%d %dh%dv%dh-%dz'/><text x=%d y=%d text-anchor=middle>", LEFT,
               TOP, PLOT_WIDTH, PLOT_HEIGHT, PLOT_WIDTH, LEFT + PLOT_WIDTH / 2,
               TOP + PLOT_HEIGHT + 38);
    html_text(p->out, x_label);
    add_offset(p->out, p->x);
    buf_printf(p->out, "</text><text transform='translate(12 %d)rotate(-90)' text-anchor=middle>",
               TOP + PLOT_HEIGHT / 2);
    html_text(p->out, y_label);
    add_offset(p->out, p->y);
    buf_puts(p->out, "</text>");
}

void plot_end(plot_t *p) {
    buf_puts(p->out, "</svg></figure>\n");
}

void plot_dots(plot_t *p, const char *style, const double *x, const double *y, size_t count) {
    memset(p->drawn, 0, sizeof p->drawn);
    buf_printf(p->out, "<path class='dots %s' d='", style);
    for (size_t i = 0; i < count; i++) {
        if (isnan(x[i]) || isnan(y[i]))
            continue;
        double px = x_of(p, x[i]), py = y_of(p, y[i]);
        bool *drawn = &p->drawn[(int)(px - LEFT) / PLOT_CELL][(int)(py - TOP) / PLOT_CELL];
        if (!*drawn || count <= 500)
            buf_printf(p->out, count <= 500 ? "M%.1f %.1fh0" : "M%.0f %.0fh0", px, py);
        *drawn = true;
    }
    buf_puts(p->out, "'/>");
}

void plot_line(plot_t *p, const char *style, const double *x, const double *y, size_t count) {
    buf_printf(p->out, "<path class='line %s' d='", style);
    for (size_t i = 0, end; i < count; i = end) {
        /* Of the points in one column of pixels, the extremes and the last are enough. */
        range_t column = range_empty();
        for (end = i; end < count && x_of(p, x[end]) < x_of(p, x[i]) + 1; end++)
            range_take(&column, y[end]);
        buf_printf(p->out, "%c%.1f %.1f", i ? 'L' : 'M', x_of(p, x[i]), y_of(p, y[i]));
        if (end > i + 1)
            buf_printf(p->out, "V%.1fV%.1fV%.1f", y_of(p, column.low), y_of(p, column.high),
                       y_of(p, y[end - 1]));
    }
    buf_puts(p->out, "'/>");
}

static unsigned colour(double share) {
    static const double stops[][3] = {
        {62, 20, 100}, {50, 90, 145}, {35, 148, 140}, {105, 198, 95}, {248, 228, 50}};
    int i = (int)fmin(3, share * 4);
    unsigned rgb = 0;
    for (int c = 0; c < 3; c++)
        rgb =
            rgb << 8 | (unsigned)(stops[i][c] + (share * 4 - i) * (stops[i + 1][c] - stops[i][c]));
    return rgb;
}

void plot_cell(plot_t *p, double x0, double x1, double y0, double y1, double share) {
    buf_printf(p->out, "<path d='M%.0f %.0fH%.0fV%.0fH%.0f' fill=#%06x />", floor(x_of(p, x0)),
               ceil(y_of(p, y0)), ceil(x_of(p, x1)), floor(y_of(p, y1)), floor(x_of(p, x0)),
               colour(share));
}

void plot_colour_bar(plot_t *p, range_t r) {
    const int x = LEFT + PLOT_WIDTH + 8, steps = PLOT_HEIGHT / 10;
    for (int i = 0; i < steps; i++)
        buf_printf(p->out, "<path d='M%d %dh10v10.5h-10' fill=#%06x />", x, TOP + 10 * i,
                   colour(1 - (double)i / (steps - 1)));
    for (int i = 0; i < 3; i++) {
        double value = i == 0   ? r.high
                       : i == 2 ? r.low
                       : r.log  ? sqrt(r.low) * sqrt(r.high)
                                : r.low / 2 + r.high / 2;
        buf_printf(p->out, "<text x=%d y=%d>", x + 14, TOP + 9 + i * (PLOT_HEIGHT - 10) / 2);
        add_label(p->out, r, value);
        buf_puts(p->out, "</text>");
    }
    if (offset_of(r) == 0)
        return;
    buf_printf(p->out, "<text x=%d y=%d text-anchor=end>colour: value", LEFT + PLOT_WIDTH + RIGHT,
               TOP + PLOT_HEIGHT + 38);
    add_offset(p->out, r);
    buf_puts(p->out, "</text>");
}
