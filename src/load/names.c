#include "load/names.h"

#include <stdlib.h>

#include "load/entries.h"
#include "load/setting.h"
#include "project/array.h"
#include "util/text.h"

struct names {
    loader_t *loader;
    strings_t known;
    strings_t texts;   /* those of the known names whose value may be text */
    bool open[LEVELS]; /* the level's entries come from a file, so any name may exist */
    bool any_curve;    /* likewise for the emitters' curves, i.NAME */
    const char *where; /* ends the sentence "... is not known" */
};

/* What to go back to on leaving a node of the tree. */
typedef struct {
    int known_count, text_count;
    const char *where;
} mark_t;

typedef enum { ALWAYS_NUMBER, MAY_BE_TEXT } name_type_t;

static mark_t take_mark(const names_t *n) {
    return (mark_t){.known_count = n->known.count, .text_count = n->texts.count, .where = n->where};
}

static void shorten(strings_t *list, int count) {
    while (list->count > count) {
        list->count--;
        free(list->items[list->count]);
        list->items[list->count] = NULL;
    }
}

static void return_to(names_t *n, mark_t mark) {
    shorten(&n->known, mark.known_count);
    shorten(&n->texts, mark.text_count);
    n->where = mark.where;
}

static void declare(names_t *n, const char *name, name_type_t type) {
    strings_push(&n->known, xstrdup(name));
    if (type == MAY_BE_TEXT)
        strings_push(&n->texts, xstrdup(name));
}

/* Declares PREFIX.NAME. */
static void declare_member(names_t *n, const char *prefix, const char *name, name_type_t type) {
    char *whole = xprintf("%s.%s", prefix, name);
    declare(n, whole, type);
    free(whole);
}

static bool is_known(const names_t *n, const char *name) {
    if (n->open[LEVEL_SYMMETRY] && starts_with(name, "symmetry."))
        return true;
    if (n->open[LEVEL_EMITTER] && starts_with(name, "emitter."))
        return true;
    if (n->any_curve && starts_with(name, "i."))
        return true;
    return strings_has(&n->known, name);
}

static void check_use(const names_t *n, expr_name_t use) {
    const array_t *array = array_named(&n->loader->project->model, use.name);
    if (array && (use.numeric || !is_known(n, use.name)))
        loader_fail(n->loader, use.location,
                    "'%s' is an array, which stands only alone in a template, and takes no "
                    "arithmetic; name an element, from %s to %s",
                    use.name, n->loader->project->model.parameters[array->first].name,
                    n->loader->project->model.parameters[array->first + array->count - 1].name);
    else if (!is_known(n, use.name))
        loader_fail(n->loader, use.location, "'%s' is not known%s; %s", use.name, n->where,
                    text_hint(use.name, (const char *const *)n->known.items).text);
    else if (use.numeric && strings_has(&n->texts, use.name))
        loader_fail(n->loader, use.location,
                    "'%s' can be text, which cannot be calculated with; check its values, or "
                    "compare it as in %s == \"text\"",
                    use.name, use.name);
}

static void check_expr(const names_t *n, const expr_t *expr) {
    if (!expr)
        return;
    for (int i = 0; i < expr_name_count(expr) && !n->loader->failed; i++)
        check_use(n, expr_name(expr, i));
}

static void check_template(void *names, const template_t *template) {
    for (int i = 0; i < template_expr_count(template); i++)
        check_expr(names, template_expr(template, i));
}

static name_type_t type_of_value(value_t value) {
    return value.text ? MAY_BE_TEXT : ALWAYS_NUMBER;
}

static name_type_t type_of_parameter(const parameter_t *parameter) {
    for (size_t i = 0; i < parameter->value_count; i++) {
        if (parameter->values[i].text)
            return MAY_BE_TEXT;
    }
    return type_of_value(parameter->start);
}

static void declare_entry_name(names_t *n, level_t level) {
    declare_member(n, level_names[level], "name", MAY_BE_TEXT);
}

