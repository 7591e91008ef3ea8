#include "tree/reach.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

#include "fit/resample.h"
#include "fit/shape.h"
#include "load/costs.h"
#include "tree/scope.h"

/* So many parameters of a shift are tried at their bounds in every combination. The rest follow. */
enum { MAX_COMBINED = 6 };

/* So many full widths away, a Gaussian is below the smallest double. */
static const double GAUSSIAN_REACH = 17;

typedef struct {
    project_t *project;
    scan_t *scan;
    bool *named; /* per parameter: a shift, or a width that is looked at, depends on it */
    interval_t *crop;
    err_t *err;
} check_t;

/* A parameter's lowest or highest value; its start where it has no bound. */
static value_t extreme(const parameter_t *p, bool high) {
    value_t best = p->start;
    double bound = high ? p->max : p->min;
    bool is_range = p->kind == PARAMETER_RANGE || p->kind == PARAMETER_FITTED;
    if (is_range && isfinite(bound))
        best.number = bound;
    for (size_t i = 0; i < p->value_count; i++) {
        value_t value = p->values[i];
        if (!value.text && (high ? value.number > best.number : value.number < best.number))
            best = value;
    }
    return best;
}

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

/* Returns true. */
static bool widen_crop(const check_t *c, const value_t *values) {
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
        double reach = sampling.widths[0] ? GAUSSIAN_REACH * sampling.widths[0][i].gaussian : 0;
        c->crop->low = fmin(c->crop->low, sampling.at.values[0][i] - reach);
        c->crop->high = fmax(c->crop->high, sampling.at.values[0][i] + reach);
    }
    tree_clear(&tree);
    arena_clear(&arena);
    return true;
}

static bool is_covered(const check_t *c, const value_t *values) {
    const scan_t *scan = c->scan;
    arena_t arena = {0};
    positions_t wanted = scan->positions;
    tree_t tree;
    err_t ignored;
    tree_init(&tree, c->project, NULL, 0, values, &ignored);
    bool covered = true;
    if (tree_reset(&tree, values, &ignored) == TREE_READY && displace(c, &tree, &wanted, &arena)) {
        note_needs(c->scan, &wanted);
        double *zeros = arena_calloc(&arena, scan->asked.count + wanted.count, sizeof *zeros);
        sampling_t sampling = {.at = wanted};
        covered = scan->shaping.own_grid || resample(&scan->shaping, &scan->asked, zeros, &sampling,
                                                     zeros + scan->asked.count, c->err) == 0;
    }
    tree_clear(&tree);
    arena_clear(&arena);
    return covered;
}

static bool holds_at_corners(const check_t *c, bool (*holds)(const check_t *, const value_t *)) {
    const model_spec_t *model = &c->project->model;
    value_t *values = xcalloc((size_t)model->parameter_count, sizeof *values);
    bool covered = true;
    int named = 0;
    for (unsigned corner = 0; corner < 1U << (named < MAX_COMBINED ? named : MAX_COMBINED);
         corner++) {
        named = 0;
        for (int i = 0; i < model->parameter_count; i++) {
            values[i] = model->parameters[i].start;
            if (c->named[i])
                values[i] =
                    extreme(&model->parameters[i], (corner >> (named++ % MAX_COMBINED)) & 1);
        }
        if (!holds(c, values))
            covered = false;
    }
    free(values);
    return covered;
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
    if (!holds_at_corners(c, is_covered))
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

static bool has_few_corners(const check_t *c) {
    int count = 0;
    for (int i = 0; i < c->project->model.parameter_count; i++) {
        const parameter_t *p = &c->project->model.parameters[i];
        bool is_range = p->kind == PARAMETER_RANGE || p->kind == PARAMETER_FITTED;
        bool is_bounded = is_range ? isfinite(p->min) && isfinite(p->max)
                                   : p->value_count > 0 || p->kind == PARAMETER_CONSTANT;
        if (c->named[i] && (!is_bounded || ++count > MAX_COMBINED))
            return false;
    }
    return true;
}

/* Whether it is a sum of products in which no name is repeated or divides. */
static bool is_multilinear(const expr_t *expr) {
    int names = 0;
    for (const char *p = expr_text(expr); *p;) {
        char *end;
        if (isalpha((unsigned char)*p) || *p == '_') {
            p += strcspn(p, " +-*/(^?<>=!&|");
            names++;
        } else if (isdigit((unsigned char)*p) || *p == '.') {
            strtod(p, &end);
            p = end > p ? end : p + 1;
        } else if (strchr(" +-*", *p) ||
                   (*p == '/' && isdigit((unsigned char)p[1 + strspn(p + 1, " ")]))) {
            p++;
        } else {
            return false;
        }
    }
    return names == expr_name_count(expr);
}

/* Whether a formula of the parameters may have its extremes between the corners. A derived value or
 * a variable of the scan may hold any formula. */
static bool may_turn(const check_t *c, const expr_t *expr) {
    int count = c->project->model.parameter_count;
    bool *named = xcalloc((size_t)count + 1, sizeof *named);
    costs_trace(c->project, c->scan, expr, named);
    bool has_parameters = memchr(named, true, (size_t)count) != NULL;
    free(named);
    return has_parameters &&
           (!is_multilinear(expr) || c->project->model.derived_count || c->scan->entry.templates);
}

/* A Lorentzian reaches everywhere. */
static void find_crop(check_t *c) {
    const axis_shaping_t *how = &c->scan->shaping.axes[0];
    costs_trace(c->project, c->scan, how->gaussian, c->named);
    if (c->scan->positions.axes > 1 || how->period > 0 || how->lorentzian ||
        may_turn(c, how->shift) || may_turn(c, how->gaussian) || !has_few_corners(c))
        *c->crop = (interval_t){-INFINITY, INFINITY};
    else
        holds_at_corners(c, widen_crop);
}

/* The scans of one calculator have one crop, so that a calculation serves them all. */
int reach_check(project_t *project, bool is_search, err_t *err) {
    int programs = project_program_count(project);
    interval_t *crops = xcalloc((size_t)programs, sizeof *crops);
    for (int i = 0; i < programs; i++)
        crops[i] = (interval_t){INFINITY, -INFINITY};

    int rc = 0;
    for (int i = 0; rc == 0 && i < project->scan_count; i++) {
        if (!project->scans[i].shaping.resamples)
            continue;
        check_t check = {.project = project, .scan = &project->scans[i], .err = err};
        check.named = xcalloc((size_t)project->model.parameter_count, sizeof *check.named);
        rc = check_scan(&check, is_search);
        check.crop = &crops[check.scan->calculator->index];
        if (rc == 0 && check.scan->shaping.own_grid)
            find_crop(&check);
        free(check.named);
    }

    for (scan_t *scan = project->scans; scan < project->scans + project->scan_count; scan++) {
        scan->crop = crops[scan->calculator->index];
        scan->is_cropped = isfinite(scan->crop.high - scan->crop.low);
    }
    free(crops);
    return rc;
}
