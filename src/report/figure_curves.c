/* The figures of a model's curves, as they were compared: for each scan the calculated and the
 * measured values and their differences, along its axis or as maps over two. */
#include <math.h>
#include <stdlib.h>
#include <sys/param.h>

#include "report/figures.h"
#include "report/fit_figure.h"
#include "report/heat_map.h"
#include "report/scan_view.h"
#include "tree/score.h"
#include "util/text.h"

/* Scans are drawn until their figures have so many bytes. Of more than MAX_SCANS, only the worst
 * are. */
enum { MAX_BYTES = 450 << 10, MAX_SCANS = 48, WORST_SCANS = 12 };

typedef struct {
    const report_t *report;
    const model_record_t *model;
    double **bands; /* see view_bands */
    const double *misfits;
    buf_t *out;
} drawing_t;

static bool is_azimuth(const scan_t *scan, int axis) {
    static const char *const names[] = {"p", "phi", "azimuth", NULL};
    return scan->shaping.axes[axis].period == 360 ||
           text_index(scan->positions.names[axis], names) >= 0;
}

static bool is_polar_angle(const scan_view_t *v, int axis) {
    static const char *const names[] = {"t", "theta", "polar", NULL};
    range_t range = scan_view_axis(v, axis).range;
    bool in_degrees = range.low >= 0 && range.high > M_PI && range.high <= 180;
    return in_degrees && text_index(v->scan->positions.names[axis], names) >= 0;
}

static heat_map_t map_of(const scan_view_t *v) {
    int x = v->x_axis, y = v->y_axis;
    if (is_azimuth(v->scan, x)) {
        x = v->y_axis;
        y = v->x_axis;
    }
    heat_map_t map = {.x = scan_view_axis(v, x), .y = scan_view_axis(v, y), .count = v->count};
    map.is_polar =
        is_polar_angle(v, x) && is_azimuth(v->scan, y) && map.y.range.high - map.y.range.low <= 360;
    map.xs = v->scan->positions.values[x];
    map.ys = v->scan->positions.values[y];
    if (map.is_polar)
        map.x.range.log = map.y.range.log = false;
    return map;
}

static void draw_maps(scan_view_t *v, const comparison_t *compared, buf_t *out) {
    const measurement_t *points = &v->scan->points;
    const double *calculated = compared->curve;
    const double *sigma = compared->sigma ? compared->sigma : points->sigma;
    heat_map_t map = map_of(v);
    map.range = range_empty();
    double *residuals = arena_calloc(&v->arena, v->count, sizeof *residuals);
    double reach = 0;
    for (size_t i = 0; i < v->count; i++) {
        range_take(&map.range, calculated[i]);
        if (!v->scan->intensity)
            continue;
        range_take(&map.range, points->measured[i]);
        residuals[i] = (calculated[i] - points->measured[i]) / (sigma ? sigma[i] : 1);
        reach = fmax(reach, fabs(residuals[i]));
    }

    map.values = points->measured;
    if (v->scan->intensity)
        heat_map_draw(&map, scan_view_title(v, "measured"), out);
    map.values = calculated;
    heat_map_draw(&map, scan_view_title(v, "calculated"), out);
    if (!v->scan->intensity)
        return;
    map.values = residuals;
    map.range = (range_t){.low = -reach, .high = reach};
    map.colours = COLOURS_SIGNED;
    heat_map_draw(&map, scan_view_title(v, points->sigma ? "residual / s" : "residual"), out);
}

static const char *note_on(scan_view_t *v, const parts_t *parts) {
    buf_t note = {0};
    if (v->scan->gaps)
        buf_printf(&note, "%zu measured point%s left out for a gap. ", v->scan->gaps,
                   v->scan->gaps == 1 ? " is" : "s are");
    if (v->weightless)
        buf_printf(&note, "%zu of the points have no weight, and do not count. ", v->weightless);
    if (parts->are_left_out)
        buf_puts(&note, "Its parts are not shown: they do not add up, or need the project file.");
    return arena_own(&v->arena, buf_take(&note));
}

static void draw_curve(const drawing_t *d, scan_view_t *v, const comparison_t *compared) {
    const report_t *r = d->report;
    const scan_t *scan = v->scan;
    int index = (int)(scan - r->project->scans);
    const double *band = d->bands ? d->bands[index] : NULL;
    fit_figure_t figure = {
        .title = scan_view_title(v, NULL),
        .quantity = scan_view_quantity(v),

        .axis = scan_view_x_axis(v),
        .x = v->x,
        .count = v->count,
        .series = {{NULL, scan_view_weigh(v, compared->curve),
                    scan_view_weigh(v, scan->points.measured),
                    scan_view_weigh(v, compared->sigma ? compared->sigma : scan->points.sigma),
                    scan_view_weigh(v, band)}},
        .series_count = 1,
        .parts = parts_find(r->view, r->project, d->model, index, compared, &v->arena),
    };
    for (int k = 0; k < figure.parts.count; k++)
        figure.parts.curves[k] = scan_view_weigh(v, figure.parts.curves[k]);
    figure.note = note_on(v, &figure.parts);
    fit_figure_draw(&figure, d->out);
}

/* One part of a transform's values, in the order of the figure. */
static double *part_of(scan_view_t *v, const transform_t *transform, const double *values,
                       size_t part) {
    if (!values || !transform->axis)
        return scan_view_order(v, values);
    size_t parts = (size_t)transform->part_count;
    double *chosen = arena_calloc(&v->arena, v->scan->data.count / parts, sizeof *chosen);
    for (size_t i = 0; i < v->scan->data.count / parts; i++)
        chosen[i] = values[parts * i + part];
    return chosen;
}

