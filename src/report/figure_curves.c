/* The figures of a model's curves: for each scan the calculated and the measured values and their
 * differences, along its axis or as maps over two. */
#include <math.h>
#include <stdlib.h>

#include "report/figures.h"
#include "report/heat_map.h"
#include "report/plot.h"
#include "tree/score.h"

/* These bound the page's size. Scans of two axes beyond the first few are drawn point by point. */
enum { MAX_SCANS = 12, MAX_MAPPED_SCANS = 2 };

typedef struct {
    const project_t *project;
    buf_t *out;
    err_t *err;
    int mapped_scans;
} drawing_t;

typedef enum {
    SHAPE_CURVE,  /* along the one axis that varies */
    SHAPE_MAP,    /* over the two that do */
    SHAPE_POINTS, /* along the points' numbers */
} shape_t;

/* One scan as it is drawn, with its points in ascending order. */
typedef struct {
    const scan_t *scan;
    shape_t shape;
    int x_axis, y_axis; /* among the scan's */
    size_t count;
    double *x, *y, *calculated, *measured, *residuals;
    range_t x_range, value_range, residual_range;
    arena_t arena;
} curve_t;

static bool axis_varies(const positions_t *positions, int axis) {
    for (size_t i = 1; i < positions->count; i++)
        if (positions->values[axis][i] != positions->values[axis][0])
            return true;
    return false;
}

static void choose_shape(curve_t *c, drawing_t *drawing) {
    const positions_t *positions = &c->scan->positions;
    int varying[MAX_AXES] = {0};
    int count = 0;
    for (int axis = 0; axis < positions->axes; axis++)
        if (axis_varies(positions, axis))
            varying[count++] = axis;
    c->x_axis = varying[0];
    c->y_axis = varying[1];

    if (count < 2) {
        c->shape = SHAPE_CURVE;
    } else if (count == 2 && drawing->mapped_scans < MAX_MAPPED_SCANS) {
        c->shape = SHAPE_MAP;
        drawing->mapped_scans++;
    } else {
        c->shape = SHAPE_POINTS;
    }
}

static double *new_array(curve_t *c) {
    return arena_calloc(&c->arena, c->count, sizeof(double));
}

static void take_points(curve_t *c, const double *calculated) {
    const scan_t *scan = c->scan;
    const positions_t *positions = &scan->positions;
    c->count = positions->count;
    c->x = new_array(c);
    c->y = new_array(c);
    c->calculated = new_array(c);
    c->measured = new_array(c);
    c->residuals = new_array(c);

    size_t *order = positions_order(positions, -1, NULL);
    for (size_t i = 0; i < c->count; i++) {
        size_t point = order[i];
        c->x[i] = c->shape == SHAPE_POINTS ? (double)i : positions->values[c->x_axis][point];
        c->y[i] = positions->values[c->y_axis][point];
        c->calculated[i] = calculated[point];
        c->measured[i] = scan->intensity ? scan->points.measured[point] : NAN;
        c->residuals[i] = c->calculated[i] - c->measured[i];
    }
    free(order);
}

static void find_ranges(curve_t *c) {
    c->x_range = range_empty();
    c->value_range = range_empty();
    c->residual_range = range_empty();
    for (size_t i = 0; i < c->count; i++) {
        range_take(&c->x_range, c->x[i]);
        range_take(&c->value_range, c->calculated[i]);
        range_take(&c->value_range, c->measured[i]);
        range_take(&c->residual_range, c->residuals[i]);
    }
}

static const char *title_of(curve_t *c, const char *subject) {
    return arena_own(&c->arena, xprintf("Scan %s: %s", c->scan->entry.name, subject));
}

static const char *label_of(const curve_t *c, int axis) {
    return c->scan->labels[axis] ? c->scan->labels[axis] : c->scan->positions.names[axis];
}

static void draw_map(curve_t *c, const char *subject, const double *values, range_t colours,
                     buf_t *out) {
    heat_map_t map = {
        .x = {.label = label_of(c, c->x_axis), .values = c->x},
        .y = {.label = label_of(c, c->y_axis), .values = c->y},
        .values = values,
        .count = c->count,
        .colours = colours,
    };
    heat_map_draw(&map, title_of(c, subject), out);
}

