/* A constraint is taken apart at its &&, and each part gets a formula for its excess. */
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

/* The excess of a < b is a - b. That of p && q is the larger of theirs, and that of p || q the
 * smaller. Returns NULL for anything else. It frees the text, and the caller the result. */
static char *excess_of(char *text, int depth) {
    enum { MAX_DEPTH = 40 };
    const char *split = find_outermost(text, "|");
    split = split ? split : find_outermost(text, "&");
    const char *sign = find_outermost(text, "<>=!");
    const char *first = text + strspn(text, " \t\n");
    const char *last = strrchr(text, ')');
    char *excess = NULL;
    if (depth > MAX_DEPTH || find_outermost(text, "?")) {
        excess = NULL;
    } else if (split) {
        char *left = excess_of(xstrndup(text, (size_t)(split - text)), depth + 1);
        char *right = excess_of(xstrdup(split + strlen("&&")), depth + 1);
        if (left && right)
            excess = xprintf("%s(%s, %s)", *split == '|' ? "min" : "max", left, right);
        free(left);
        free(right);
    } else if (sign) {
        const char *right = sign + (sign[1] == '=' ? 2 : 1);
        if (strchr("<>", *sign) && !find_outermost(right, "<>=!"))
            excess = xprintf("%s((%.*s) - (%s))", *sign == '>' ? "-" : "", (int)(sign - text), text,
                             right);
    } else if (*first == '(' && find_outermost(first, ")") == last &&
               !last[1 + strspn(last + 1, " \t\n")]) {
        excess = excess_of(xstrndup(first + 1, (size_t)(last - first - 1)), depth + 1);
    }
    free(text);
    return excess;
}

/* An edge with corners is several without: max(a, b) < c is a < c && b < c, and likewise for min
 * and >. It frees the text, and the caller the result. */
static char *without_corners(char *text) {
    const char *name = text + strspn(text, " \t\n");
    const char *sign = find_outermost(text, "<>");
    if (!sign || find_outermost(text, "|&?") ||
        strncmp(name, *sign == '<' ? "max(" : "min(", 4) != 0)
        return text;
    const char *close = find_outermost(name, ")");
    if (!close || close + 1 + strspn(close + 1, " \t\n") != sign ||
        find_outermost(sign + (sign[1] == '=' ? 2 : 1), "<>=!"))
        return text;
    const char *first = name + strlen("max(");
    char *terms = xstrndup(first, (size_t)(close - first));
    if (!find_outermost(terms, ",") || find_outermost(terms, "<>=!|&?")) {
        free(terms);
        return text;
    }
    buf_t parts = {0};
    const char *term = terms;
    for (const char *comma; (comma = find_outermost(term, ","));
         term = comma + 1 + (comma[1] == ' '))
        buf_printf(&parts, "%.*s %s&&", (int)(comma - term), term, sign);
    buf_printf(&parts, "%s %s", term, sign);
    free(terms);
    free(text);
    return parts.data;
}

/* With `needs_excess`, a part without one is left out. */
static void add_parts(loader_t *l, const expr_t *whole, bool needs_excess, constraint_t *parts,
                      int *count) {
    location_t location = expr_location(whole);
    const char *text = arena_own(l->arena, without_corners(xstrdup(expr_text(whole))));
    bool splits = !find_outermost(text, "|?");
    for (;;) {
        const char *end = splits ? find_outermost(text, "&") : NULL;
        char *part = end ? xstrndup(text, (size_t)(end - text)) : xstrdup(text);
        char *excess = excess_of(xstrdup(part), 0);
        constraint_t constraint = {compile(l, part, location),
                                   excess ? compile(l, excess, location) : NULL};
        if (constraint.expr && (constraint.excess || !needs_excess))
            parts[(*count)++] = constraint;
        if (!end)
            return;
        text = end + strlen("&&");
    }
}

static bool has_named_values(const project_t *p) {
    for (int i = 0; i < p->scan_count; i++) {
        const output_spec_t *output = p->scans[i].output;
        if (output->kind == OUTPUT_JSON || output->kind == OUTPUT_NUMBER || output->pattern_count)
            return true;
    }
    return p->model.of_outputs_count > 0;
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

/* A name that is neither is then refused with all the names that a constraint can have. */
static bool names_an_output(const project_t *p, const expr_t *expr) {
    for (int i = 0; i < expr_name_count(expr); i++)
        if (!is_of_the_model(&p->model, expr_name(expr, i).name))
            return has_named_values(p);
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
            parts += *p == '&' || *p == ',';
    model->output_constraints = arena_calloc(l->arena, parts, sizeof(constraint_t));
    model->inequalities = arena_calloc(l->arena, parts, sizeof(constraint_t));

    int kept = 0;
    for (int i = 0; i < model->constraint_count; i++) {
        const expr_t *whole = model->constraints[i];
        if (names_an_output(l->project, whole)) {
            add_parts(l, whole, false, model->output_constraints, &model->output_constraint_count);
        } else {
            add_parts(l, whole, true, model->inequalities, &model->inequality_count);
            model->constraints[kept++] = whole;
        }
    }
    model->constraint_count = kept;
}
