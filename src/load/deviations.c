#include "load/deviations.h"

#include <math.h>

#include "data/number.h"
#include "linalg/vector.h"
#include "load/costs.h"
#include "load/setting.h"
#include "load/stored.h"
#include "problem/law.h"
#include "problem/levels.h"
#include "util/text.h"

/* A sweep's objective is a plain sum of squares, for its user to make sense of. */
static bool is_fit(const project_t *project) {
    static const char *const sweeps[] = {"single", "grid", "table", "sample", NULL};
    const model_spec_t *model = &project->model;
    return !stored_is_of_old_format(project) &&
           (model->polish || text_index(model->mode, sweeps) < 0);
}

static const expr_t *derived_named(const model_spec_t *model, const char *name) {
    for (int i = 0; i < model->derived_count; i++)
        if (streq(model->derived[i].name, name))
            return model->derived[i].expr;
    return NULL;
}

bool deviations_need_law(const points_t *p, const table_t *table) {
    const project_t *project = p->loader->project;
    const expr_t *s = setting_expr(p->loader, ynode_get(p->node, "s"));
    for (int k = 0; s && !stored_is_of_old_format(project) && k < expr_name_count(s); k++) {
        const char *name = expr_name(s, k).name;
        err_t ignored;
        if (streq(name, "i") && (is_fit(project) || expr_name_count(s) == 1))
            return true;
        if ((streq(name, "measured") || project_parameter(project, name) ||
             derived_named(&project->model, name)) &&
            table_find(table, &(column_t){.name = name, .header = name}, &ignored) < 0)
            return true;
    }
    return false;
}

static bool look_up(void *vars, const char *name, value_t *value) {
    const value_t *found = vars_find(vars, name);
    if (found)
        *value = *found;
    return found != NULL;
}

static vars_t start_values(loader_t *l) {
    const model_spec_t *model = &l->project->model;
    size_t room = (size_t)model->parameter_count + (size_t)model->derived_count;
    vars_t vars = {arena_calloc(l->arena, room, sizeof(named_t)), 0};
    for (int i = 0; i < model->parameter_count; i++)
        vars.items[vars.count++] = (named_t){model->parameters[i].name, model->parameters[i].start};
    for (int i = 0; i < model->derived_count; i++) {
        value_t value;
        err_t ignored;
        if (expr_eval(model->derived[i].expr, look_up, &vars, &value, &ignored) < 0)
            value = (value_t){.number = 1};
        vars.items[vars.count++] = (named_t){model->derived[i].name, value};
    }
    return vars;
}

/* Returns whether it names a value of the model. */
static bool bind_names(const points_t *p, noise_law_t *law) {
    loader_t *l = p->loader;
    const model_spec_t *model = &l->project->model;
    int count = expr_name_count(law->formula);
    bool names_model = false;
    law->columns = arena_calloc(l->arena, (size_t)count, sizeof *law->columns);
    for (int k = 0; k < count; k++) {
        expr_name_t use = expr_name(law->formula, k);
        law->columns[k] = points_column(p, use.name);
        if (!law->columns[k] && streq(use.name, "measured"))
            law->columns[k] = p->intensity;
        law->follows_curve = law->follows_curve || streq(use.name, "i");
        if (law->columns[k])
            continue;
        if (!project_parameter(l->project, use.name) && !derived_named(model, use.name))
            loader_fail(l, use.location,
                        "'%s' is no column of %s and no value of the model; 's' may name those, "
                        "'i' and 'measured'",
                        use.name, p->file);
        names_model = true;
    }
    if (!names_model)
        return false;
    law->start = start_values(l);
    bool *named = arena_calloc(l->arena, (size_t)model->parameter_count, sizeof *named);
    costs_trace(l->project, NULL, law->formula, named);
    for (int i = 0; i < model->parameter_count; i++)
        if (named[i] && model->parameters[i].kind != PARAMETER_CONSTANT)
            law->is_fitted = true;
    return true;
}

/* Within the rounding to one decimal, or to three digits. Some write 1 for an empty bin. */
static bool is_root_of_counts(const points_t *p) {
    bool differ = false;
    for (size_t k = 0; k < p->positions->count; k++) {
        double count = p->intensity[k];
        bool is_root = fabs(p->sigma[k] - sqrt(count)) <= fmax(0.051, 0.0051 * sqrt(count));
        if (count != rint(count) || !(is_root || (count == 0 && p->sigma[k] == 1)))
            return false;
        differ = differ || p->sigma[k] != p->sigma[0];
    }
    return differ;
}