static name_type_t type_of_template(const names_t *n, const template_t *template) {
    const expr_t *expr = template_lone_expr(template);
    return expr && !strings_has(&n->texts, expr_text(expr)) ? ALWAYS_NUMBER : MAY_BE_TEXT;
}

/* Declares an entry's name and `vars`, and checks its weight, which may use them. */
static void enter_entry(names_t *n, level_t level, const entry_t *entry) {
    declare_entry_name(n, level);
    for (int i = 0; i < entry->vars.count; i++) {
        const named_t *var = &entry->vars.items[i];
        name_type_t type = type_of_value(var->value);
        if (entry->templates && entry->templates[i]) {
            check_template(n, entry->templates[i]);
            type = type_of_template(n, entry->templates[i]);
        }
        declare_member(n, level_names[level], var->name, type);
    }
    check_expr(n, entry->weight);
}

static void declare_task(names_t *n) {
    declare(n, "id", MAY_BE_TEXT);
    declare(n, "project_dir", MAY_BE_TEXT);
    declare(n, "task_file", MAY_BE_TEXT);
    declare(n, "task.attempt", ALWAYS_NUMBER);
    declare(n, "task.seed", ALWAYS_NUMBER);
    for (int level = 0; level < LEVELS; level++)
        declare_member(n, "id", level_names[level], ALWAYS_NUMBER);
}

static void declare_positions(names_t *n, const positions_t *positions) {
    static const char *const parts[] = {"first", "last", "count", "step"};
    if (positions->axes == 0)
        return;

    declare(n, "positions_file", MAY_BE_TEXT);
    for (int axis = 0; axis < positions->axes; axis++) {
        char *prefix = xprintf("region.%s", positions->names[axis]);
        for (int i = 0; i < COUNT_OF(parts); i++)
            declare_member(n, prefix, parts[i], ALWAYS_NUMBER);
        free(prefix);
    }
}

/* Checks the list in a program's `uses`. */
static void check_listed(names_t *n, const program_t *program) {
    const ynode_t *list = ynode_get(program->node, "uses");
    if (setting_is(list, "all") || setting_is(list, "templates"))
        return;

    mark_t mark = take_mark(n);
    for (level_t level = LEVEL_SCAN; level <= program->per && level < LEVEL_REGION; level++)
        declare(n, level_names[level], MAY_BE_TEXT);
    if (program->per > LEVEL_MODEL)
        declare(n, "positions", MAY_BE_TEXT);
    if (!program->per_study)
        declare(n, "seed", ALWAYS_NUMBER);
    LOAD_EACH (item, list)
        check_use(n, (expr_name_t){.name = item->text, .location = item->location});
    return_to(n, mark);
}

static void check_needs(names_t *n, const program_t *program) {
    for (need_t need = 0; need < NEED_KINDS; need++)
        if (program->need_templates[need])
            check_template(n, program->need_templates[need]);
}

static void check_program(names_t *n, const program_t *program) {
    check_needs(n, program);
    for (int i = 0; i < program->file_template_count; i++)
        check_template(n, program->file_templates[i].name);

    mark_t mark = take_mark(n);
    declare(n, "task.resumed", ALWAYS_NUMBER);
    declare(n, "task.cores", ALWAYS_NUMBER);
    declare(n, "task.ranks", ALWAYS_NUMBER);
    declare(n, "task.hosts", MAY_BE_TEXT);
    declare(n, "task.hostfile", MAY_BE_TEXT);
    program_each_seen_template(program, check_template, n);
    return_to(n, mark);
    check_listed(n, program);
}

static void check_steps(names_t *n, level_t level) {
    const project_t *p = n->loader->project;
    for (int i = 0; i < p->step_count; i++) {
        if (p->steps[i].per == level && !p->steps[i].per_study)
            check_program(n, &p->steps[i]);
    }
}

/* Checks the steps of a level above the regions. */
static void check_upper_steps(names_t *n, const positions_t *positions, level_t level) {
    mark_t mark = take_mark(n);
    n->where = " at the level of this prepare step";
    declare_task(n);
    declare_positions(n, positions);

    check_steps(n, level);
    return_to(n, mark);
}

