#include "study/widths.h"

#include <stdlib.h>

#include "identity/task_key.h"
#include "search/search.h"

/* Wide rounds take more models for the same progress, so a budget must last for so many. */
enum { LEAST_ROUNDS = 20 };

/* A line for each width: the first model, and the width. */
static const char WIDTHS_ARTEFACT[] = "widths";

/* Counts the calculations below a node, until there are `most`. Equal tasks share one, and the
 * entries that a step has yet to list count as one. */
static void count_below(tree_t *tree, node_t *node, dict_t *keys, long *count, long most) {
    err_t ignored;
    if (node->level == LEVEL_REGION || tree_list_file(tree, node)) {
        bool *is_known = dict_enter(keys, hash_text(task_key(tree, node)).text, sizeof(bool));
        *count += !*is_known || (node->parent && !tree_scan(tree, node)->calculator->reuse);
        *is_known = true;
    } else if (tree_expand(tree, node, NULL, &ignored) == 0) {
        for (int i = 0; i < node->child_count && *count < most; i++)
            count_below(tree, &node->children[i], keys, count, most);
    }
}

long widths_of_slots(const project_t *project, const cut_t *cuts, long slots) {
    if (slots <= 1)
        return 1;
    value_t *start = xcalloc((size_t)project->model.parameter_count, sizeof *start);
    for (int i = 0; i < project->model.parameter_count; i++)
        start[i] = project->model.parameters[i].start;
    tree_t tree;
    err_t ignored;
    dict_t keys = {0};
    long calculations = 0;
    if (tree_init(&tree, project, cuts, 0, start, &ignored) != TREE_FAILED)
        count_below(&tree, &tree.root, &keys, &calculations, slots);
    dict_clear(&keys);
    tree_clear(&tree);
    free(start);
    long width = calculations > 1 ? slots / calculations : slots;
    long affordable = project->model.budget / LEAST_ROUNDS;
    if (project->model.budget && !search_is_sweep(project) && width > affordable)
        return affordable > 1 ? affordable : 1;
    return width;
}

int widths_read(const totals_t *totals, buf_t *widths, err_t *err) {
    buf_t text = {0};
    int rc = store_get_artefact(totals->store, totals->study.id, WIDTHS_ARTEFACT, &text, err);
    /* Release 0.2 has stored none. */
    if (text.len == 0)
        buf_printf(&text, "0 %ld\n", totals->project->model.reproducible ? 1 : totals->study.slots);
    for (char *line = text.data; *line >= '0' && *line <= '9'; line += *line == '\n') {
        width_t width = {.first_model = strtol(line, &line, 10)};
        width.models = strtol(line, &line, 10);
        if (width.models > 0)
            buf_add(widths, &width, sizeof width);
    }
    buf_free(&text);
    return rc;
}

void widths_follow(totals_t *totals, long slots, long begun, buf_t *widths) {
    const width_t *list = (const width_t *)widths->data;
    size_t count = widths->len / sizeof *list;
    while (count > 0 && list[count - 1].first_model >= begun)
        count--;
    cut_t *cuts = cut_scans(totals->project, totals->study.cut);
    width_t now = {begun, widths_of_slots(totals->project, cuts, slots)};
    cut_free_scans(totals->project, cuts);
    bool changes = count == 0 || list[count - 1].models != now.models;
    buf_cut(widths, count * sizeof *list);
    if (changes)
        buf_add(widths, &now, sizeof now);

    buf_t text = {0};
    list = (const width_t *)widths->data;
    for (size_t i = 0; i < widths->len / sizeof *list; i++)
        buf_printf(&text, "%ld %ld\n", list[i].first_model, list[i].models);
    store_put_artefact(totals->store, totals->study.id, WIDTHS_ARTEFACT, &text);
    buf_free(&text);
}
