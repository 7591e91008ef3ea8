/* The fold. */
#include "tree/tree.h"

#include <math.h>
#include <stdlib.h>

#include "load/load.h"
#include "tree/score.h"
#include "unit.h"

static void gather_leaves(tree_t *t, node_t *node, node_t **leaves, size_t *count) {
    err_t err;
    if (node->level == LEVEL_REGION)
        leaves[(*count)++] = node;
    else
        ck_assert_int_eq(tree_expand(t, node, NULL, &err), 0);
    for (int i = 0; i < node->child_count; i++)
        gather_leaves(t, &node->children[i], leaves, count);
}

static score_t fold_shuffled(const project_t *p, long regions, uint64_t seed) {
    node_t *leaves[400];
    size_t count = 0;
    score_t score = {0};
    cut_t cut;
    tree_t t;
    err_t err;
    cut_make(&cut, p->scans, regions);
    tree_init(&t, p, &cut, 0, NULL, &err);
    gather_leaves(&t, &t.root, leaves, &count);
    while (count) {
        size_t pick = hash_word(&count, sizeof count, seed) % count;
        node_t *leaf = leaves[pick];
        const slice_t *slice = &cut.slices[leaf->id.at[LEVEL_REGION]];
        result_t result = {.curve = xcalloc(slice->count, sizeof(double)), .points = slice->count};
        for (size_t i = 0; i < slice->count; i++)
            result.curve[i] = exp(9 * sin((double)(slice->points[i] * 31 +
                                                   (size_t)(leaf->id.at[2] * 7 + leaf->id.at[3]))));
        ck_assert(slice->count && tree_deliver(&t, leaf, &result, NULL, NULL, &err) == 0);
        leaves[pick] = leaves[--count];
    }
    ck_assert(t.root.waiting == 0 && score_model(&t, &score, &err) == 0);
    tree_clear(&t);
    cut_clear(&cut);
    return score;
}

TEST(neither_the_cut_nor_the_order_of_arrival_changes_a_fold) {
    static const char text[] =
        "{scan: {axes: {e: {from: 0, to: 2.2, step: 0.1}, p: [1, 2]}}, region: auto, calculator: "
        "{command: "
        "x},"
        " symmetry: [{weight: 0.1}, {weight: 0.7}, {weight: 1/3}], emitter: {count: 5}}";
    snapshot_t *snapshot = snapshot_create("p.yaml", NULL);
    err_t err;
    snapshot_note(snapshot, "file", "p.yaml", text, strlen(text));
    project_t *p = project_load(snapshot, PROJECT_DATA, &err);
    ck_assert_msg(p, "%s", err.text);
    score_t first = fold_shuffled(p, 1, 0);
    for (uint64_t seed = 1; seed < 90; seed++) {
        score_t other = fold_shuffled(p, 1 + (long)seed % 30, seed);
        ck_assert_mem_eq(first.curves.data, other.curves.data, 46 * sizeof(double));
        score_clear(&other);
    }
    score_clear(&first);
    project_destroy(p);
}
