#include "tree/reach.h"

#include <math.h>
#include <stdlib.h>

#include "fit/resample.h"
#include "fit/shape.h"
#include "load/costs.h"
#include "tree/corners.h"
#include "tree/crop.h"
#include "tree/scope.h"

typedef struct {
    project_t *project;
    scan_t *scan;
    bool *named;     /* per parameter: a shift depends on it */
    bool is_covered; /* at all corners so far */
    err_t *err;
} check_t;

static void note_needs(scan_t *scan, const positions_t *wanted) {
    for (int axis = 0; axis < wanted->axes; axis++) {
        axis_shaping_t *how = &scan->shaping.axes[axis];
        for (size_t i = 0; i < wanted->count; i++) {
            how->needs_from = fmin(how->needs_from, wanted->values[axis][i]);
            how->needs_to = fmax(how->needs_to, wanted->values[axis][i]);
        }
    }
}

/* Values for which the shift cannot be evaluated are left for the run to report. */
static bool displace(const check_t *c, const tree_t *tree, positions_t *wanted, arena_t *arena) {
    node_t node;
    err_t ignored;
    if (tree_lone_scan(tree, (int)(c->scan - c->project->scans), &node, arena, &ignored) < 0)
        return false;
    scope_t names = {.tree = tree, .node = &node};
    shape_scope_t scope = {.scan = c->scan, .lookup = scope_lookup, .context = &names};
    for (int axis = 0; axis < wanted->axes; axis++) {
        wanted->values[axis] = arena_calloc(arena, wanted->count, sizeof(double));
        if (shape_displace(&scope, axis, wanted->values[axis], &ignored) < 0)
            return false;
    }
    return true;
}

static void check_corner(void *context, const value_t *values) {
    check_t *c = context;
    const scan_t *scan = c->scan;
    arena_t arena = {0};
    positions_t wanted = scan->positions;
    tree_t tree;
    err_t ignored;
    tree_init(&tree, c->project, NULL, 0, values, &ignored);
    if (tree_reset(&tree, values, &ignored) == TREE_READY && displace(c, &tree, &wanted, &arena)) {
        note_needs(c->scan, &wanted);
        double *zeros = arena_calloc(&arena, scan->asked.count + wanted.count, sizeof *zeros);
        sampling_t sampling = {.at = wanted};
        c->is_covered &=
            scan->shaping.own_grid || resample(&scan->shaping, &scan->asked, zeros, &sampling,
                                               zeros + scan->asked.count, c->err) == 0;
    }
    tree_clear(&tree);
    arena_clear(&arena);
}

static bool has_free_parameter(const check_t *c) {
    for (int i = 0; i < c->project->model.parameter_count; i++) {
        const parameter_t *p = &c->project->model.parameters[i];
        if (c->named[i] && p->min < p->max)
            return true;
    }
    return false;
}

static int refuse(const check_t *c) {
    const scan_t *scan = c->scan;
    buf_t axes = {0};
    for (int axis = 0; axis < scan->positions.axes; axis++) {
        const axis_shaping_t *how = &scan->shaping.axes[axis];
        if (how->needs_from < how->needs_to)
            buf_printf(&axes, "%s%s: {from: %g, to: %g, step: ...}", axes.len ? ", " : "",
                       scan->positions.names[axis], how->needs_from, how->needs_to);
    }
    const ynode_t *node = ynode_get(scan->node, "shift");
    if (!node)
        node = ynode_get(scan->node, "axes");
    const char *fix = ynode_get(scan->node, "file") ? "beside 'file', write at least"
                                                    : "shifting a scan without 'file' would need";
    location_error(node ? node->key_location : scan->node->location, c->err,
                   "scan '%s' leaves the calculated range: %s; %s axes: {%s}", scan->entry.name,
                   c->err->text, fix, buf_text(&axes));
    buf_free(&axes);
    return -1;
}

static int check_scan(check_t *c, bool is_search) {
    scan_t *scan = c->scan;
    bool has_period = false;
    for (int axis = 0; axis < scan->positions.axes; axis++) {
        axis_shaping_t *how = &scan->shaping.axes[axis];
        how->needs_from = INFINITY;
        how->needs_to = -INFINITY;
        costs_trace(c->project, scan, how->shift, c->named);
        has_period = has_period || how->period > 0;
    }
    corners_each(&c->project->model, c->named, check_corner, c);
    if (!c->is_covered)
        return refuse(c);

    /* Without bounds only the start has been tried, and any move from there would leave the range.
     */
    bool has_no_room =
        !scan->shaping.own_grid && scan->asked.values[0] == scan->positions.values[0];
    if (is_search && has_no_room && !has_period && has_free_parameter(c)) {
        err_set(c->err, "it is calculated only at its own positions");
        return refuse(c);
    }
    return 0;
}

int reach_check(project_t *project, bool is_search, err_t *err) {
    int rc = 0;
    for (int i = 0; rc == 0 && i < project->scan_count; i++) {
        if (!project->scans[i].shaping.resamples)
            continue;
        check_t check = {
            .project = project, .scan = &project->scans[i], .is_covered = true, .err = err};
        check.named = xcalloc((size_t)project->model.parameter_count, sizeof *check.named);
        rc = check_scan(&check, is_search);
        free(check.named);
    }
    if (rc == 0)
        tree_find_crops(project);
    return rc;
}
