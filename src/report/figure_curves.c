/* Curves and maps. */
#include <math.h>
#include <stdlib.h>

#include "report/figures.h"
#include "tree/score.h"

enum { MAP_CELLS = 48, MAX_SCANS = 12, MAX_MAPS = 2 };

/* Whether ascending values are spread evenly over several decades, rather than over their range. */
static bool is_logarithmic(const double *v, size_t n) {
    return v[0] > 0 && v[n - 1] > 50 * v[0] && v[(n - 1) / 2] < v[n - 1] / 5;
}

/* Cell borders: midway between the distinct values if they are few, else even. */
static size_t borders_of(const double *values, size_t count, double *borders, range_t *range) {
    double *v = xmemdup(values, count * sizeof *v);
    size_t n = numbers_distinct(v, count), cells = n < MAP_CELLS ? n : MAP_CELLS;
    bool logarithmic = is_logarithmic(v, n);
    for (size_t i = 0; logarithmic && i < n; i++)
        v[i] = log(v[i]);
    borders[0] = v[0] - (n > 1 ? v[1] - v[0] : 1) / 2;
    borders[cells] = v[n - 1] + (n > 1 ? v[n - 1] - v[n - 2] : 1) / 2;
    for (size_t i = 1; i < cells; i++)
        borders[i] = v[i * n / cells - 1] / 2 + v[i * n / cells] / 2;
    for (size_t i = 0; logarithmic && i <= cells; i++)
        borders[i] = exp(borders[i]);
    *range = (range_t){.low = borders[0], .high = borders[cells], .log = logarithmic};
    free(v);
    return cells;
}

void figure_map(buf_t *out, const char *title, const char *const labels[2],
                const strings_t *const categories[2], const double *x, const double *y,
                const double *z, size_t count, range_t colours) {
    double bx[MAP_CELLS + 1], by[MAP_CELLS + 1], sum[MAP_CELLS][MAP_CELLS] = {{0}},
                                                 hits[MAP_CELLS][MAP_CELLS] = {{0}};
    plot_t plot = {.out = out};
    size_t nx = borders_of(x, count, bx, &plot.x), ny = borders_of(y, count, by, &plot.y);
    for (int axis = 0; categories && axis < 2; axis++)
        (axis ? &plot.y : &plot.x)->whole = (plot.categories[axis] = categories[axis]);
    for (size_t k = 0; k < count; k++) {
        size_t i = numbers_search(bx + 1, nx - 1, x[k]), j = numbers_search(by + 1, ny - 1, y[k]);
        sum[i][j] += range_share(colours, z[k]);
        hits[i][j]++;
    }
    plot_begin(&plot, title, labels[0], labels[1]);
    for (size_t i = 0; i < nx; i++)
        for (size_t j = 0; j < ny; j++)
            if (hits[i][j] > 0)
                plot_cell(&plot, bx[i], bx[i + 1], by[j], by[j + 1], sum[i][j] / hits[i][j]);
    plot_colour_bar(&plot, colours);
    plot_end(&plot);
}

typedef struct {
    const project_t *project;
    buf_t *out;
    err_t *err;
    int maps;
    arena_t arena;
    /* Of one scan, in ascending order. */
    size_t count;
    const char *labels[2];
    double *axes[2], *calculated, *measured, *residual;
    range_t values, residuals, along;
} curves_t;

