/* Checks that every name in a formula or template will have a value, before anything runs. */
#include <math.h>
#include <stdlib.h>

#include "load/loader.h"
#include "util/text.h"

/* The names that are known at one place of the tree. */
typedef struct {
    loader_t *loader;
    strings_t names, texts; /* `texts` are the names whose value may be text */
    bool open[LEVELS];      /* the level's entries come from a file, so any name may exist */
    const char *where;      /* ends the sentence "... is not known" */
} scope_t;

static void declare(scope_t *s, char *name, bool text) {
    if (text)
        strings_push(&s->texts, xstrdup(name));
    strings_push(&s->names, name);
}

static void check_expr(scope_t *s, const expr_t *expr) {
    for (int i = 0; expr && i < expr_name_count(expr) && !s->loader->failed; i++) {
        expr_name_t use = expr_name(expr, i);
        bool open = (s->open[LEVEL_SYMMETRY] && starts_with(use.name, "symmetry.")) ||
                    (s->open[LEVEL_EMITTER] && starts_with(use.name, "emitter."));
        if (!open && !strings_has(&s->names, use.name))
            load_fail(s->loader, use.location, "'%s' is not known%s; %s", use.name, s->where,
                      text_hint(use.name, (const char *const *)s->names.items).text);
        else if (use.numeric && strings_has(&s->texts, use.name))
            load_fail(s->loader, use.location,
                      "'%s' can be text, which cannot be calculated with; check its values, or "
                      "compare it as "
                      "in %s == \"text\"",
                      use.name, use.name);
    }
}

static void check_template(void *scope, const template_t *template) {
    for (int i = 0; i < template_expr_count(template); i++)
        check_expr(scope, template_expr(template, i));
}

static void scope_free(scope_t *s) {
    strings_free(&s->names);
    strings_free(&s->texts);
}

/* Derived values are checked as they are declared, so each sees only those before it. */
static scope_t model_scope(loader_t *l) {
    const model_spec_t *m = &l->project->model;
    scope_t s = {.loader = l, .where = " here"};
    for (int i = 0; i < m->parameter_count; i++) {
        const parameter_t *p = &m->parameters[i];
        bool text = p->start.text;
        for (size_t k = 0; k < p->value_count && !text; k++)
            text = p->values[k].text;
        declare(&s, xstrdup(p->name), text);
    }
    for (int i = 0; i < m->derived_count; i++) {
        s.where = " among the parameters and the derived values above";
        check_expr(&s, m->derived[i].expr);
        s.where = " here";
        declare(&s, xstrdup(m->derived[i].name), false);
    }
    return s;
}

static void declare_entry(scope_t *s, level_t level, const entry_t *entry) {
    declare(s, xprintf("%s.name", level_names[level]), true);
    for (int i = 0; entry && i < entry->vars.count; i++)
        declare(s, xprintf("%s.%s", level_names[level], entry->vars.items[i].name),
                entry->vars.items[i].value.text);
}

static void declare_task(scope_t *s, const scan_t *scan, level_t level) {
    static const char *const parts[] = {"first", "last", "count", "step"};
    declare(s, xstrdup("id"), true);
    declare(s, xstrdup("project_dir"), true);
    declare(s, xstrdup("task_file"), true);
    declare(s, xstrdup("task.attempt"), false);
    declare(s, xstrdup("task.seed"), false);
    for (int i = 0; i < LEVELS; i++)
        declare(s, xprintf("id.%s", level_names[i]), false);
    if (level < LEVEL_SCAN || scan->positions.axes == 0)
        return;
    declare(s, xstrdup("positions_file"), true);
    for (int axis = 0; axis < scan->positions.axes; axis++)
        for (int i = 0; i < COUNT_OF(parts); i++)
            declare(s, xprintf("region.%s.%s", scan->positions.names[axis], parts[i]), false);
}

static void forget(strings_t *list, int count) {
    while (list->count > count) {
        free(list->items[--list->count]);
        list->items[list->count] = NULL;
    }
}