/* Checks the calculator and the steps per task. */
static void check_task(names_t *n, const scan_t *scan) {
    mark_t mark = take_mark(n);
    declare_task(n);
    declare_positions(n, &scan->positions);

    if (scan->calculator->persistent) {
        check_needs(n, scan->calculator);
        check_listed(n, scan->calculator);
    } else {
        check_program(n, scan->calculator);
    }
    const keep_spec_t *keep = &n->loader->project->keep;
    for (int i = 0; i < keep->rule_count; i++)
        if (keep->rules[i].to)
            check_template(n, keep->rules[i].to);
    output_each_template(scan->output, check_template, n);
    check_steps(n, LEVEL_REGION);
    return_to(n, mark);
}

static void check_branch(names_t *n, const scan_t *scan, level_t level, const entry_t *entry);

static void check_children(names_t *n, const scan_t *scan, level_t level,
                           const entries_t *children) {
    /* A symmetry that is read from a file may bring its own emitters. */
    n->open[level] = children->from || n->open[level - 1];
    if (children->items) {
        for (int i = 0; i < children->count && !n->loader->failed; i++)
            check_branch(n, scan, level, &children->items[i]);
    } else {
        check_branch(n, scan, level, NULL);
    }
    n->open[level] = false;
}

/* Checks a symmetry or an emitter, and all below it. `entry` is NULL for a replica, or for an entry
 * that is still to be read from a file. */
static void check_branch(names_t *n, const scan_t *scan, level_t level, const entry_t *entry) {
    mark_t mark = take_mark(n);
    char *where = NULL;
    if (entry) {
        where = xprintf(" for %s '%s'", level_names[level], entry->name);
        n->where = where;
        enter_entry(n, level, entry);
    } else {
        declare_entry_name(n, level);
    }
    check_upper_steps(n, &scan->positions, level);

    if (level == LEVEL_EMITTER)
        check_task(n, scan);
    else if (entry && entry->emitter)
        check_children(n, scan, LEVEL_EMITTER, entry->emitter);
    else
        check_children(n, scan, LEVEL_EMITTER, scan->emitter);

    return_to(n, mark);
    free(where);
}

static names_t *create_empty(loader_t *l, const char *where) {
    names_t *n = xcalloc(1, sizeof *n);
    n->loader = l;
    n->where = where;
    return n;
}

static bool are_all_known(const names_t *n, const expr_t *expr) {
    for (int i = 0; i < expr_name_count(expr); i++)
        if (!is_known(n, expr_name(expr, i).name))
            return false;
    return true;
}

static void check_study_steps(loader_t *l) {
    const project_t *p = l->project;
    names_t *n = create_empty(l, " to a step per study, which sees only what no model changes");
    declare(n, "project_dir", MAY_BE_TEXT);
    declare(n, "task_file", MAY_BE_TEXT);
    declare(n, "task.attempt", ALWAYS_NUMBER);
    for (int i = 0; i < p->model.parameter_count; i++) {
        const parameter_t *parameter = &p->model.parameters[i];
        if (parameter->kind == PARAMETER_CONSTANT)
            declare(n, parameter->name, type_of_parameter(parameter));
    }
    for (int i = 0; i < p->model.derived_count; i++)
        if (are_all_known(n, p->model.derived[i].expr))
            declare(n, p->model.derived[i].name, ALWAYS_NUMBER);

    for (int i = 0; i < p->step_count; i++)
        if (p->steps[i].per_study)
            check_program(n, &p->steps[i]);
    names_destroy(n);
}

