#include "load/scan_data.h"

#include <stdlib.h>

#include "load/axes.h"
#include "load/comparison.h"
#include "load/measurement.h"
#include "load/points.h"
#include "load/region.h"
#include "load/setting.h"
#include "load/shaping.h"
#include "load/table_form.h"
#include "util/text.h"

/* The keys of a scan that mean nothing without a measurement, and nothing without points. */
static const char *const need_file[] = {
    "skip",  "after",        "delimiter",   "decimal",    "transform",  "columns",
    "scale", "point_weight", "rfactor",     "s",          "background", "fourier",
    "vi",    "loss",         "until",       "encoding",   "missing",    "comment",
    "where", "extra",        "independent", "covariance", NULL};
static const char *const need_points[] = {"window",     "modulation", "period", "shift", "broaden",
                                          "calculated", "time",       "labels", NULL};

static void refuse(loader_t *l, const ynode_t *scan, const char *const *keys, const char *needed) {
    for (const char *const *key = keys; *key; key++) {
        const ynode_t *node = ynode_get(scan, *key);
        if (node)
            loader_fail(l, node->key_location,
                        "'%s' needs %s in this scan; add that, or remove '%s'", *key, needed, *key);
    }
}

static double load_end(const points_t *p, const ynode_t *node, time_scale_t time) {
    loader_t *l = p->loader;
    double number;
    date_t date;
    if (ynode_number(node, &number) || !date_parse(node->text, &time, &date))
        return setting_number(l, node, 0);

    /* Beside dates that are all in UTC, one without an offset is in UTC too. */
    bool is_utc = !date.has_offset && !(time.measured & DATES_OFF_UTC);
    unsigned kind = date.has_offset ? DATES_WITH_OFFSETS : DATES_WITHOUT_OFFSETS;
    if (!is_utc && date_clocks_differ(kind, time.measured, &time) && !l->project->stored)
        loader_fail(
            l, node->location,
            "only one of this date and the measured ones has an offset; " DATE_CLOCK_ADVICE);
    return date_value(&date, &time);
}

static void apply_window(points_t *p, const ynode_t *range, time_scale_t time) {
    loader_t *l = p->loader;
    int axis = points_require_axis(l, p->positions, range->key, range->key_location);
    if (range->kind != Y_LIST || range->count != 2) {
        loader_fail(l, range->location, "a window is a list of two numbers, [low, high]");
        return;
    }
    double low = load_end(p, range->first, time);
    double high = load_end(p, range->first->next, time);

    const double *values = p->positions->values[axis];
    size_t *inside = xcalloc(p->positions->count, sizeof *inside);
    size_t count = 0;
    for (size_t i = 0; i < p->positions->count; i++) {
        if (values[i] >= low && values[i] <= high)
            inside[count++] = i;
    }
    points_select(p, inside, count);
    free(inside);

    if (count == 0)
        loader_fail(l, range->location,
                    "no point lies in this window; check its order and its units");
}

static void apply_windows(points_t *p, scan_t *scan) {
    const ynode_t *window = ynode_get(p->node, "window");
    if (!setting_map(p->loader, window, NULL))
        return;
    time_scale_t time = p->file ? scan->time : load_table_form(p->loader, p->node).time;
    positions_t *before = &scan->unwindowed;
    *before = *p->positions;
    before->extras = 0;
    for (int axis = 0; axis < before->axes; axis++)
        before->values[axis] = arena_own(
            p->loader->arena, xmemdup(before->values[axis], before->count * sizeof(double)));
    Y_EACH (range, window)
        apply_window(p, range, time);
}

/* A calculator that is told first, step and count goes upwards, whatever the order of the file. */
static void sort_if_on_a_line(points_t *p) {
    int axis;
    if (positions_varying(p->positions, &axis) != 1)
        return;
    size_t *order = positions_order(p->positions, -1, p->intensity);
    points_select(p, order, p->positions->count);
    free(order);
}

static void load_labels(loader_t *l, scan_t *scan) {
    const ynode_t *labels = ynode_get(scan->node, "labels");
    if (!setting_map(l, labels, NULL))
        return;
    Y_EACH (item, labels) {
        const char *text = setting_text(l, item, "");
        if (streq(item->key, "i"))
            scan->intensity_label = text;
        else
            scan->labels[points_require_axis(l, &scan->positions, item->key, item->key_location)] =
                text;
    }
}

static void load_points(loader_t *l, scan_t *scan, const ynode_t *file, const ynode_t *axes) {
    points_t points = {
        .loader = l, .node = scan->node, .entry = &scan->entry, .positions = &scan->positions};
    if (file)
        load_measurement(&points, file, scan);
    else
        load_axes(l, axes, &scan->positions);
    if (scan->positions.count > MAX_POINTS)
        loader_fail(l, scan->node->location, "the scan has more points than the limit of %d",
                    MAX_POINTS);

    load_labels(l, scan);
    apply_windows(&points, scan);
    if (l->failed)
        return;
    if (scan->usage.region)
        sort_if_on_a_line(&points);
    load_shaping(l, scan);
    load_comparison(&points, scan);
}

/* A result is all that is needed if nothing but the values of one output can ever be wanted. */
static bool keeps_printout(const project_t *p, const scan_t *scan) {
    if (scan->calculator->persistent)
        return false;
    const output_spec_t *output = scan->output;
    bool varies = output->after || output->until || output->headers || output->where_template ||
                  (output->file && template_expr_count(output->file));
    if (varies || scan->positions.axes)
        return true;
    for (int i = 0; i < p->scan_count; i++) {
        const scan_t *other = &p->scans[i];
        if (other->calculator == scan->calculator && ynode_get(other->node, "output"))
            return true;
    }
    return false;
}

void load_scan_data(loader_t *l, scan_t *scan) {
    const ynode_t *file = ynode_get(scan->node, "file");
    const ynode_t *axes = ynode_get(scan->node, "axes");
    if (!file)
        refuse(l, scan->node, need_file, "'file'");

    if (file || axes)
        load_points(l, scan, file, axes);
    else
        refuse(l, scan->node, need_points, "'file' or 'axes'");

    scan->keeps_printout = keeps_printout(l->project, scan);
    if (!l->failed)
        load_region_axis(l, scan);
}