static void check_programs(scope_t *s, const scan_t *scan, level_t level) {
    const project_t *p = s->loader->project;
    int names = s->names.count, texts = s->texts.count;
    const char *where = s->where;
    declare_task(s, scan, level);
    if (level == LEVEL_REGION && !scan->calculator->persistent)
        program_each_template(scan->calculator, check_template, s);
    if (level < LEVEL_REGION)
        s->where = " at the level of this prepare step";
    for (int i = 0; i < p->step_count; i++)
        if (p->steps[i].per == level)
            program_each_template(&p->steps[i], check_template, s);
    s->where = where;
    forget(&s->names, names);
    forget(&s->texts, texts);
}

/* NaN unless it is a constant. */
static double fixed_weight(const entry_t *entry) {
    double weight = 1;
    err_t ignored;
    if (entry->weight && (expr_name_count(entry->weight) ||
                          expr_number(entry->weight, NULL, NULL, &weight, &ignored) < 0))
        return NAN;
    return weight;
}

static void check_weights(loader_t *l, const entry_t *first, int count, size_t stride,
                          level_t level) {
    double sum = 0;
    for (int i = 0; first && i < count; i++) {
        const entry_t *entry = (const entry_t *)((const char *)first + (size_t)i * stride);
        sum += fixed_weight(entry);
        if (fixed_weight(entry) < 0)
            load_fail(l, expr_location(entry->weight),
                      "the weight of a %s cannot be negative; make it 0 or more",
                      level_names[level]);
    }
    if (first && count && sum == 0)
        load_fail(l, expr_location(first->weight),
                  "every %s has the weight 0; give one a positive weight", level_names[level]);
}

/* Walks every path from `entry` down to the calculator. */
static void check_branch(scope_t *s, const scan_t *scan, level_t level, const entry_t *entry) {
    int names = s->names.count, texts = s->texts.count;
    const char *where = s->where;
    char *here = entry && level > LEVEL_SCAN
                     ? xprintf(" for %s '%s'", level_names[level], entry->name)
                     : NULL;
    if (here)
        s->where = here;
    declare_entry(s, level, entry);
    if (entry)
        check_expr(s, entry->weight);
    check_programs(s, scan, level);
    if (level == LEVEL_EMITTER)
        check_programs(s, scan, LEVEL_REGION);
    else {
        const entries_t *below = level == LEVEL_SCAN       ? scan->symmetry
                                 : entry && entry->emitter ? entry->emitter
                                                           : scan->emitter;
        s->open[level + 1] = below->from || s->open[level];
        for (int i = 0; i < (below->items ? below->count : 1) && !s->loader->failed; i++)
            check_branch(s, scan, level + 1, below->items ? &below->items[i] : NULL);
        s->open[level + 1] = false;
    }
    s->where = where;
    free(here);
    forget(&s->names, names);
    forget(&s->texts, texts);
}

static void check_persistent(loader_t *l, const program_t *calculator) {
    scope_t s = {
        .loader = l,
        .where = " when a persistent calculator starts: it gets each task on its standard input"};
    declare(&s, xstrdup("project_dir"), true);
    program_each_template(calculator, check_template, &s);
    scope_free(&s);
}

static void check_output(loader_t *l, const scan_t *scan) {
    const output_spec_t *out = &scan->calculator->output;
    const ynode_t *node = ynode_get(scan->calculator->node, "output");
    if (!node)
        return;
    if (scan->intensity &&
        (out->kind == OUTPUT_VALUES || (out->kind == OUTPUT_NUMBER && scan->positions.count > 1)))
        load_fail(
            l, node->location,
            "scan '%s' is compared with a curve, but this output is not one; use 'columns' or json",
            scan->entry.name);
    if (!scan->positions.axes && (out->kind == OUTPUT_COLUMNS || out->kind == OUTPUT_DEFAULT))
        load_fail(l, node->location,
                  "a table of output needs a scan with 'file' or 'axes'; add one, or give 'format' "
                  "or 'values'");
    for (int i = 0; i < out->column_count; i++) {
        const char *name = out->columns[i].name;
        if (!streq(name, "i") && !streq(name, "s") && positions_axis(&scan->positions, name) < 0)
            load_fail(l, node->location,
                      "the column '%s' is not an axis of scan '%s'; use the scan's names, or _ to "
                      "ignore it",
                      name, scan->entry.name);
    }
}

