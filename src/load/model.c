/* The `model` section. What each mode can take is checked in search/. */
#include <math.h>

#include "load/loader.h"
#include "util/text.h"

static const char *const model_keys[] = {
    "mode",    "parameters",   "derived", "constraints", "objective", "goal", "file",
    "format",  "skip",         "after",   "delimiter",   "decimal",   "seed", "population",
    "sampler", "reproducible", "polish",  "command",     NULL};
static const char *const parameter_keys[] = {"start",  "min",  "max",   "step",  "count",
                                             "values", "type", "scale", "delta", NULL};

bool load_is_builtin(const char *name) {
    static const char *const names[] = {"id",        "rfactor",        "project_dir",
                                        "task_file", "positions_file", NULL};
    return expr_is_constant(name) || text_index(name, names) >= 0;
}

static void check_new_name(loader_t *l, const ynode_t *item) {
    load_name(l, item->key, item->key_location);
    if (load_is_builtin(item->key))
        load_fail(l, item->key_location, "'%s' is a built-in name; choose another", item->key);
}

static void load_choices(loader_t *l, const ynode_t *node, parameter_t *p) {
    const ynode_t *values = ynode_get(node, "values"), *start = ynode_get(node, "start");
    Y_EACH (item, node) {
        if (item->kind != Y_NULL && item != values && item != start)
            load_fail(l, item->key_location, "'%s' does not go with 'values'; remove one of them",
                      item->key);
    }
    if (values->kind != Y_LIST || values->count == 0) {
        load_fail(l, values->location,
                  "'values' must be a list with at least one entry, as in [fast, exact]");
        return;
    }
    p->kind = PARAMETER_CHOICE;
    p->values = arena_calloc(l->arena, (size_t)values->count, sizeof *p->values);
    Y_EACH (item, values)
        p->values[p->value_count++] = load_value(l, item);
    p->start = start ? load_value(l, start) : p->values[0];
    for (size_t i = 0; i < p->value_count; i++)
        if (p->start.text ? p->values[i].text && streq(p->values[i].text, p->start.text)
                          : !p->values[i].text && p->values[i].number == p->start.number)
            return;
    if (start)
        load_fail(l, start->location, "the start value is not among 'values'; choose one of them");
}

static double load_positive(loader_t *l, const ynode_t *node) {
    double value = load_number(l, node, 0);
    if (node && value <= 0)
        load_fail(l, node->location, "'%s' must be above zero", node->key);
    return value;
}

static void check_range(loader_t *l, const ynode_t *node, const parameter_t *p) {
    static const char *const numbers[] = {"start", "min", "max", "step"};
    bool bounded = isfinite(p->min) && isfinite(p->max);
    for (int i = 0; i < COUNT_OF(numbers); i++) {
        const ynode_t *item = ynode_get(node, numbers[i]);
        double value = load_number(l, item, 1);
        if (item && p->integer && (value != trunc(value) || fabs(value) > 9e15))
            load_fail(l, item->location, "'%s' must be a whole number, since the type is integer",
                      item->key);
        if (item && p->log && value <= 0)
            load_fail(l, item->location, "'%s' must be above zero, since the scale is log",
                      item->key);
    }
    if (p->min > p->max)
        load_fail(l, node->location, "'min' is above 'max'; swap them");
    if (bounded && !isfinite(p->max - p->min))
        load_fail(l, node->location, "the range is too wide to calculate with; narrow it");
    if (!p->has_start && !bounded)
        load_fail(l, node->location, "'%s' needs a 'start', or both 'min' and 'max', or 'values'",
                  p->name);
    if (p->has_start && (p->start.number < p->min || p->start.number > p->max))
        load_fail(l, ynode_get(node, "start")->location,
                  "the start value lies outside 'min' and 'max'; move it, or widen them");
    if (p->step > 0 && p->count)
        load_fail(l, node->location, "give 'step' or 'count', not both");
    if ((p->step > 0 || p->count) && !bounded)
        load_fail(
            l, node->location,
            "'step' and 'count' need both 'min' and 'max'; for a difference step, write 'delta'");
    if (p->count == 1 && p->min != p->max)
        load_fail(l, node->location, "both ends are included, so 'count' must be at least 2");
    if (p->integer && (double)p->count > p->max - p->min + 1)
        load_fail(l, node->location,
                  "the range has fewer whole numbers than 'count'; lower it, or leave it out");
    if (p->step > 0 && p->log)
        load_fail(l, node->location, "a logarithmic range has no even step; give 'count'");
}