static int arrange(curves_t *c, const scan_t *scan, const double *curve) {
    const positions_t *at = &scan->positions;
    size_t *order = arena_own(&c->arena, positions_order(at, -1, NULL));
    int varying[MAX_AXES] = {0}, dimensions = 0, ignored;
    for (int axis = 0; axis < at->axes; axis++)
        if (positions_varying(
                &(positions_t){.axes = 1, .count = at->count, .values = {at->values[axis]}},
                &ignored))
            varying[dimensions++] = axis;
    double **arrays[] = {&c->axes[0], &c->axes[1], &c->calculated, &c->measured, &c->residual};
    for (int i = 0; i < COUNT_OF(arrays); i++)
        *arrays[i] = arena_calloc(&c->arena, at->count, sizeof(double));
    if (dimensions == 2 && ++c->maps > MAX_MAPS)
        dimensions++;
    c->count = at->count;
    c->labels[0] = dimensions > 2 ? "point" : at->names[varying[0]];
    c->labels[1] = at->names[varying[1]];
    c->values = c->residuals = c->along = range_empty();
    for (size_t k = 0; k < at->count; k++) {
        size_t i = order[k];
        range_take(&c->along,
                   c->axes[0][k] = dimensions > 2 ? (double)k : at->values[varying[0]][i]);
        c->axes[1][k] = at->values[varying[1]][i];
        range_take(&c->values, c->calculated[k] = curve[i]);
        range_take(&c->values, c->measured[k] = scan->intensity ? scan->data.measured[i] : NAN);
        range_take(&c->residuals, c->residual[k] = curve[i] - c->measured[k]);
    }
    return dimensions;
}

static const char *title_of(curves_t *c, const scan_t *scan, const char *what) {
    return arena_own(&c->arena, xprintf("Scan %s: %s", scan->entry.name, what));
}

static void draw_scan(curves_t *c, const scan_t *scan, const double *curve) {
    const char *quantity = scan->modulation.method ? "modulation" : "intensity";
    if (arrange(c, scan, curve) == 2) {
        figure_map(c->out, title_of(c, scan, "calculated"), c->labels, NULL, c->axes[0], c->axes[1],
                   c->calculated, c->count, c->values);
        if (!scan->intensity)
            return;
        figure_map(c->out, title_of(c, scan, "measured"), c->labels, NULL, c->axes[0], c->axes[1],
                   c->measured, c->count, c->values);
        figure_map(c->out, title_of(c, scan, "residuals"), c->labels, NULL, c->axes[0], c->axes[1],
                   c->residual, c->count, c->residuals);
        return;
    }
    c->along.log = is_logarithmic(c->axes[0], c->count);
    plot_t plot = {.out = c->out, .x = c->along, .y = c->values};
    plot_begin(
        &plot,
        title_of(c, scan, scan->intensity ? "measured (dots) and calculated (line)" : "calculated"),
        c->labels[0], quantity);
    plot_dots(&plot, "data", c->axes[0], c->measured, c->count);
    if (c->count == 1)
        plot_dots(&plot, "mark", c->axes[0], c->calculated, 1);
    plot_line(&plot, "mark", c->axes[0], c->calculated, c->count);
    plot_end(&plot);
    if (!scan->intensity)
        return;
    range_take(&c->residuals, 0);
    plot = (plot_t){.out = c->out, .x = c->along, .y = c->residuals};
    plot_begin(&plot, title_of(c, scan, "residuals"), c->labels[0], "calculated - measured");
    plot_line(&plot, "mark", (double[]){c->along.low, c->along.high}, (double[]){0, 0}, 2);
    plot_dots(&plot, "data", c->axes[0], c->residual, c->count);
    plot_end(&plot);
}

static int draw_model(void *context, const model_record_t *m) {
    curves_t *c = context;
    int rc = 0;
    if (m->points)
        buf_printf(c->out, "<h2>Curves of model %ld</h2>", m->model);
    for (int i = 0; rc == 0 && i < c->project->scan_count && i < MAX_SCANS; i++) {
        const double *curve = score_curve(c->project, m->curves, m->points, i);
        comparison_t compared = {0};
        if (curve && (rc = score_compare(&c->project->scans[i], curve, &compared, c->err)) == 0)
            draw_scan(c, &c->project->scans[i], compared.curve);
        free(compared.curve);
        arena_clear(&c->arena);
    }
    if (m->points && c->project->scan_count > MAX_SCANS)
        buf_printf(
            c->out,
            "<p>These are the first %d scans; <code>taskfarm results --curves</code> gives all.",
            MAX_SCANS);
    return rc;
}

int figures_curves(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    curves_t c = {.project = project, .out = out, .err = err};
    return store_each_model(
        view->store,
        (model_query_t){
            .study = view->study->id, .from = view->study->tally.best, .limit = 1, .curves = true},
        draw_model, &c, err);
}
