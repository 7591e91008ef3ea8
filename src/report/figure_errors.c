/* The figures of a fit's errors: its correlations, and its profiles. */
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/figures.h"
#include "report/html.h"
#include "report/plot.h"
#include "search/artefacts.h"
#include "util/text.h"

enum { MAX_CORRELATED = 24, MOST_WITH_NUMBERS = 8, NAME_ROOM = 96, NAME_BYTES = 12 };
enum { MAX_PROFILES = 24, MAX_PROFILE_POINTS = 80, LINE_POINTS = 61 };

static void draw_name(buf_t *out, const char *name, int size, double x, double y, int angle) {
    buf_printf(
        out,
        "<text style=font-size:%dpx transform='translate(%.1f %.1f)rotate(%d)' text-anchor=end>",
        size, x, y, angle);
    plot_short_text(out, name, NAME_BYTES);
    buf_puts(out, "</text>");
}

/* Each cell's tooltip has its number, which larger cells also show. */
static void draw_correlation(buf_t *out, const cJSON *row, const cJSON *item, double x, double y,
                             double side, bool shows_number) {
    if (!cJSON_IsNumber(item))
        return;
    double share = fmin(1, fmax(0, (1 + item->valuedouble) / 2));
    buf_printf(out, "<path d='M%.1f %.1fh%.1fv%.1fh-%.1f' fill=#%06x ><title>", x, y, side, side,
               side, colours_pick(COLOURS_SIGNED, share));
    plot_short_text(out, row->string, NAME_BYTES);
    buf_puts(out, ", ");
    plot_short_text(out, item->string, NAME_BYTES);
    buf_printf(out, ": %.3f</title></path>", item->valuedouble);
    if (shows_number)
        buf_printf(out, "<text class=small x=%.1f y=%.1f text-anchor=middle>%.2f</text>",
                   x + side / 2, y + side / 2 + 4, round(100 * item->valuedouble) / 100 + 0.0);
}

/* Says for each parameter whether it is among the `count` that are most strongly correlated with
 * another. The caller frees the array. */
static bool *choose_correlated(const cJSON *matrix, int count) {
    int size = cJSON_GetArraySize(matrix), index = 0;
    double *strongest = xcalloc((size_t)size, sizeof *strongest);
    JSON_EACH (row, matrix) {
        JSON_EACH (item, row)
            if (cJSON_IsNumber(item) && !streq(item->string, row->string))
                strongest[index] = fmax(strongest[index], fabs(item->valuedouble));
        index++;
    }
    bool *chosen = xcalloc((size_t)size, sizeof *chosen);
    for (; count > 0; count--) {
        int next = -1;
        for (int i = 0; i < size; i++)
            if (!chosen[i] && (next < 0 || strongest[i] > strongest[next]))
                next = i;
        chosen[next] = true;
    }
    free(strongest);
    return chosen;
}

void figure_correlations(const report_t *report, buf_t *out) {
    const cJSON *matrix = json_get(report->best, "correlations");
    int count = (int)fmin(cJSON_GetArraySize(matrix), MAX_CORRELATED);
    if (count < 2)
        return;
    int width = (int)fmin(PLOT_VIEW_WIDTH - NAME_ROOM - PLOT_BAR_ROOM, 64 * count);
    plot_t plot = {.out = out, .frame = {NAME_ROOM, PLOT_TOP, width, width}};
    double side = (double)width / count;
    int size = (int)fmin(13, side);
    figure_begin(out, "Correlations", PLOT_VIEW_WIDTH, PLOT_TOP + width + NAME_ROOM * 3 / 4);

    bool *chosen = choose_correlated(matrix, count);
    const cJSON *rows[MAX_CORRELATED];
    int index = 0, found = 0;
    JSON_EACH (row, matrix)
        if (chosen[index++])
            rows[found++] = row;
    free(chosen);

    for (int i = 0; i < found; i++) {
        const char *name = rows[i]->string;
        double middle = (i + 0.5) * side;
        draw_name(out, name, size, NAME_ROOM - 5, PLOT_TOP + middle + size / 3.0, 0);
        draw_name(out, name, size, NAME_ROOM + middle + size / 3.0, PLOT_TOP + width + 10, -45);
        for (int k = 0; k < found; k++)
            draw_correlation(out, rows[i], json_get(rows[i], rows[k]->string), NAME_ROOM + k * side,
                             PLOT_TOP + i * side, side, count <= MOST_WITH_NUMBERS);
    }
    plot_colour_bar(&plot, COLOURS_SIGNED, (range_t){.low = -1, .high = 1});
    bool is_cut = count < cJSON_GetArraySize(matrix);
    figure_end(out, NULL,
               is_cut ? "These are the most strongly correlated; <code>best.json</code> has all."
                      : NULL);
}

