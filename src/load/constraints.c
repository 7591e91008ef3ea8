/* A search can follow the edge of a constraint only if it is told how far off that edge is. So a
 * constraint on outputs is taken apart at its &&, and each `a < b` gets the formula a - b. */
#include "load/constraints.h"

#include <stdlib.h>

#include "load/setting.h"
#include "util/text.h"

/* The first place outside brackets and quotes where one of these characters stands; or NULL. */
static const char *find_outermost(const char *text, const char *characters) {
    int depth = 0;
    bool quoted = false;
    for (; *text; text++) {
        if (*text == '"')
            quoted = !quoted;
        if (quoted)
            continue;
        depth += (*text == '(') - (*text == ')');
        if (depth == 0 && strchr(characters, *text))
            return text;
    }
    return NULL;
}

static const expr_t *compile(loader_t *l, char *text, location_t location) {
    arena_own(l->arena, text);
    const expr_t *expr = expr_compile(text, strlen(text), location, l->arena, l->err);
    loader_check(l, expr != NULL);
    return expr;
}

static const expr_t *compile_excess(loader_t *l, const expr_t *expr) {
    const char *text = expr_text(expr);
    const char *sign = find_outermost(text, "<>=!|?");
    if (!sign || !strchr("<>", *sign))
        return NULL;
    const char *right = sign + (sign[1] == '=' ? 2 : 1);
    if (find_outermost(right, "<>=!|?"))
        return NULL;
    return compile(
        l, xprintf("%s((%.*s) - (%s))", *sign == '>' ? "-" : "", (int)(sign - text), text, right),
        expr_location(expr));
}

static void add_output_constraint(loader_t *l, const expr_t *expr) {
    model_spec_t *model = &l->project->model;
    if (expr)
        model->output_constraints[model->output_constraint_count++] =
            (output_constraint_t){.expr = expr, .excess = compile_excess(l, expr)};
}

static void add_parts(loader_t *l, const expr_t *whole) {
    const char *text = expr_text(whole);
    const char *end = find_outermost(text, "|?") ? NULL : find_outermost(text, "&");
    if (!end) {
        add_output_constraint(l, whole);
        return;
    }
    add_output_constraint(l,
                          compile(l, xstrndup(text, (size_t)(end - text)), expr_location(whole)));
    const expr_t *rest = compile(l, xstrdup(end + strlen("&&")), expr_location(whole));
    if (rest)
        add_parts(l, rest);
}

static bool is_value_of_an_output(const project_t *p, const char *name) {
    for (int i = 0; i < p->scan_count; i++) {
        const output_spec_t *output = p->scans[i].output;
        if (output->kind == OUTPUT_JSON || (output->kind == OUTPUT_NUMBER && streq(name, "value")))
            return true;
        for (int k = 0; k < output->pattern_count; k++)
            if (streq(output->patterns[k].name, name))
                return true;
    }
    return false;
}

static bool is_of_the_model(const model_spec_t *model, const char *name) {
    for (int i = 0; i < model->parameter_count; i++)
        if (streq(model->parameters[i].name, name))
            return true;
    for (int i = 0; i < model->derived_count; i++)
        if (streq(model->derived[i].name, name))
            return true;
    return false;
}

static bool names_an_output(const project_t *p, const expr_t *expr) {
    for (int i = 0; i < expr_name_count(expr); i++) {
        const char *name = expr_name(expr, i).name;
        if (!is_of_the_model(&p->model, name) && is_value_of_an_output(p, name))
            return true;
    }
    return false;
}

void load_constraints(loader_t *l, const ynode_t *list) {
    model_spec_t *model = &l->project->model;
    model->constraints = arena_calloc(l->arena, (size_t)setting_count(list), sizeof(expr_t *));
    LOAD_EACH (item, list)
        model->constraints[model->constraint_count++] = setting_expr(l, item);
}

void load_output_constraints(loader_t *l) {
    model_spec_t *model = &l->project->model;
    size_t parts = (size_t)model->constraint_count;
    for (int i = 0; i < model->constraint_count; i++)
        for (const char *p = expr_text(model->constraints[i]); *p; p++)
            parts += *p == '&';
    model->output_constraints = arena_calloc(l->arena, parts, sizeof(output_constraint_t));

    int kept = 0;
    for (int i = 0; i < model->constraint_count; i++) {
        if (names_an_output(l->project, model->constraints[i]))
            add_parts(l, model->constraints[i]);
        else
            model->constraints[kept++] = model->constraints[i];
    }
    model->constraint_count = kept;
}