names_t *names_create(loader_t *l) {
    const model_spec_t *model = &l->project->model;
    names_t *n = create_empty(l, " among the parameters and the derived values above");
    for (int i = 0; i < model->parameter_count; i++)
        declare(n, model->parameters[i].name, type_of_parameter(&model->parameters[i]));

    /* Derived values are checked as they are declared, so each sees only those before it. */
    for (int i = 0; i < model->derived_count; i++) {
        check_expr(n, model->derived[i].expr);
        declare(n, model->derived[i].name, ALWAYS_NUMBER);
    }

    n->where = " here";
    for (int i = 0; i < model->constraint_count; i++)
        check_expr(n, model->constraints[i]);

    for (int i = 0; i < model->array_count; i++)
        declare(n, model->arrays[i].name, MAY_BE_TEXT);
    for (int i = 0; i < model->parameter_count; i++) {
        if (!model->parameters[i].is_file)
            continue;
        declare_member(n, model->parameters[i].name, "name", MAY_BE_TEXT);
        declare_member(n, model->parameters[i].name, "stem", MAY_BE_TEXT);
    }
    if (l->project->step_count)
        check_study_steps(l);
    const positions_t no_positions = {0};
    check_upper_steps(n, &no_positions, LEVEL_MODEL);
    return n;
}

void names_destroy(names_t *n) {
    strings_free(&n->known);
    strings_free(&n->texts);
    free(n);
}

static void declare_emitter_curves(names_t *n, const entries_t *emitters) {
    if (!emitters)
        return;
    if (emitters->from)
        n->any_curve = true;
    for (int i = 0; emitters->items && i < emitters->count; i++)
        declare_member(n, "i", emitters->items[i].name, ALWAYS_NUMBER);
}

static void check_shaping_expr(names_t *n, const scan_t *scan, const expr_t *expr) {
    const ynode_t *model = n->loader->project->model.node;
    for (int i = 0; expr && i < expr_name_count(expr); i++) {
        expr_name_t use = expr_name(expr, i);
        bool is_of_scan = positions_column(&scan->positions, use.name) >= 0 || streq(use.name, "i");
        bool is_of_model = ynode_get(ynode_get(model, "parameters"), use.name) ||
                           ynode_get(ynode_get(model, "derived"), use.name);
        if (is_of_scan && is_of_model)
            loader_fail(n->loader, use.location,
                        "'%s' is both a column of the scan and a value of the model; rename one",
                        use.name);
    }
    check_expr(n, expr);
}

static void check_shaping(names_t *n, const scan_t *scan) {
    const shaping_t *shaping = &scan->shaping;
    mark_t mark = take_mark(n);
    for (int column = 0; column < positions_columns(&scan->positions); column++)
        declare(n, scan->positions.names[column], ALWAYS_NUMBER);
    for (int axis = 0; axis < scan->positions.axes; axis++) {
        check_shaping_expr(n, scan, shaping->axes[axis].shift);
        check_shaping_expr(n, scan, shaping->axes[axis].gaussian);
        check_shaping_expr(n, scan, shaping->axes[axis].lorentzian);
    }

    if (shaping->calculated) {
        declare(n, "i", ALWAYS_NUMBER);
        n->any_curve = scan->symmetry->from != NULL;
        declare_emitter_curves(n, scan->emitter);
        for (int i = 0; scan->symmetry->items && i < scan->symmetry->count; i++)
            declare_emitter_curves(n, scan->symmetry->items[i].emitter);
        check_shaping_expr(n, scan, shaping->calculated);
        n->any_curve = false;
    }
    return_to(n, mark);
}

void names_check_scan(names_t *n, const scan_t *scan) {
    mark_t mark = take_mark(n);
    enter_entry(n, LEVEL_SCAN, &scan->entry);
    check_shaping(n, scan);
    check_upper_steps(n, &scan->positions, LEVEL_SCAN);
    check_children(n, scan, LEVEL_SYMMETRY, scan->symmetry);
    return_to(n, mark);
}

void names_check_persistent(loader_t *l, const program_t *calculator) {
    names_t *n = create_empty(
        l, " when a persistent calculator starts: it gets each task on its standard input");
    declare(n, "project_dir", MAY_BE_TEXT);
    program_each_template(calculator, check_template, n);
    names_destroy(n);
}

static void collect_output_values(const project_t *p, strings_t *values) {
    for (int i = 0; i < p->scan_count; i++) {
        const output_spec_t *output = p->scans[i].output;
        if (output->kind == OUTPUT_NUMBER)
            strings_add_once(values, "value");
        for (int k = 0; k < output->pattern_count; k++)
            if (!output->patterns[k].is_text)
                strings_add_once(values, output->patterns[k].name);
    }
}