static void load_range(loader_t *l, const ynode_t *node, parameter_t *p) {
    static const char *const types[] = {"real", "integer", NULL}, *const scales[] = {"linear",
                                                                                     "log", NULL};
    p->kind = PARAMETER_RANGE;
    p->min = load_number(l, ynode_get(node, "min"), -INFINITY);
    p->max = load_number(l, ynode_get(node, "max"), INFINITY);
    p->step = load_positive(l, ynode_get(node, "step"));
    p->delta = load_positive(l, ynode_get(node, "delta"));
    p->count = load_integer(l, ynode_get(node, "count"), 1, 1000000000, 0);
    p->integer = load_choice(l, ynode_get(node, "type"), types, 0);
    p->log = load_choice(l, ynode_get(node, "scale"), scales, 0);
    p->start.number = load_number(l, ynode_get(node, "start"), 0);
    check_range(l, node, p);
    if (l->failed || p->has_start)
        return;
    double middle = p->log ? number_round(sqrt(p->min) * sqrt(p->max), 13)
                           : number_between(p->min, p->max, 1, 3);
    p->start.number = fmin(p->max, fmax(p->min, p->integer ? floor(middle) : middle));
}

static void load_parameter(loader_t *l, const ynode_t *node, parameter_t *p) {
    *p = (parameter_t){.name = node->key,
                       .location = node->key_location,
                       .has_start = node->kind != Y_MAP || ynode_get(node, "start")};
    check_new_name(l, node);
    if (node->kind == Y_LIST)
        load_fail(
            l, node->location,
            "a list could be a range or choices; write {min: ..., max: ...} or {values: [...]}");
    else if (node->kind != Y_MAP)
        p->start = load_value(l, node);
    else if (!load_map(l, node, parameter_keys))
        return;
    else if (ynode_get(node, "values"))
        load_choices(l, node, p);
    else
        load_range(l, node, p);
}

static bool load_named(loader_t *l, const ynode_t *map) {
    if (load_map(l, map, NULL) && map->count > MAX_PARAMETERS)
        load_fail(l, map->key_location, "'%s' has more entries than the limit of %d", map->key,
                  MAX_PARAMETERS);
    return map && !l->failed;
}

static void load_formulas(loader_t *l, const ynode_t *node, model_spec_t *m) {
    const ynode_t *derived = ynode_get(node, "derived"),
                  *constraints = ynode_get(node, "constraints");
    if (load_named(l, derived)) {
        m->derived = arena_calloc(l->arena, (size_t)derived->count, sizeof *m->derived);
        Y_EACH (item, derived) {
            check_new_name(l, item);
            if (ynode_get(ynode_get(node, "parameters"), item->key))
                load_fail(l, item->key_location, "'%s' is a parameter already; choose another name",
                          item->key);
            m->derived[m->derived_count++] = (derived_t){item->key, load_expr(l, item)};
        }
    }
    int count;
    load_items(constraints, &count);
    m->constraints = arena_calloc(l->arena, (size_t)count, sizeof(expr_t *));
    LOAD_EACH (item, constraints)
        m->constraints[m->constraint_count++] = load_expr(l, item);
    m->objective = load_expr(l, ynode_get(node, "objective"));
}

static char **load_search_command(loader_t *l, const ynode_t *node) {
    if (!node)
        return NULL;
    if (node->kind == Y_LIST && node->count)
        return (char **)load_texts(l, node, NULL);
    const char **argv = arena_calloc(l->arena, 4, sizeof(char *));
    argv[0] = "sh";
    argv[1] = "-c";
    argv[2] = load_text(l, node, "");
    return (char **)argv;
}

void load_model(loader_t *l, const ynode_t *node) {
    static const char *const goals[] = {"minimize", "maximize", NULL}, *const formats[] = {
                                                                           "table", "lines", NULL};
    static const char *const samplers[] = {"sobol", "latin", "random", NULL};
    model_spec_t *m = &l->project->model;
    load_map(l, node, model_keys);
    m->node = node;
    m->mode = load_text(l, ynode_get(node, "mode"), "single");
    m->maximize = load_choice(l, ynode_get(node, "goal"), goals, 0);
    m->file = load_text(l, ynode_get(node, "file"), NULL);
    m->lines = load_choice(l, ynode_get(node, "format"), formats, 0);
    m->sampler = samplers[load_choice(l, ynode_get(node, "sampler"), samplers, 0)];
    m->seed = load_integer(l, ynode_get(node, "seed"), 0, 4294967295, 1);
    m->population = load_integer(l, ynode_get(node, "population"), 1, 1000000, 0);
    m->reproducible = load_bool(l, ynode_get(node, "reproducible"), true);
    m->polish = load_bool(l, ynode_get(node, "polish"), false);
    m->command = load_search_command(l, ynode_get(node, "command"));
    const ynode_t *parameters = ynode_get(node, "parameters");
    if (load_named(l, parameters)) {
        m->parameters = arena_calloc(l->arena, (size_t)parameters->count, sizeof *m->parameters);
        Y_EACH (item, parameters)
            load_parameter(l, item, &m->parameters[m->parameter_count++]);
    }
    load_formulas(l, node, m);
}