typedef struct {
    double value, rise;
} point_t;

typedef struct {
    point_t points[MAX_PROFILE_POINTS];
    size_t count;
} points_t;

static int compare_points(const void *a, const void *b) {
    return number_compare(&((const point_t *)a)->value, &((const point_t *)b)->value);
}

static points_t points_of(const char *lines, const char *name, double best) {
    points_t p = {.points = {{best, 0}}, .count = 1};
    for (const char *line = lines; *line && p.count < MAX_PROFILE_POINTS;
         line += strcspn(line, "\n") + 1) {
        if (!starts_with(line, name) || line[strlen(name)] != ' ')
            continue;
        char *rest;
        p.points[p.count].value = strtod(line + strlen(name), &rest);
        p.points[p.count++].rise = strtod(rest, NULL);
    }
    qsort(p.points, p.count, sizeof *p.points, compare_points);
    return p;
}

/* The root of the rise is taken to be straight between two points, as it is for a parabola. */
static double rise_at(const points_t *p, double value) {
    size_t i = 1;
    while (i + 1 < p->count && p->points[i].value < value)
        i++;
    point_t a = p->points[i - 1], b = p->points[i];
    double along = (value - a.value) / (b.value - a.value);
    return pow((1 - along) * sqrt(a.rise) + along * sqrt(b.rise), 2);
}

static void draw_lines(const plot_t *plot, const points_t *p, double best, double linear_error) {
    double x[LINE_POINTS], profile[LINE_POINTS], linear[LINE_POINTS];
    double first = p->points[0].value, last = p->points[p->count - 1].value;
    for (int i = 0; i < LINE_POINTS; i++) {
        x[i] = first + (last - first) * i / (LINE_POINTS - 1);
        profile[i] = rise_at(p, x[i]);
        linear[i] = pow((x[i] - best) / linear_error, 2);
        if (linear[i] > plot->y.range.high)
            linear[i] = NAN;
    }
    plot_line(plot, "part c2", x, linear, LINE_POINTS);
    plot_line(plot, "mark", x, profile, LINE_POINTS);
    for (size_t i = 0; i < p->count; i++)
        plot_dots(plot, "data", &p->points[i].value, &p->points[i].rise, 1);
}

static void draw_profile(const report_t *report, const cJSON *parameter, const points_t *p,
                         buf_t *out) {
    const char *name = parameter->string;
    plot_t plot = {.out = out,
                   .x = {.label = name, .range = range_empty()},
                   .y = {.label = "rise of chi-square", .range = {.high = 1.2}}};
    plot.x.range.log = project_is_logarithmic(report->project, name);
    for (size_t i = 0; i < p->count; i++) {
        range_take(&plot.x.range, p->points[i].value);
        range_take(&plot.y.range, p->points[i].rise);
    }
    char *title = xprintf("Profile of %s", name);
    plot_begin(&plot, title);
    plot_level(&plot, 1);
    draw_lines(&plot, p, parameter->valuedouble,
               json_get_number(json_get(report->best, "errors"), name, NAN));
    buf_t legend = {0};
    figure_legend(&legend, "dots data", "refitted");
    figure_legend(&legend, "line mark", "interpolated");
    figure_legend(&legend, "line part c2", "linear error");
    figure_end(out, legend.data, NULL);
    buf_free(&legend);
    free(title);
}

int figure_profiles(const report_t *report, buf_t *out) {
    buf_t lines = {0};
    int rc = view_artefact(report->view, ARTEFACT_PROFILES, &lines, report->err);
    int count = 0;
    JSON_EACH (parameter, lines.len ? json_get(report->best, "parameters") : NULL) {
        points_t points = points_of(lines.data, parameter->string, parameter->valuedouble);
        if (points.count > 1 && count++ < MAX_PROFILES)
            draw_profile(report, parameter, &points, out);
    }
    if (count > MAX_PROFILES)
        buf_printf(out, "<p class=note>These are the first %d of %d profiles.</p>", MAX_PROFILES,
                   count);
    buf_free(&lines);
    return rc;
}
