#include "load/region.h"

#include <stdlib.h>

#include "load/points.h"
#include "load/setting.h"
#include "load/usage.h"
#include "util/text.h"

/* So many may well be meant, as for a scan with a finer part around an edge. */
enum { FEW_STRETCHES = 3 };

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
    return positions_axis(&scan->asked, name) >= 0;
}

static bool can_be_cut(const scan_t *scan) {
    if (scan->region.axis)
        return has_axis(scan, scan->region.axis);
    return scan->asked.axes > 0;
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
    else if (axis && scan->asked.axes)
        points_require_axis(l, &scan->asked, axis->text, axis->location);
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

/* The stretches of even spacing, each of which is a task if the calculator is told a spacing. */
static size_t count_stretches(const positions_t *positions, int axis) {
    size_t count;
    double *values = positions_distinct(positions, axis, &count);
    size_t stretches = 1;
    for (size_t start = 0, i = 2; i < count; i++) {
        if (i > start + 1 &&
            number_spacing_differs(values[i] - values[i - 1], values[start + 1] - values[start])) {
            start = i;
            stretches++;
        }
    }
    free(values);
    return stretches;
}

static void warn_of_stretches(loader_t *l, const scan_t *scan) {
    int axis = scan->region.axis ? positions_axis(&scan->asked, scan->region.axis)
                                 : positions_longest_axis(&scan->asked);
    size_t stretches = count_stretches(&scan->asked, axis);
    if (stretches <= FEW_STRETCHES || !ynode_get(scan->node, "file"))
        return;
    const char *name = scan->asked.names[axis];
    loader_warn(l, scan->node->location,
                "'%s' is unevenly spaced, and a template names the region's count or step, so this "
                "scan is cut into %zu tasks; to calculate it in one, add beside 'file': axes: {%s: "
                "{from: ..., to: ..., step: ...}}",
                name, stretches, name);
}

/* An uneven axis has a step only within slices, so it must be the axis that is cut. */
static void check_step(loader_t *l, scan_t *scan, int axis) {
    const char *name = scan->asked.names[axis];
    const char *step = arena_own(l->arena, xprintf("region.%s.step", name));
    if (!usage_mentions(l->project, scan, step) || !is_uneven(&scan->asked, axis))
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
    for (int axis = 0; axis < scan->asked.axes; axis++)
        check_step(l, scan, axis);
    if (!l->failed && scan->asked.axes)
        warn_of_stretches(l, scan);
}
