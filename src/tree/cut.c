#include "tree/cut.h"

#include <math.h>
#include <stdlib.h>

#include "data/json.h"

static int cut_axis(const scan_t *scan) {
    if (scan->region.axis)
        return positions_axis(&scan->positions, scan->region.axis);
    int best = 0;
    size_t most = 0, count;
    for (int axis = 0; axis < scan->positions.axes; axis++) {
        free(positions_distinct(&scan->positions, axis, &count));
        if (count > most) {
            most = count;
            best = axis;
        }
    }
    return best;
}

static void describe(slice_t *slice, const positions_t *at, int axis, double spacing) {
    buf_t json = {0};
    buf_puts(&json, "\"positions\":{");
    for (int a = 0; a < at->axes; a++) {
        json_key(&json, at->names[a]);
        for (size_t i = 0; i < slice->count; i++) {
            buf_putc(&json, i ? ',' : '[');
            json_number(&json, at->values[a][slice->points[i]]);
        }
        buf_putc(&json, ']');
    }
    buf_putc(&json, '}');
    if (spacing > 0) {
        buf_puts(&json, ",\"spacing\":{");
        json_put_number(&json, at->names[axis], number_round(spacing, 12));
        buf_putc(&json, '}');
    }
    slice->hash = hash_bytes(json.data, json.len);
    slice->json = buf_take(&json);
}

/* Gives each distinct value its slice, and the spacing of the even run that it is in. */
static int assign(const scan_t *scan, const double *v, size_t n, size_t parts, int *slice,
                  double *spacing) {
    int count = 0;
    for (size_t i = 0, run = 0; i < n; i++) {
        bool uneven = scan->usage.spacing && i > run + 1 &&
                      number_spacing_differs(v[i] - v[i - 1], v[run + 1] - v[run]);
        if (uneven)
            run = i;
        count += i == 0 || uneven || i * parts / n != (i - 1) * parts / n;
        slice[i] = count - 1;
        spacing[i] = run + 1 < n ? v[run + 1] - v[run] : run ? v[run] - v[run - 1] : 0;
    }
    return count;
}

static size_t parts_of(const scan_t *scan, size_t values, long wanted) {
    const region_spec_t *region = &scan->region;
    output_kind_t kind = scan->calculator->output.kind;
    size_t parts = !region->node   ? 1
                   : region->size  ? (values + (size_t)region->size - 1) / (size_t)region->size
                   : region->count ? (size_t)region->count
                   : kind == OUTPUT_NUMBER || kind == OUTPUT_VALUES ? 1
                                                                    : (size_t)wanted;
    return parts < values ? parts : values;
}

static void fill_slices(cut_t *cut, const scan_t *scan, long wanted) {
    const positions_t *at = &scan->positions;
    int axis = cut_axis(scan);
    size_t n;
    double *v = positions_distinct(at, axis, &n), *spacing = xcalloc(n, sizeof *spacing);
    int *owner = xcalloc(n, sizeof *owner);
    cut->count = assign(scan, v, n, parts_of(scan, n, wanted), owner, spacing);
    cut->slices = xcalloc((size_t)cut->count, sizeof *cut->slices);
    for (size_t i = 0; i < at->count; i++) {
        slice_t *slice = &cut->slices[owner[numbers_search(v, n, at->values[axis][i])]];
        slice->points = xgrow(slice->points, slice->count, sizeof(size_t));
        slice->points[slice->count++] = i;
    }
    for (size_t k = 0; k < n; k++) {
        bool alone = k + 1 == n || owner[k + 1] != owner[k];
        /* A slice with one value has no step of its own to show. */
        if (k == 0 || owner[k - 1] != owner[k])
            describe(&cut->slices[owner[k]], at, axis,
                     alone && scan->usage.spacing ? spacing[k] : 0);
    }
    free(v);
    free(spacing);
    free(owner);
}

void cut_make(cut_t *cut, const scan_t *scan, long wanted) {
    *cut = (cut_t){.whole = {.count = scan->positions.count,
                             .points = xcalloc(scan->positions.count, sizeof(size_t))}};
    for (size_t i = 0; i < cut->whole.count; i++)
        cut->whole.points[i] = i;
    if (scan->positions.axes)
        fill_slices(cut, scan, wanted);
    else {
        cut->count = 1;
        cut->slices = xcalloc(1, sizeof *cut->slices);
        describe(cut->slices, &scan->positions, 0, 0);
    }
    describe(&cut->whole, &scan->positions, 0, 0);
}

void cut_clear(cut_t *cut) {
    for (int i = 0; i < cut->count; i++) {
        free(cut->slices[i].points);
        free(cut->slices[i].json);
    }
    free(cut->slices);
    free(cut->whole.points);
    free(cut->whole.json);
    *cut = (cut_t){0};
}

static long at_least_one(const entries_t *entries) {
    return entries->count ? entries->count : 1;
}

long cut_branches(const scan_t *scan) {
    const entries_t *symmetry = scan->symmetry;
    long count = 0;
    if (!symmetry->items)
        return at_least_one(symmetry) * at_least_one(scan->emitter);
    for (int i = 0; i < symmetry->count; i++)
        count +=
            at_least_one(symmetry->items[i].emitter ? symmetry->items[i].emitter : scan->emitter);
    return count;
}

long cut_auto(const project_t *project, long slots, long width) {
    double branches = 0;
    for (int i = 0; i < project->scan_count; i++)
        branches += (double)cut_branches(&project->scans[i]);
    return (long)fmax(1, ceil((double)slots / (branches * (double)width)));
}