/* A value that the transform takes no notice of keeps its deviation. */
static const double *follow_transform(const points_t *p, const double *transformed) {
    enum { SLOPE_DIGITS = 6 };
    size_t count = p->positions->count;
    arena_t *arena = p->loader->arena;
    points_t moved = *p;
    moved.intensity = arena_calloc(arena, count, sizeof(double));
    for (size_t k = 0; k < count; k++)
        moved.intensity[k] =
            p->intensity[k] == 0 ? 1e-8 * p->sigma[k] : p->intensity[k] * (1 - 1e-8);
    double *sigma = points_evaluate(&moved, ynode_get(p->node, "transform"));
    for (size_t k = 0; sigma && k < count; k++) {
        double slope = fabs((sigma[k] - transformed[k]) / (moved.intensity[k] - p->intensity[k]));
        sigma[k] = p->sigma[k] * (slope > 0 ? number_round(slope, SLOPE_DIGITS) : 1);
    }
    return sigma;
}

/* Whether s is 0 at some measured value. */
static bool has_certain_point(const points_t *p, const noise_law_t *law, const double *weights) {
    for (size_t k = 0; law->at_zero && k < p->positions->count; k++)
        if (weights[k] != 0 &&
            (law->is_full[k] || (p->intensity[k] == 0 && !(law->at_zero[k] > 0))))
            return true;
    return false;
}

noise_law_t load_deviations(const points_t *p, const double *weights, scan_t *scan) {
    loader_t *l = p->loader;
    const ynode_t *node = ynode_get(p->node, "s");
    bool is_transformed = scan->intensity != p->intensity;
    bool is_plain = scan->modulation.method == MODULATION_NONE && !ynode_get(p->node, "fourier") &&
                    !ynode_get(p->node, "covariance") && scan->rfactor == RFACTOR_SQUARES;
    noise_law_t law = {0};
    scan->sigma = p->sigma;
    if (p->has_law)
        law.formula = setting_expr(l, node);
    else if (node || !p->sigma || stored_is_of_old_format(l->project))
        return law;
    else if (is_transformed)
        scan->sigma = follow_transform(p, scan->intensity);
    else if (is_plain && is_fit(l->project) && is_root_of_counts(p))
        law.formula =
            expr_compile("sqrt(i)", strlen("sqrt(i)"), p->node->location, l->arena, l->err);
    if (!law.formula)
        return law;

    bool names_model = bind_names(p, &law);
    if (law.is_fitted && !(is_plain && !ynode_get(p->node, "weight")))
        loader_fail(l, node->location,
                    "parameters in 's' are fitted by the likelihood, which a scan with 'weight', "
                    "'modulation', 'fourier', 'covariance' or another R-factor than squares lacks; "
                    "remove that");
    if (l->failed)
        return law;
    size_t count = p->positions->count;
    law.follows_curve = law.follows_curve && is_plain && !is_transformed;
    if (law.follows_curve) {
        law.at_zero = arena_calloc(l->arena, count, sizeof(double));
        law.is_full = arena_calloc(l->arena, count, sizeof(bool));
    }
    double *sigma = arena_calloc(l->arena, count, sizeof *sigma);
    size_t point = 0;
    measurement_t data = {count, scan->intensity, .weight = weights};
    bool is_defined = law_prepare(&law, &data, sigma, &point, l->err) == 0;
    for (size_t k = 0; is_defined && k < count; k++) {
        point = k;
        is_defined = sigma[k] > 0 || weights[k] == 0;
    }
    if (!is_defined && node)
        loader_fail(
            l, node->location,
            "the standard deviation 's' must be above zero, but is not at %s:%d, where %g was "
            "measured; %s",
            p->file, (int)p->lines[point], p->intensity[point],
            names_model ? "give its parameters a 'start' above zero"
            : p->intensity[point] < 0
                ? "for counts less a background of B write sqrt(i + B), and for a share of the "
                  "value abs(i)"
                : "add a floor, or leave the row out with 'where'");
    scan->sigma = sigma;

    bool has_no_weight = has_certain_point(p, &law, weights);
    bool follows = law.follows_curve && (is_fit(l->project) || has_no_weight || names_model);
    return follows || law.is_fitted ? law : (noise_law_t){0};
}

void load_noise_levels(loader_t *l) {
    project_t *p = l->project;
    for (const scan_t *scan = p->scans; scan < p->scans + p->scan_count; scan++)
        if (scan->intensity && (scan->rfactor != RFACTOR_SQUARES || scan->entry.weight))
            return;
    if (is_fit(p) && !p->model.objective && !p->model.maximize)
        levels_assign(p);
}
