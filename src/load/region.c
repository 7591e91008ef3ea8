#include "load/region.h"

#include <stdlib.h>

#include "load/points.h"
#include "load/setting.h"
#include "load/usage.h"
#include "util/text.h"

static const char *const region_keys[] = {"axis", "count", "size", NULL};

region_spec_t load_region(loader_t *l, const ynode_t *node, region_spec_t otherwise) {
    if (setting_is(node, "auto"))
        return (region_spec_t){.node = node};
    if (!setting_map(l, node, region_keys))
        return otherwise;

    const ynode_t *count = ynode_get(node, "count");
    const ynode_t *size = ynode_get(node, "size");
    if (count && size)
        loader_fail(l, size->key_location, "give 'count' or 'size', not both");

    region_spec_t region = {.node = node};
    region.axis = setting_text(l, ynode_get(node, "axis"), NULL);
    if (!setting_is(count, "auto"))
        region.count = setting_integer(l, count, 1, MAX_TASKS_PER_MODEL, 0);
    region.size = setting_integer(l, size, 1, MAX_POINTS, 0);
    return region;
}

static bool has_axis(const scan_t *scan, const char *name) {
    return positions_axis(&scan->positions, name) >= 0;
}

static bool can_be_cut(const scan_t *scan) {
    if (scan->region.axis)
        return has_axis(scan, scan->region.axis);
    return scan->positions.axes > 0;
}

/* The project's own region passes over scans without its axis, as long as one scan has it. That is
 * known only at the last scan. */
static bool may_pass_over(const project_t *p, const scan_t *scan) {
    const region_spec_t *region = &scan->region;
    bool is_own_region = region->node == ynode_get(scan->node, "region");
    if (is_own_region)
        return false;
    if (scan != &p->scans[p->scan_count - 1])
        return true;

    for (const scan_t *earlier = p->scans; earlier < scan; earlier++) {
        if (earlier->region.node == region->node)
            return true;
        if (region->axis && has_axis(earlier, region->axis))
            return true;
    }
    return false;
}

static void check_axis(loader_t *l, scan_t *scan) {
    if (!scan->region.node || can_be_cut(scan))
        return;

    const ynode_t *axis = ynode_get(scan->region.node, "axis");
    if (may_pass_over(l->project, scan))
        scan->region = (region_spec_t){0};
    else if (axis && scan->positions.axes)
        points_require_axis(l, &scan->positions, axis->text, axis->location);
    else
        loader_fail(l, scan->region.node->location,
                    "a region is a slice of a scan's axis; add a scan with 'file' or 'axes'");
}

static bool is_uneven(const positions_t *positions, int axis) {
    size_t count;
    double *values = positions_distinct(positions, axis, &count);
    bool uneven = false;
    for (size_t i = 2; i < count && !uneven; i++)
        uneven = number_spacing_differs(values[i] - values[i - 1], values[1] - values[0]);
    free(values);
    return uneven;
}

/* An uneven axis has a step only within slices, so it must be the axis that is cut. */
static void check_step(loader_t *l, scan_t *scan, int axis) {
    const char *name = scan->positions.names[axis];
    const char *step = arena_own(l->arena, xprintf("region.%s.step", name));
    if (!usage_mentions(l->project, scan, step) || !is_uneven(&scan->positions, axis))
        return;

    if (!scan->region.axis)
        scan->region.axis = name;
    if (!streq(scan->region.axis, name))
        loader_fail(l, scan->node->location,
                    "'%s' is unevenly spaced, so %s has no one value; make it the region's axis, "
                    "or use positions_file",
                    name, step);
}

void load_region_axis(loader_t *l, scan_t *scan) {
    check_axis(l, scan);
    if (l->failed || !scan->usage.spacing)
        return;
    for (int axis = 0; axis < scan->positions.axes; axis++)
        check_step(l, scan, axis);
}
