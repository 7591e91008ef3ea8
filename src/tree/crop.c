#include "tree/crop.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "fit/shape.h"
#include "load/costs.h"
#include "tree/corners.h"
#include "tree/scope.h"

/* So far away, a Gaussian is below the smallest double. */
static const double GAUSSIAN_FULL_WIDTHS = 17;

typedef struct {
    const project_t *project;
    const scan_t *scan;
    interval_t *crop;
} cropping_t;

static void widen_for_corner(void *context, const value_t *values) {
    const cropping_t *c = context;
    arena_t arena = {0};
    tree_t tree;
    node_t node;
    err_t ignored;
    tree_init(&tree, c->project, NULL, 0, values, &ignored);
    scope_t names = {.tree = &tree, .node = &node};
    shape_scope_t scope = {.scan = c->scan, .lookup = scope_lookup, .context = &names};
    sampling_t sampling = {0};
    if (tree_reset(&tree, values, &ignored) != TREE_READY ||
        tree_lone_scan(&tree, (int)(c->scan - c->project->scans), &node, &arena, &ignored) < 0 ||
        shape_sampling(&scope, &sampling, &arena, &ignored) < 0) {
        *c->crop = (interval_t){-INFINITY, INFINITY};
        sampling.at.count = 0;
    }
    for (size_t i = 0; i < sampling.at.count; i++) {
        double reach =
            sampling.widths[0] ? GAUSSIAN_FULL_WIDTHS * sampling.widths[0][i].gaussian : 0;
        c->crop->low = fmin(c->crop->low, sampling.at.values[0][i] - reach);
        c->crop->high = fmax(c->crop->high, sampling.at.values[0][i] + reach);
    }
    tree_clear(&tree);
    arena_clear(&arena);
}

/* A derived value or a variable of the scan may hold any formula. */
static bool names_a_formula(const cropping_t *c, const expr_t *expr) {
    for (int i = 0; i < expr_name_count(expr); i++) {
        const char *name = expr_name(expr, i).name;
        if (!project_parameter(c->project, name) && positions_axis(&c->scan->positions, name) < 0)
            return true;
    }
    return false;
}

/* Adds the parameters that a formula depends on to `named`. Returns false if it may have its
 * extremes between their corners. */
static bool trace(const cropping_t *c, const expr_t *expr, bool *named) {
    size_t count = (size_t)c->project->model.parameter_count;
    bool *own = xcalloc(count + 1, sizeof *own);
    costs_trace(c->project, c->scan, expr, own);
    bool is_constant = !memchr(own, true, count);
    for (size_t i = 0; i < count; i++)
        named[i] |= own[i];
    free(own);
    return is_constant || (expr_is_multilinear(expr) && !names_a_formula(c, expr));
}

/* A Lorentzian reaches everywhere. */
static void widen_for_scan(cropping_t *c) {
    const model_spec_t *model = &c->project->model;
    const axis_shaping_t *how = &c->scan->shaping.axes[0];
    bool *named = xcalloc((size_t)model->parameter_count + 1, sizeof *named);
    if (c->scan->positions.axes > 1 || how->period > 0 || how->lorentzian ||
        !trace(c, how->shift, named) || !trace(c, how->gaussian, named) ||
        !corners_are_all(model, named))
        *c->crop = (interval_t){-INFINITY, INFINITY};
    else
        corners_each(model, named, widen_for_corner, c);
    free(named);
}

void tree_find_crops(project_t *project) {
    int programs = project_program_count(project);
    interval_t *crops = xcalloc((size_t)programs, sizeof *crops);
    for (int i = 0; i < programs; i++)
        crops[i] = (interval_t){INFINITY, -INFINITY};

    scan_t *end = project->scans + project->scan_count;
    for (const scan_t *scan = project->scans; scan < end; scan++)
        if (scan->shaping.resamples && scan->shaping.own_grid)
            widen_for_scan(&(cropping_t){project, scan, &crops[scan->calculator->index]});
    for (scan_t *scan = project->scans; scan < end; scan++) {
        scan->crop = crops[scan->calculator->index];
        scan->is_cropped = isfinite(scan->crop.high - scan->crop.low);
    }
    free(crops);
}

/* Such a scan has one axis, so the curve is the intensities and then the positions. */
void tree_crop(const scan_t *scan, result_t *result) {
    size_t rows = result->points / 2;
    if (!scan->shaping.own_grid || !scan->is_cropped || rows <= CROP_MARGIN)
        return;

    double *x = result->curve + rows;
    size_t count;
    double *levels =
        positions_distinct(&(positions_t){.axes = 1, .count = rows, .values = {x}}, 0, &count);
    size_t first = numbers_search(levels, count, scan->crop.low);
    size_t last = numbers_search(levels, count, scan->crop.high) + CROP_MARGIN;
    double low = levels[first > CROP_MARGIN ? first - CROP_MARGIN : 0];
    double high = levels[last < count ? last : count - 1];
    free(levels);

    size_t kept = 0;
    for (size_t row = 0; row < rows; row++) {
        if (x[row] < low || x[row] > high)
            continue;
        result->curve[kept] = result->curve[row];
        x[kept++] = x[row];
    }
    memmove(result->curve + kept, x, kept * sizeof *x);
    result->points = 2 * kept;
}
