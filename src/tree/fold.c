/* From the tasks' results up to the scans'. Scans are compared with their data in score.c. */
#include <math.h>
#include <stdlib.h>

#include "tree/tree.h"

static int check_alike(const node_t *node, err_t *err) {
    const result_t *first = &node->children[0].result;
    for (int i = 1; i < node->child_count; i++) {
        const result_t *other = &node->children[i].result;
        bool alike = !first->curve == !other->curve && first->value_count == other->value_count;
        for (int k = 0; alike && k < first->value_count; k++)
            alike = result_find(other, first->values[k].name);
        if (!alike)
            return errf(err, "%s and %s did not return the same names, so they cannot be folded",
                        id_text(node->children[0].id).text, id_text(node->children[i].id).text);
    }
    return 0;
}

/* Beside a curve, a named value belongs to the whole and each slice must agree on it. Without a
 * curve it is a slice's share, and the shares add up. */
static int join_regions(const tree_t *t, node_t *node, err_t *err) {
    const cut_t *cut = &t->cuts[node->id.at[LEVEL_SCAN]];
    const result_t *first = &node->children[0].result;
    result_t *out = &node->result;
    for (int k = 0; k < first->value_count; k++) {
        double value = first->values[k].value;
        for (int i = 1; i < node->child_count; i++) {
            double other = *result_find(&node->children[i].result, first->values[k].name);
            if (first->curve && other != value)
                return errf(err,
                            "the value '%s' differs between regions; beside a curve it must not "
                            "depend on the cut",
                            first->values[k].name);
            value += first->curve ? 0 : other;
        }
        result_add_value(out, first->values[k].name, value);
    }
    if (!first->curve)
        return 0;
    out->curve = xcalloc(out->points = cut->whole.count, sizeof(double));
    for (int i = 0; i < node->child_count; i++)
        for (size_t k = 0; k < cut->slices[i].count; k++)
            out->curve[cut->slices[i].points[k]] = node->children[i].result.curve[k];
    return 0;
}

static int combine(node_t *node, double divisor, err_t *err) {
    const result_t *first = &node->children[0].result;
    result_t *out = &node->result;
    bool finite = true;
    for (int k = 0; k < first->value_count; k++) {
        double sum = 0;
        for (int i = 0; i < node->child_count; i++)
            sum += node->children[i].weight *
                   *result_find(&node->children[i].result, first->values[k].name);
        result_add_value(out, first->values[k].name, sum / divisor);
        finite &= isfinite(sum / divisor) != 0;
    }
    if (first->curve)
        out->curve = xcalloc(out->points = first->points, sizeof(double));
    for (size_t k = 0; first->curve && k < out->points; k++) {
        for (int i = 0; i < node->child_count; i++)
            out->curve[k] += node->children[i].weight * node->children[i].result.curve[k];
        finite &= isfinite(out->curve[k] /= divisor) != 0;
    }
    return finite ? 0 : errf(err, "the results overflow when they are folded");
}

static int sum_emitters(const tree_t *t, node_t *node, err_t *err) {
    (void)t;
    return combine(node, 1, err);
}

static int average_symmetries(const tree_t *t, node_t *node, err_t *err) {
    double total = 0;
    (void)t;
    for (int i = 0; i < node->child_count; i++)
        total += node->children[i].weight;
    return total > 0 ? combine(node, total, err)
                     : errf(err, "the weights of the symmetries add up to zero");
}

static int (*const folds[LEVELS])(const tree_t *, node_t *,
                                  err_t *) = {[LEVEL_SCAN] = average_symmetries,
                                              [LEVEL_SYMMETRY] = sum_emitters,
                                              [LEVEL_EMITTER] = join_regions};

static int fold(const tree_t *t, node_t *node, err_t *err) {
    if (node->child_count == 1 && node->children[0].weight == 1) {
        node->result = node->children[0].result;
        node->children[0].result = (result_t){0};
        return 0;
    }
    int rc = check_alike(node, err) < 0 ? -1 : folds[node->level](t, node, err);
    for (int i = 0; i < node->child_count; i++) {
        node->result.noise = fmax(node->result.noise, node->children[i].result.noise);
        result_clear(&node->children[i].result);
    }
    return rc;
}

int tree_deliver(tree_t *t, node_t *leaf, result_t *result, void (*folded)(void *, node_t *),
                 void *context, err_t *err) {
    const slice_t *slice = &t->cuts[leaf->id.at[LEVEL_SCAN]].slices[leaf->id.at[LEVEL_REGION]];
    leaf->result = *result;
    *result = (result_t){0};
    if (leaf->result.curve && leaf->result.points != slice->count)
        return errf(err, "task %s has %zu values for %zu positions", id_text(leaf->id).text,
                    leaf->result.points, slice->count);
    for (node_t *node = leaf; node && --node->waiting == 0; node = node->parent) {
        if (folds[node->level] && fold(t, node, err) < 0)
            return -1;
        if (folded && node->parent)
            folded(context, node);
    }
    return 0;
}