static bool has_json_output(const project_t *p) {
    for (int i = 0; i < p->scan_count; i++) {
        if (p->scans[i].output->kind == OUTPUT_JSON)
            return true;
    }
    return false;
}

static bool has_replicas(const project_t *p) {
    for (int i = 0; i < p->scan_count; i++)
        if (load_has_replicas(&p->scans[i]))
            return true;
    return false;
}

static bool is_among(const derived_t *list, int count, const char *name) {
    for (int i = 0; i < count; i++)
        if (streq(list[i].name, name))
            return true;
    return false;
}

/* An answer in JSON may have any name, but so may a column of a table of models. */
static bool names_output(const project_t *p, const strings_t *outputs, const expr_t *expr) {
    const model_spec_t *model = &p->model;
    for (int k = 0; k < expr_name_count(expr); k++) {
        const char *name = expr_name(expr, k).name;
        bool is_of_model = project_parameter(p, name) || array_named(model, name) ||
                           ynode_get(ynode_get(model->node, "derived"), name);
        bool may_be_answered = has_json_output(p) && !model->file && text_is_name(name);
        if (is_among(model->of_outputs, model->of_outputs_count, name) ||
            (!is_of_model && (strings_has(outputs, name) || may_be_answered)))
            return true;
    }
    return false;
}

void names_set_formulas_apart(loader_t *l) {
    model_spec_t *model = &l->project->model;
    strings_t outputs = {0};
    collect_output_values(l->project, &outputs);
    int count = model->derived_count;
    model->of_outputs = arena_calloc(l->arena, (size_t)count, sizeof *model->of_outputs);
    model->derived_count = 0;
    for (int i = 0; i < count; i++) {
        derived_t derived = model->derived[i];
        if (names_output(l->project, &outputs, derived.expr))
            model->of_outputs[model->of_outputs_count++] = derived;
        else
            model->derived[model->derived_count++] = derived;
    }
    strings_free(&outputs);
}

void names_check_results(names_t *n) {
    const project_t *p = n->loader->project;
    if (!p->model.of_outputs_count && !p->model.objective && !p->observation_count &&
        !p->model.output_constraint_count)
        return;

    strings_t values = {0};
    collect_output_values(p, &values);
    for (int i = 0; i < values.count; i++) {
        if (strings_has(&n->known, values.items[i]))
            loader_fail(n->loader, project_model_location(p, "objective"),
                        "'%s' is both a parameter and a value of the output; rename one",
                        values.items[i]);
        declare(n, values.items[i], ALWAYS_NUMBER);
        if (has_replicas(p))
            declare_member(n, values.items[i], "error", ALWAYS_NUMBER);
    }
    strings_free(&values);

    /* A calculator that answers in JSON may return values of any name. */
    if (has_json_output(p))
        return;
    for (int i = 0; i < p->model.of_outputs_count; i++) {
        const derived_t *formula = &p->model.of_outputs[i];
        check_expr(n, formula->expr);
        if (is_known(n, formula->name))
            loader_fail(n->loader, expr_location(formula->expr),
                        "'%s' is a value of the output already; choose another name",
                        formula->name);
        declare(n, formula->name, ALWAYS_NUMBER);
        if (has_replicas(p))
            declare_member(n, formula->name, "error", ALWAYS_NUMBER);
    }
    for (int i = 0; i < p->observation_count; i++) {
        const observation_t *observation = &p->observations[i];
        check_use(n, (expr_name_t){observation->name, observation->location, .numeric = true});
    }
    for (int i = 0; i < p->model.output_constraint_count; i++)
        check_expr(n, p->model.output_constraints[i].expr);
    if (p->measured)
        declare(n, "rfactor", ALWAYS_NUMBER);
    check_expr(n, p->model.objective);
    for (int i = 0; i < p->model.objective_count; i++) {
        expr_name_t use = expr_name(p->model.objectives[i].name, 0);
        use.numeric = true;
        check_use(n, use);
    }
}
