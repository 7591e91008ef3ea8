#include "study/brief.h"

#include <stdlib.h>

#include "calc/products.h"
#include "identity/task_files.h"
#include "identity/task_key.h"
#include "study/gate.h"
#include "study/sharing.h"
#include "util/dict.h"

static void put_steps(const work_t *work, buf_t *brief) {
    json_key(brief, "steps");
    for (int i = 0; i < work->tree->project->step_count; i++) {
        buf_putc(brief, i == 0 ? '[' : ',');
        const char *record = i == work->step ? work->stored : gate_products(work->node, i);
        char *name = record ? products_name(record) : NULL;
        json_string(brief, !name && i == work->step ? hash_text(work->key).text : name);
        free(name);
    }
    buf_putc(brief, ']');
}

/* `seen` has the wishes that the list has already. */
static void add_wish(const tree_t *tree, const node_t *node, dict_t *seen, buf_t *list) {
    reading_t reading;
    buf_t lines = {0};
    if (sharing_wish(tree, node, &reading)) {
        reading_describe_lines(&reading, &lines);
        if (!dict_find(seen, lines.data)) {
            dict_enter(seen, lines.data, 1);
            buf_puts(list, list->len ? ",{" : "{");
            json_put_long(list, "scan", node->id.at[LEVEL_SCAN]);
            json_put_string(list, "file", reading.file);
            json_put_string(list, "after", reading.spec.form.after);
            json_put_string(list, "until", reading.spec.form.until);
            buf_putc(list, '}');
        }
    }
    buf_free(&lines);
    reading_clear(&reading);
}

static void put_wishes(const work_t *leader, buf_t *brief) {
    dict_t seen = {0};
    buf_t list = {0};
    add_wish(leader->tree, leader->node, &seen, &list);
    const work_t *follower;
    STAILQ_FOREACH (follower, &leader->followers, link)
        add_wish(follower->tree, follower->node, &seen, &list);

    /* Another scan may come to this calculation later, in another model or another run. */
    const tree_t *tree = leader->tree;
    for (int i = 0; i < tree->root.child_count; i++)
        if (tree->project->scans[i].calculator == work_calculator(leader))
            add_wish(tree, &tree->root.children[i], &seen, &list);

    json_key(brief, "wishes");
    buf_printf(brief, "[%s]", buf_text(&list));
    buf_free(&list);
    dict_clear(&seen);
}

static void put_node(const tree_t *tree, const node_t *node, buf_t *brief) {
    if (node->level == LEVEL_MODEL)
        return;
    const scan_t *scan = tree_scan(tree, node);
    bool is_shown_all = scan->calculator->uses.all && tree->project->step_count == 0;
    if (!is_shown_all && tree_is_replica(node))
        json_put_raw(brief, "replica", "true");
    if (scan->shaping.own_grid)
        json_put_raw(brief, "own_grid", "true");
    if (scan->is_cropped) {
        json_put_raw(brief, "crop", "{");
        json_put_number(brief, "low", scan->crop.low);
        json_put_number(brief, "high", scan->crop.high);
        buf_putc(brief, '}');
    }
}

static void add_file(void *list, const char *path, const char *copy) {
    buf_puts(list, ((buf_t *)list)->len ? ",{" : "{");
    json_put_string(list, "path", path);
    if (copy)
        json_put_string(list, "copy", copy);
    buf_putc(list, '}');
}

static void put_files(const tree_t *tree, const node_t *node, const program_t *program,
                      buf_t *brief) {
    buf_t list = {0};
    task_files_each(tree, node, program, add_file, &list);
    if (list.len) {
        json_key(brief, "files");
        buf_printf(brief, "[%s]", list.data);
    }
    buf_free(&list);
}

/* The name covers the key, the products that the work gets, and what --fresh has set aside. */
static void put_checkpoint(const work_t *work, buf_t *brief) {
    buf_t text = {0};
    buf_printf(&text, "%s %ld", hash_text(work->key).text,
               work->model->all->totals->study.reuse_from);
    for (int i = 0; i < work->tree->project->step_count; i++) {
        const program_t *step = &work->tree->project->steps[i];
        const char *record = program_follows(work_program(work), work->node->level, step)
                                 ? gate_products(work->node, i)
                                 : NULL;
        char *name = record ? products_name(record) : NULL;
        buf_printf(&text, " %s", name ? name : "");
        free(name);
    }
    json_put_string(brief, "checkpoint", hash_text(hash_bytes(text.data, text.len)).text);
    buf_free(&text);
}

/* Frees the brief. */
static void attach(buf_t *brief, buf_t *json) {
    if (brief->len) {
        buf_cut(json, json->len - strlen("}"));
        buf_printf(json, ",\"brief\":{%s}}", brief->data);
    }
    buf_free(brief);
}

void brief_work_json(const work_t *work, buf_t *out) {
    tree_task_json(work->tree, work->node, work->job.attempt, out);
    buf_t brief = {0};
    put_node(work->tree, work->node, &brief);
    if (work->kind != WORK_LIST)
        put_files(work->tree, work->node, work_program(work), &brief);
    if (work->model->all->totals->dirs.shelf)
        put_steps(work, &brief);
    if (work_keeps_printout(work))
        put_wishes(work, &brief);
    if (work->job.can_continue)
        put_checkpoint(work, &brief);
    attach(&brief, out);
}

void brief_trial_json(const tree_t *tree, const node_t *node, const program_t *program,
                      buf_t *out) {
    tree_task_json(tree, node, 1, out);
    buf_t brief = {0};
    put_node(tree, node, &brief);
    if (program)
        put_files(tree, node, program, &brief);
    attach(&brief, out);
}
