#include "cli/cost.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "identity/task_key.h"
#include "project/array.h"
#include "util/dict.h"

typedef struct {
    long runs;
    bool at_least; /* some entries are still to be made by a step */
    buf_t cheap;   /* the names of the varied parameters that cost no run */
} price_t;

static void count_runs(tree_t *tree, node_t *node, dict_t *keys, price_t *price) {
    err_t ignored;
    if (node->level == LEVEL_REGION) {
        bool *seen = dict_enter(keys, hash_text(task_key(tree, node)).text, sizeof *seen);
        price->runs += !*seen;
        *seen = true;
    } else if (tree_list_file(tree, node) || tree_expand(tree, node, NULL, &ignored) < 0) {
        price->at_least = true;
    } else {
        for (int i = 0; i < node->child_count; i++)
            count_runs(tree, &node->children[i], keys, price);
    }
}

static void list_cheap(const model_spec_t *model, buf_t *names) {
    const array_t *listed = NULL;
    for (int i = 0; i < model->parameter_count; i++) {
        const parameter_t *p = &model->parameters[i];
        bool varies = p->min < p->max || p->value_count > 1;
        if (!varies || (p->cost != COST_CHEAP && p->cost != COST_READ))
            continue;
        if (!p->array || p->array != listed)
            buf_printf(names, "%s%s", names->len ? ", " : "", p->array ? p->array->name : p->name);
        listed = p->array;
    }
}

/* It expands a tree of its own, since the preview's is still to be walked. */
void cost_print(const preview_t *shown) {
    preview_t preview = {.project = shown->project, .cuts = shown->cuts};
    err_t ignored;
    if (preview_take_model(&preview, PREVIEW_ANY_MODEL, &ignored) >= 0) {
        price_t price = {0};
        dict_t keys = {0};
        count_runs(&preview.tree, &preview.tree.root, &keys, &price);
        list_cheap(&preview.project->model, &price.cheap);
        if (price.at_least && price.runs == 0)
            price.runs = 1;
        say(stdout, "calculator runs per model: %s%ld\n", price.at_least ? "at least " : "",
            price.runs);
        if (price.cheap.len)
            say(stdout, "parameters that cost no run: %s\n", price.cheap.data);
        dict_clear(&keys);
        buf_free(&price.cheap);
    }
    tree_clear(&preview.tree);
}
