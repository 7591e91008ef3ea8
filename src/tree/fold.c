/* From the tasks' results up to the scans': regions are joined, emitters are summed, and symmetries
 * are averaged. score.c goes on from there. */
#include <math.h>
#include <stdlib.h>

#include "tree/crop.h"
#include "tree/tree.h"

static bool have_same_names(const result_t *a, const result_t *b) {
    bool a_has_curve = a->curve != NULL;
    bool b_has_curve = b->curve != NULL;
    if (a_has_curve != b_has_curve || a->value_count != b->value_count)
        return false;

    for (int k = 0; k < a->value_count; k++)
        if (!result_find(b, a->values[k].name))
            return false;
    return true;
}

/* Once this has passed, the first child's result shows what all of them have. */
static int check_alike(const node_t *node, err_t *err) {
    const node_t *first = &node->children[0];
    for (int i = 1; i < node->child_count; i++) {
        const node_t *other = &node->children[i];
        if (!have_same_names(&first->result, &other->result))
            return errf(
                err, "%s and %s did not return the same names, so their results cannot be combined",
                id_text(first->id).text, id_text(other->id).text);
    }
    return 0;
}

/* Beside a curve, a named value belongs to the whole and each slice must agree on it. Without a
 * curve it is a slice's share, and the shares add up. */
static int join_value(node_t *node, const result_value_t *first, err_t *err) {
    bool beside_curve = node->children[0].result.curve != NULL;
    double value = first->value;
    for (int i = 1; i < node->child_count; i++) {
        double other = *result_find(&node->children[i].result, first->name);
        if (beside_curve && other != value)
            return errf(err,
                        "the value '%s' differs between regions; a value that comes with a curve "
                        "must be the same for every slice of it",
                        first->name);
        if (!beside_curve)
            value += other;
    }
    result_add_value(&node->result, first->name, value);
    return 0;
}

/* Gives the node a corrected curve to fill in, if any of its children has one. */
static void prepare_corrected(node_t *node) {
    for (int i = 0; i < node->child_count && !node->result.corrected; i++)
        if (node->children[i].result.corrected)
            node->result.corrected = xcalloc(node->result.points, sizeof(double));
}

static void join_curves(const tree_t *t, node_t *node) {
    result_t *out = &node->result;
    out->points = tree_slice(t, node)->count;
    out->curve = xcalloc(out->points, sizeof *out->curve);
    prepare_corrected(node);
    for (int i = 0; i < node->child_count; i++) {
        const node_t *region = &node->children[i];
        const slice_t *slice = tree_slice(t, region);
        for (size_t k = 0; k < slice->count; k++)
            out->curve[slice->points[k]] = region->result.curve[k];
        for (size_t k = 0; out->corrected && k < slice->count; k++)
            out->corrected[slice->points[k]] = result_corrected(&region->result)[k];
    }
}

static int join_regions(const tree_t *t, node_t *node, err_t *err) {
    const result_t *first = &node->children[0].result;
    for (int k = 0; k < first->value_count; k++)
        if (join_value(node, &first->values[k], err) < 0)
            return -1;
    if (first->curve)
        join_curves(t, node);
    return 0;
}

static void sum_values(node_t *node, double divisor) {
    const result_t *first = &node->children[0].result;
    for (int k = 0; k < first->value_count; k++) {
        const char *name = first->values[k].name;
        double sum = 0;
        for (int i = 0; i < node->child_count; i++)
            sum += node->children[i].weight * *result_find(&node->children[i].result, name);
        result_add_value(&node->result, name, sum / divisor);
    }
}

size_t tree_curve_rows(const scan_t *scan, const result_t *result) {
    if (!scan->shaping.own_grid)
        return result->points;
    return result->points / (1 + (size_t)scan->positions.axes);
}

static bool have_same_grid(const result_t *a, const result_t *b, size_t rows) {
    return a->points == b->points &&
           memcmp(a->curve + rows, b->curve + rows, (a->points - rows) * sizeof(double)) == 0;
}

static int sum_curves(const tree_t *t, node_t *node, double divisor, err_t *err) {
    const node_t *first = &node->children[0];
    size_t rows = tree_curve_rows(tree_scan(t, node), &first->result);
    for (int i = 1; i < node->child_count; i++) {
        const node_t *other = &node->children[i];
        if (!have_same_grid(&first->result, &other->result, rows))
            return errf(err,
                        "%s and %s printed different positions, so they cannot be added; give the "
                        "scan 'axes' that both cover",
                        id_text(first->id).text, id_text(other->id).text);
    }

    result_t *out = &node->result;
    out->points = first->result.points;
    out->curve = xmemdup(first->result.curve, out->points * sizeof *out->curve);
    for (size_t k = 0; k < rows; k++) {
        double sum = 0;
        for (int i = 0; i < node->child_count; i++)
            sum += node->children[i].weight * node->children[i].result.curve[k];
        out->curve[k] = sum / divisor;
    }
    prepare_corrected(node);
    for (size_t k = 0; out->corrected && k < rows; k++) {
        double sum = 0;
        for (int i = 0; i < node->child_count; i++)
            sum += node->children[i].weight * result_corrected(&node->children[i].result)[k];
        out->corrected[k] = sum / divisor;
    }
    return 0;
}

