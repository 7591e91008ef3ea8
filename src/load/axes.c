#include "load/axes.h"

#include <math.h>

#include "load/setting.h"
#include "util/text.h"

/* The share of a step by which rounding may leave `to` short of a point that is still included. */
static const double STEP_TOLERANCE = 1e-9;

typedef struct {
    double *values;
    size_t count;
} axis_t;

static axis_t load_listed_axis(loader_t *l, const ynode_t *list) {
    axis_t axis = {.values = arena_calloc(l->arena, (size_t)setting_count(list), sizeof(double))};
    LOAD_EACH (item, list)
        axis.values[axis.count++] = setting_number(l, item, 0);
    if (axis.count == 0)
        loader_fail(l, list->location, "the axis has no values; add some");
    return axis;
}

static axis_t load_stepped_axis(loader_t *l, const ynode_t *node) {
    axis_t axis = {0};
    if (!setting_map(l, node, axis_keys))
        return axis;

    double from = setting_number(l, setting_required(l, node, "from", "0"), 0);
    double to = setting_number(l, setting_required(l, node, "to", "10"), 0);
    double step = setting_number(l, setting_required(l, node, "step", "0.5"), 1);
    double steps = floor((to - from) / step + STEP_TOLERANCE);
    bool reaches_end = steps >= 0 && steps < MAX_POINTS; /* also false for NaN */
    if (!reaches_end)
        loader_fail(
            l, node->location,
            "'step' must lead from 'from' to 'to' in at most %d points; check its size and sign",
            MAX_POINTS);
    if (l->failed)
        return axis;

    axis.count = (size_t)steps + 1;
    axis.values = arena_calloc(l->arena, axis.count, sizeof *axis.values);
    for (size_t i = 0; i < axis.count; i++)
        axis.values[i] = number_step(from, step, (double)i);
    return axis;
}

static axis_t load_axis(loader_t *l, const ynode_t *node) {
    setting_check_name(l, node->key, node->key_location);
    if (streq(node->key, "i") || streq(node->key, "s"))
        loader_fail(l, node->key_location,
                    "'i' and 's' are the measured value and its standard deviation; give the axis "
                    "another name");

    if (node->kind == Y_MAP)
        return load_stepped_axis(l, node);
    return load_listed_axis(l, node);
}

static void combine(const axis_t *axes, positions_t *positions, arena_t *arena) {
    size_t run = 1; /* the points in a row that share a value of this axis */
    for (int a = positions->axes - 1; a >= 0 && axes[a].count > 0; a--) {
        double *values = arena_calloc(arena, positions->count, sizeof *values);
        for (size_t i = 0; i < positions->count; i++)
            values[i] = axes[a].values[i / run % axes[a].count];
        positions->values[a] = values;
        run *= axes[a].count;
    }
}

void load_axes(loader_t *l, const ynode_t *map, positions_t *positions) {
    if (!setting_map(l, map, NULL))
        return;
    if (map->count == 0 || map->count > MAX_AXES) {
        loader_fail(l, map->location, "a scan has from 1 to %d axes", MAX_AXES);
        return;
    }

    axis_t axes[MAX_AXES] = {0};
    double points = 1;
    Y_EACH (item, map) {
        int a = positions->axes++;
        positions->names[a] = item->key;
        axes[a] = load_axis(l, item);
        points *= (double)axes[a].count;
        if (points > MAX_POINTS)
            loader_fail(l, map->key_location,
                        "the scan has more points than the limit of %d; use larger steps",
                        MAX_POINTS);
        if (l->failed)
            return;
    }

    positions->count = (size_t)points;
    combine(axes, positions, l->arena);
}
