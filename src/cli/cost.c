#include "cli/cost.h"

#include <stdlib.h>

#include "cli/cli.h"
#include "cli/preview.h"
#include "identity/task_key.h"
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
    for (int i = 0; i < model->parameter_count; i++) {
        const parameter_t *p = &model->parameters[i];
        bool varies = p->min < p->max || p->value_count > 1;
        if (varies && (p->cost == COST_CHEAP || p->cost == COST_READ))
            buf_printf(names, "%s%s", names->len ? ", " : "", p->name);
    }
}

/* `version` is NULL for the project's own. Returns whether the project loads. */
static bool find_price(const options_t *options, const char *version, price_t *price) {
    options_t changed = *options;
    changed.sets = (strings_t){0};
    for (int i = 0; i < options->sets.count; i++)
        strings_push(&changed.sets, xstrdup(options->sets.items[i]));
    if (version)
        strings_push(&changed.sets, xstrdup(version));

    preview_t preview;
    err_t ignored;
    bool loads = preview_load(&preview, &changed, PREVIEW_ANY_MODEL, &ignored) >= 0;
    if (loads) {
        dict_t keys = {0};
        count_runs(&preview.tree, &preview.tree.root, &keys, price);
        dict_clear(&keys);
        list_cheap(&preview.project->model, &price->cheap);
        if (price->at_least && price->runs == 0)
            price->runs = 1;
    }
    preview_close(&preview);
    strings_free(&changed.sets);
    return loads;
}

static void print_savings(const price_t *now, const price_t *then) {
    bool fewer_runs = then->runs < now->runs;
    bool more_cheap = then->cheap.len > now->cheap.len;
    if (fewer_runs)
        say(stdout, "with version: 2, a model would take %ld run%s\n", then->runs,
            then->runs == 1 ? "" : "s");
    if (more_cheap)
        say(stdout, "with version: 2, these would cost no run: %s\n", then->cheap.data);
}

void cost_print(const options_t *options, int version) {
    price_t now = {0};
    price_t then = {0};
    if (find_price(options, NULL, &now)) {
        say(stdout, "calculator runs per model: %s%ld\n", now.at_least ? "at least " : "",
            now.runs);
        if (now.cheap.len)
            say(stdout, "parameters that cost no run: %s\n", now.cheap.data);
        if (version == 1 && find_price(options, "version=2", &then))
            print_savings(&now, &then);
    }
    buf_free(&now.cheap);
    buf_free(&then.cheap);
}