static void draw_transform(scan_view_t *v, const transform_t *transform,
                           const comparison_t *compared, buf_t *out) {
    const measurement_t *data = &v->scan->data;
    fit_figure_t figure = {
        .title = scan_view_title(v, transform->title),
        .quantity = transform->quantity,
        .axis = scan_view_x_axis(v),
        .x = v->x,
        .count = data->count / (size_t)transform->part_count,
        .series_count = transform->part_count,
    };
    if (transform->axis) {
        double *x = arena_calloc(&v->arena, figure.count, sizeof *x);
        for (size_t i = 0; i < figure.count; i++)
            x[i] = transform->position(v->scan, i);
        figure.x = x;
        figure.axis = (plot_axis_t){.label = transform->axis,
                                    .range = {.low = x[0], .high = x[figure.count - 1]}};
    }
    for (size_t part = 0; part < (size_t)transform->part_count; part++)
        figure.series[part] =
            (series_t){.name = transform->parts[part],
                       .calculated = part_of(v, transform, compared->values, part),
                       .measured = part_of(v, transform, data->measured, part),
                       .sigma = part_of(v, transform, data->sigma, part)};
    fit_figure_draw(&figure, out);
}

/* The curve as it was calculated, before any scale or modulation, with its replicas' error. */
static void draw_scatter(scan_view_t *v, const double *curve, const double *errors, buf_t *out) {
    if (v->varying == 2) {
        heat_map_t map = map_of(v);
        map.values = errors;
        map.range = (range_t){0};
        for (size_t i = 0; i < v->count; i++)
            range_take(&map.range, errors[i]);
        heat_map_draw(&map, scan_view_title(v, "standard error from replicas"), out);
        return;
    }
    fit_figure_t figure = {
        .title = scan_view_title(v, "standard error from replicas"),
        .quantity = v->scan->intensity_label ? v->scan->intensity_label : "calculated",
        .axis = scan_view_x_axis(v),
        .x = v->x,
        .count = v->count,
        .series = {{.calculated = scan_view_order(v, curve), .band = scan_view_order(v, errors)}},
        .series_count = 1,
    };
    fit_figure_draw(&figure, out);
}

static int draw_scan(const drawing_t *d, const scan_t *scan, const double *curve) {
    comparison_t compared = {0};
    scan_view_t view = scan_view_make(scan);
    const vars_t *model =
        scan_view_model(scan, d->report->project, d->model->parameters, &view.arena);
    int rc = compare_scan(scan, model, curve, &compared, d->report->err);
    const project_t *project = d->report->project;
    const double *errors = score_curve(project, score_errors(project, d->model),
                                       prediction_size(project), (int)(scan - project->scans));
    if (rc == 0 && view.varying == 2)
        draw_maps(&view, &compared, d->out);
    else if (rc == 0 && (!errors || scan->intensity || scan->modulation.method != MODULATION_NONE))
        draw_curve(d, &view, &compared);
    if (rc == 0 && errors)
        draw_scatter(&view, curve, errors, d->out);
    if (rc == 0 && block_transform(scan))
        draw_transform(&view, block_transform(scan), &compared, d->out);
    arena_clear(&view.arena);
    comparison_clear(&compared);
    return rc;
}

static int compare_misfits(const void *a, const void *b, void *misfits) {
    int i = *(const int *)a, k = *(const int *)b;
    double x = fmax(((const double *)misfits)[i], -1), y = fmax(((const double *)misfits)[k], -1);
    return x != y ? (x < y) - (x > y) : i - k;
}

static int draw_model(void *context, const model_record_t *model) {
    drawing_t *d = context;
    const project_t *project = d->report->project;
    d->model = model;
    int *order = xcalloc((size_t)project->scan_count, sizeof *order);
    for (int i = 0; i < project->scan_count; i++)
        order[i] = i;
    bool takes_worst = d->misfits && project->scan_count > MAX_SCANS;
    if (takes_worst)
        qsort_r(order, (size_t)project->scan_count, sizeof *order, compare_misfits,
                (void *)d->misfits);

    size_t start = d->out->len;
    int rc = 0, drawn = 0, most = takes_worst ? WORST_SCANS : MAX_SCANS;
    for (; rc == 0 && drawn < MIN(most, project->scan_count) && d->out->len <= MAX_BYTES; drawn++) {
        const double *curve =
            model->points ? score_curve(project, model->curves, model->points, order[drawn]) : NULL;
        if (curve)
            rc = draw_scan(d, &project->scans[order[drawn]], curve);
    }
    free(order);
    if (d->out->len == start)
        return rc;

    buf_puts(d->out, "<p class=note>");
    if (drawn < project->scan_count)
        buf_printf(d->out,
                   takes_worst ? "These are the %d of %d scans that fit worst; %s gives all. "
                               : "These are the first %d of %d scans; %s gives all. ",
                   drawn, project->scan_count, "<code>taskfarm results --curves</code>");
    if (project->measured)
        buf_puts(
            d->out,
            "A residual is calculated minus measured, and s is the error of the measurement. ");
    if (!cJSON_IsObject(d->report->best))
        buf_printf(d->out, "The single curves are those of model %ld.", model->model);
    buf_puts(d->out, "</p>");
    return rc;
}

int figure_curves(const report_t *report, const double *misfits, buf_t *out) {
    /* If no model is best, this is -1, and the first model is drawn. */
    long best = report->view->study->tally.best;
    arena_t arena = {0};
    drawing_t drawing = {.report = report, .misfits = misfits, .out = out};
    drawing.bands = best < 0 ? NULL : view_bands(report->view, report->project, &arena);
    int rc = view_visit_curves(report->view, best, draw_model, &drawing, report->err);
    arena_clear(&arena);
    return rc;
}