static bool is_finite(const result_t *result) {
    for (int k = 0; k < result->value_count; k++)
        if (!isfinite(result->values[k].value))
            return false;
    for (size_t k = 0; k < result->points; k++)
        if (!isfinite(result->curve[k]))
            return false;
    return true;
}

/* Gives a node the weighted sum of its children's results, over `divisor`. */
static int sum_children(const tree_t *t, node_t *node, double divisor, err_t *err) {
    sum_values(node, divisor);
    if (node->children[0].result.curve && sum_curves(t, node, divisor, err) < 0)
        return -1;
    if (!is_finite(&node->result))
        return errf(err, "the results overflow when they are combined");
    return 0;
}

static int average_children(const tree_t *t, node_t *node, err_t *err) {
    double total = 0;
    for (int i = 0; i < node->child_count; i++)
        total += node->children[i].weight;
    if (total > 0)
        return sum_children(t, node, total, err);
    return errf(err, "the weights of the symmetries add up to zero");
}

static int combine_children(const tree_t *t, node_t *node, err_t *err) {
    if (check_alike(node, err) < 0)
        return -1;
    if (node->level == LEVEL_EMITTER)
        return join_regions(t, node, err);
    if (node->level == LEVEL_SYMMETRY)
        return sum_children(t, node, 1, err);
    return average_children(t, node, err);
}

static void move_result(result_t *to, result_t *from) {
    *to = *from;
    *from = (result_t){0};
}

int tree_fold(const tree_t *t, node_t *node, err_t *err) {
    bool keeps_children = t->project->keeps_leaves && node->level != LEVEL_EMITTER;
    if (!keeps_children && node->child_count == 1 && node->children[0].weight == 1) {
        move_result(&node->result, &node->children[0].result);
        return 0;
    }

    int rc = combine_children(t, node, err);
    for (int i = 0; i < node->child_count; i++) {
        node->result.noise = fmax(node->result.noise, node->children[i].result.noise);
        result_join_texts(&node->result, &node->children[i].result);
        if (!keeps_children)
            result_clear(&node->children[i].result);
    }
    return rc;
}

/* A worker takes a lone number for the intensity if its region has one point. That holds only if
 * the whole scan has no more, or the cut would change the number's meaning. */
static void settle_lone_number(const tree_t *t, node_t *leaf) {
    const scan_t *scan = tree_scan(t, leaf);
    result_t *result = &leaf->result;
    if (scan->output->kind != OUTPUT_NUMBER || scan->asked.count == 1 || !result->curve)
        return;
    result_add_value(result, "value", result->curve[0]);
    free(result->curve);
    result->curve = NULL;
    result->points = 0;
    result->noise = 0;
}

int tree_deliver(tree_t *t, node_t *leaf, result_t *result, err_t *err) {
    move_result(&leaf->result, result);
    settle_lone_number(t, leaf);
    tree_crop(tree_scan(t, leaf), &leaf->result);
    size_t positions = tree_slice(t, leaf)->count;
    bool own_grid = tree_scan(t, leaf)->shaping.own_grid;
    if (leaf->result.curve && !own_grid && leaf->result.points != positions)
        return errf(err, "task %s has %zu values for %zu positions", id_text(leaf->id).text,
                    leaf->result.points, positions);

    for (node_t *node = leaf; node; node = node->parent) {
        node->waiting--;
        /* The root is not folded: its scans keep their results, to be scored. */
        if (node->waiting != 0 || node->level == LEVEL_MODEL)
            break;
        if (node != leaf && tree_fold(t, node, err) < 0)
            return -1;
    }
    return 0;
}

static int refold(tree_t *t, node_t *node, err_t *err) {
    for (int i = 0; i < node->child_count; i++) {
        node_t *child = &node->children[i];
        if (tree_weigh(t, child, &t->arena, err) < 0)
            return -1;
        if (child->level < LEVEL_EMITTER && refold(t, child, err) < 0)
            return -1;
    }
    if (node->level == LEVEL_MODEL)
        return 0;
    result_clear(&node->result);
    return tree_fold(t, node, err);
}

int tree_refold(tree_t *t, err_t *err) {
    return refold(t, &t->root, err);
}
