#include "load/uses.h"

#include <stdlib.h>

#include "load/setting.h"
#include "load/usage.h"
#include "util/text.h"

typedef struct {
    strings_t names;
    bool names_task_file;
} collector_t;

static void collect(void *context, const template_t *template) {
    collector_t *c = context;
    if (strstr(template_source(template), "TASKFARM_TASK"))
        c->names_task_file = true;
    for (int i = 0; i < template_expr_count(template); i++) {
        const expr_t *expr = template_expr(template, i);
        for (int k = 0; k < expr_name_count(expr); k++)
            strings_add_once(&c->names, expr_name(expr, k).name);
    }
}

static bool is_handed_task(const program_t *program, const collector_t *c) {
    bool on_stdin = program->stdin_name && streq(program->stdin_name, "task");
    return on_stdin || program->persistent || c->names_task_file ||
           strings_has(&c->names, "task_file");
}

static void keep_names(loader_t *l, strings_t *names, uses_t *uses) {
    strings_sort(names);
    uses->names = arena_calloc(l->arena, (size_t)names->count, sizeof *uses->names);
    for (int i = 0; i < names->count; i++)
        uses->names[uses->name_count++] = arena_own(l->arena, xstrdup(names->items[i]));
}

/* names.c checks the names in a list, once it knows those of the model's table. */
void load_uses(loader_t *l, program_t *program) {
    const ynode_t *node = ynode_get(program->node, "uses");
    uses_t *uses = &program->uses;
    collector_t c = {0};
    program_each_seen_template(program, collect, &c);

    uses->reads_json = is_handed_task(program, &c);
    if (!node) {
        /* Only a stored project can be of version 1. */
        uses->all = !program->per_study && (uses->reads_json || l->project->version == 1);
        uses->is_assumed = !program->per_study && !uses->all && !l->project->version;
    } else if (setting_is(node, "all")) {
        uses->all = true;
        if (program->per_study)
            loader_fail(l, node->location,
                        "a step per study runs once for all models, so it cannot use their "
                        "parameters; remove 'uses', or list constant parameters");
    } else if (!setting_is(node, "templates")) {
        LOAD_EACH (item, node) {
            strings_add_once(&c.names, setting_text(l, item, ""));
            uses->reads_json = true;
        }
    }
    keep_names(l, &c.names, uses);
    uses->names_hosts =
        strings_has(&c.names, "task.hosts") || strings_has(&c.names, "task.hostfile");

    usage_add_seen(program, &uses->usage);
    if (!uses->all) {
        uses->usage.positions =
            strings_has(&c.names, "positions") || strings_has(&c.names, "positions_file");
        uses->usage.seed = uses->usage.seed || strings_has(&c.names, "seed");
    }
    strings_free(&c.names);
}
