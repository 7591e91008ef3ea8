#include "load/shaping.h"

#include "load/axes.h"
#include "load/extra.h"
#include "load/points.h"
#include "load/setting.h"
#include "util/text.h"

static axis_shaping_t *axis_named_by(loader_t *l, scan_t *scan, const ynode_t *item) {
    int axis = points_require_axis(l, &scan->positions, item->key, item->key_location);
    return &scan->shaping.axes[axis];
}

/* The map under `key`, whose keys are axes; NULL if there is none to read. */
static const ynode_t *map_of_axes(loader_t *l, scan_t *scan, const char *key, const char *example) {
    const ynode_t *node = ynode_get(scan->node, key);
    if (node && node->kind != Y_MAP)
        loader_fail(l, node->location,
                    "'%s' must name the axis that it applies to, as in %s: {%s: %s}", key, key,
                    scan->positions.names[0], example);
    if (!setting_map(l, node, NULL))
        return NULL;
    scan->shaping.resamples = true;
    return node;
}

static bool look_up_nothing(void *context, const char *name, value_t *value) {
    (void)context;
    (void)name;
    (void)value;
    return false;
}

/* A width that names only the scan's columns is known before anything runs. */
static const expr_t *load_width(loader_t *l, const ynode_t *node, const scan_t *scan) {
    const positions_t *at = &scan->positions;
    const expr_t *expr = setting_expr(l, node);
    if (!expr || l->project->stored)
        return expr;
    arena_t arena = {0};
    const double **columns = arena_calloc(&arena, (size_t)expr_name_count(expr), sizeof *columns);
    for (int i = 0; i < expr_name_count(expr); i++) {
        int column = positions_column(at, expr_name(expr, i).name);
        columns[i] = column < 0 ? NULL : at->values[column];
    }
    double *widths = arena_calloc(&arena, at->count, sizeof *widths);
    size_t failed;
    err_t unknown;
    bool is_known = expr_numbers(expr, look_up_nothing, NULL, columns, at->count, widths, &failed,
                                 &unknown) == 0;
    for (size_t i = 0; is_known && i < at->count && !l->failed; i++)
        if (widths[i] < 0)
            loader_fail(
                l, node->location,
                "the width is %g at %s = %g%s%s; mend that, since a width cannot be negative",
                widths[i], at->names[0], at->values[0][i], scan->file ? " in " : "",
                scan->file ? scan->file : "");
    arena_clear(&arena);
    return expr;
}

static void load_widths(loader_t *l, const ynode_t *node, scan_t *scan) {
    axis_shaping_t *axis = axis_named_by(l, scan, node);
    if (node->kind != Y_MAP || node->count == 0)
        setting_expected(l, node, "a map such as {gaussian: 1.5}");
    if (!setting_map(l, node, broaden_keys))
        return;
    axis->gaussian = load_width(l, ynode_get(node, "gaussian"), scan);
    axis->lorentzian = load_width(l, ynode_get(node, "lorentzian"), scan);
}

static double *constant_column(loader_t *l, double value, size_t count) {
    double *column = arena_calloc(l->arena, count, sizeof *column);
    for (size_t i = 0; i < count; i++)
        column[i] = value;
    return column;
}

static bool is_constant(const double *values, size_t count) {
    for (size_t i = 1; i < count; i++)
        if (values[i] != values[0])
            return false;
    return true;
}

/* Puts the axes in the measurement's order. One along which that is constant may be left out. */
static void load_asked(loader_t *l, const ynode_t *node, scan_t *scan) {
    const positions_t *measured = &scan->positions;
    positions_t given = {0};
    load_axes(l, node, &given);
    Y_EACH (item, node) {
        if (!l->failed)
            points_require_axis(l, measured, item->key, item->key_location);
    }
    if (l->failed)
        return;

    scan->asked.count = given.count;
    for (int axis = 0; axis < measured->axes; axis++) {
        const double *values = measured->values[axis];
        int index = positions_axis(&given, measured->names[axis]);
        if (index >= 0)
            scan->asked.values[axis] = given.values[index];
        else if (is_constant(values, measured->count))
            scan->asked.values[axis] = constant_column(l, values[0], given.count);
        else
            loader_fail(l, node->key_location,
                        "the measurement also varies along '%s'; add that axis here",
                        measured->names[axis]);
    }
    scan->shaping.resamples = true;
}

static bool prints_own_grid(const scan_t *scan) {
    bool is_told = scan->usage.positions || scan->usage.region;
    return !is_told &&
           (scan->output->kind == OUTPUT_COLUMNS || scan->output->kind == OUTPUT_DEFAULT);
}

void load_shaping(loader_t *l, scan_t *scan) {
    const ynode_t *periods = map_of_axes(l, scan, "period", "360");
    Y_EACH (item, periods)
        axis_named_by(l, scan, item)->period = setting_positive(l, item);
    const ynode_t *shifts = map_of_axes(l, scan, "shift", "offset");
    Y_EACH (item, shifts)
        axis_named_by(l, scan, item)->shift = setting_expr(l, item);
    const ynode_t *widths = map_of_axes(l, scan, "broaden", "{gaussian: 1.5}");
    Y_EACH (item, widths)
        load_widths(l, item, scan);

    const expr_t *calculated = setting_expr(l, ynode_get(scan->node, "calculated"));
    scan->shaping.calculated = calculated;
    for (int i = 0; calculated && i < expr_name_count(calculated); i++)
        if (starts_with(expr_name(calculated, i).name, "i."))
            l->project->keeps_leaves = true;

    scan->asked = scan->positions;
    scan->asked.extras = extra_count_told(scan);
    const ynode_t *axes = ynode_get(scan->node, "axes");
    if (axes && ynode_get(scan->node, "file"))
        load_asked(l, axes, scan);
    else
        scan->shaping.own_grid = scan->shaping.resamples && prints_own_grid(scan);

    /* Each region would print the whole grid. */
    if (scan->shaping.own_grid)
        scan->region = (region_spec_t){0};
}