static void draw_maps(curve_t *c, buf_t *out) {
    draw_map(c, "calculated", c->calculated, c->value_range, out);
    if (c->scan->intensity) {
        draw_map(c, "measured", c->measured, c->value_range, out);
        draw_map(c, "residuals", c->residuals, c->residual_range, out);
    }
}

static plot_axis_t x_axis_of(const curve_t *c) {
    plot_axis_t axis = {.label = label_of(c, c->x_axis), .range = c->x_range};
    if (c->shape == SHAPE_POINTS)
        axis.label = "point";
    axis.range.log = range_suits_log(c->x, c->count);
    return axis;
}

static void draw_values(curve_t *c, buf_t *out) {
    const char *label = c->scan->intensity_label ? c->scan->intensity_label : "intensity";
    if (c->scan->modulation.method != MODULATION_NONE)
        label = "modulation";
    plot_t plot = {
        .out = out,
        .x = x_axis_of(c),
        .y = {.label = label, .range = c->value_range},
    };
    const char *subject = "calculated";
    if (c->scan->intensity)
        subject = "measured (dots) and calculated (line)";

    plot_begin(&plot, title_of(c, subject));
    plot_dots(&plot, "data", c->x, c->measured, c->count);
    if (c->count == 1) /* A line through one point cannot be seen. */
        plot_dots(&plot, "mark", c->x, c->calculated, 1);
    plot_line(&plot, "mark", c->x, c->calculated, c->count);
    plot_end(&plot);
}

static void draw_residuals(curve_t *c, buf_t *out) {
    plot_t plot = {
        .out = out,
        .x = x_axis_of(c),
        .y = {.label = "calculated - measured", .range = c->residual_range},
    };
    range_take(&plot.y.range, 0);
    double ends[] = {c->x_range.low, c->x_range.high};
    double zeros[] = {0, 0};

    plot_begin(&plot, title_of(c, "residuals"));
    plot_line(&plot, "mark", ends, zeros, COUNT_OF(ends));
    plot_dots(&plot, "data", c->x, c->residuals, c->count);
    plot_end(&plot);
}

/* `calculated` is the curve as it is compared: modulated and scaled. */
static void draw_scan(drawing_t *drawing, const scan_t *scan, const double *calculated) {
    curve_t curve = {.scan = scan};
    choose_shape(&curve, drawing);
    take_points(&curve, calculated);
    find_ranges(&curve);

    if (curve.shape == SHAPE_MAP) {
        draw_maps(&curve, drawing->out);
    } else {
        draw_values(&curve, drawing->out);
        if (scan->intensity)
            draw_residuals(&curve, drawing->out);
    }
    arena_clear(&curve.arena);
}

static int draw_model(void *context, const model_record_t *model) {
    drawing_t *drawing = context;
    const project_t *project = drawing->project;
    if (model->points == 0)
        return 0;
    buf_printf(drawing->out, "<h2>Curves of model %ld</h2>", model->model);

    for (int i = 0; i < project->scan_count && i < MAX_SCANS; i++) {
        const double *curve = score_curve(project, model->curves, model->points, i);
        if (!curve)
            continue;
        comparison_t compared = {0};
        int rc = compare_scan(&project->scans[i], curve, &compared, drawing->err);
        if (rc == 0)
            draw_scan(drawing, &project->scans[i], compared.curve);
        comparison_clear(&compared);
        if (rc < 0)
            return -1;
    }

    if (project->scan_count > MAX_SCANS)
        buf_printf(
            drawing->out,
            "<p>These are the first %d scans; <code>taskfarm results --curves</code> gives all.",
            MAX_SCANS);
    return 0;
}

int figure_curves(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    /* If no model is best, this is -1, and the first model is drawn. */
    long best = view->study->tally.best;
    drawing_t drawing = {.project = project, .out = out, .err = err};
    return view_visit_curves(view, best, draw_model, &drawing, err);
}