static void check_objective(loader_t *l, scope_t *s) {
    const project_t *p = l->project;
    strings_t values = {0};
    bool any_name = false;
    for (int i = 0; i < p->scan_count; i++) {
        const output_spec_t *out = &p->scans[i].calculator->output;
        any_name |= out->kind == OUTPUT_JSON;
        if (out->kind == OUTPUT_NUMBER)
            strings_add_once(&values, "value");
        for (int k = 0; k < out->pattern_count; k++)
            strings_add_once(&values, out->patterns[k].name);
    }
    for (int i = 0; i < values.count; i++) {
        if (p->model.objective && strings_has(&s->names, values.items[i]))
            load_fail(l, project_model_location(p, "objective"),
                      "'%s' is both a parameter and a value of the output; rename one",
                      values.items[i]);
        declare(s, xstrdup(values.items[i]), false);
    }
    if (p->measured)
        declare(s, xstrdup("rfactor"), false);
    if (!any_name)
        check_expr(s, p->model.objective);
    strings_free(&values);
}

static void check_size(loader_t *l) {
    const project_t *p = l->project;
    double leaves = 0;
    for (const scan_t *scan = p->scans; scan < p->scans + p->scan_count; scan++) {
        if (!scan->symmetry->items)
            leaves += (double)scan->symmetry->count * scan->emitter->count;
        for (int i = 0; scan->symmetry->items && i < scan->symmetry->count; i++)
            leaves += (scan->symmetry->items[i].emitter ? scan->symmetry->items[i].emitter
                                                        : scan->emitter)
                          ->count;
    }
    if (leaves > MAX_TASKS_PER_MODEL)
        load_fail(l, p->root->location,
                  "a model has %.0f tasks, past the limit of %d; use fewer symmetries or emitters",
                  leaves, MAX_TASKS_PER_MODEL);
}

void load_check_names(loader_t *l) {
    const project_t *p = l->project;
    check_size(l);
    scope_t s = model_scope(l);
    for (int i = 0; i < p->model.constraint_count; i++)
        check_expr(&s, p->model.constraints[i]);
    check_programs(&s, &(scan_t){0}, LEVEL_MODEL);
    for (const scan_t *scan = p->scans; scan && scan < p->scans + p->scan_count && !l->failed;
         scan++) {
        check_branch(&s, scan, LEVEL_SCAN, &scan->entry);
        check_weights(l, scan->symmetry->items, scan->symmetry->count, sizeof(entry_t),
                      LEVEL_SYMMETRY);
        check_output(l, scan);
        if (scan->calculator->persistent)
            check_persistent(l, scan->calculator);
    }
    check_weights(l, p->scans ? &p->scans->entry : NULL, p->scan_count, sizeof(scan_t), LEVEL_SCAN);
    check_objective(l, &s);
    scope_free(&s);
}

static void note_usage(void *context, const template_t *template) {
    usage_t *usage = context;
    bool whole_id = strstr(template_source(template), "TASKFARM_ID");
    usage->seed |= strstr(template_source(template), "TASKFARM_SEED") != NULL;
    usage->positions |= strstr(template_source(template), "TASKFARM_TASK") != NULL;
    for (int i = 0; i < template_expr_count(template); i++)
        for (int k = 0; k < expr_name_count(template_expr(template, i)); k++) {
            const char *name = expr_name(template_expr(template, i), k).name,
                       *last = strrchr(name, '.');
            int level = starts_with(name, "id.") ? text_index(name + 3, level_names) : -1;
            if (level >= 0)
                usage->id[level] = true;
            whole_id |= streq(name, "id");
            usage->seed |= streq(name, "task.seed");
            usage->positions |= streq(name, "positions_file") || streq(name, "task_file");
            if (!last || !starts_with(name, "region."))
                continue;
            usage->region = true;
            usage->spacing |= streq(last, ".count") || streq(last, ".step");
        }
    for (int level = 0; level < LEVELS; level++)
        usage->id[level] |= whole_id;
}

void load_usage(const program_t *program, usage_t *usage) {
    program_each_template(program, note_usage, usage);
}

void load_scan_usage(loader_t *l, scan_t *scan) {
    load_usage(scan->calculator, &scan->usage);
    for (int i = 0; i < l->project->step_count; i++)
        load_usage(&l->project->steps[i], &scan->usage);
}
