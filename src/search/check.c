/* Whether a project's mode can take its keys, its parameters and its objective. */
#include <math.h>
#include <stdlib.h>

#include "load/costs.h"
#include "search/constraints.h"
#include "search/modes.h"
#include "tree/reach.h"
#include "util/text.h"

static int refuse_unknown_mode(const project_t *project, err_t *err) {
    strings_t names = {0};
    for (int i = 0; modes_all[i]; i++)
        strings_push(&names, xstrdup(modes_all[i]->name));

    const char *mode = project->model.mode;
    int rc =
        location_fail(project_model_location(project, "mode"), err, "there is no mode '%s'; %s",
                      mode, text_hint(mode, (const char *const *)names.items).text);
    strings_free(&names);
    return rc;
}

static int refuse_keys_of(const method_t *other, const project_t *project, err_t *err) {
    for (const char *const *key = other->own_keys; key && *key; key++)
        if (ynode_get(project->model.node, *key))
            return location_fail(project_model_location(project, *key), err,
                                 "'%s' is for mode %s, not %s; write mode: %s, or remove it", *key,
                                 other->name, project->model.mode, other->name);
    return 0;
}

/* Looks for keys of the other modes that need one, or of those that do not. */
static int check_keys_among(bool needing, const project_t *project, const method_t *method,
                            err_t *err) {
    for (int i = 0; modes_all[i]; i++) {
        const method_t *other = modes_all[i];
        if (other == method || method_has(other, METHOD_NEEDS_KEY) != needing)
            continue;
        if (refuse_keys_of(other, project, err) < 0)
            return -1;
    }
    return 0;
}

/* A key that another mode cannot do without is the better sign of which mode was meant. */
static int check_keys(const project_t *project, const method_t *method, err_t *err) {
    if (check_keys_among(true, project, method, err) < 0)
        return -1;
    return check_keys_among(false, project, method, err);
}

static int check_parameter(const parameter_t *p, const method_t *method, err_t *err) {
    if (space_is_choice(p) && !method_has(method, METHOD_VARIES_CHOICES))
        return location_fail(
            p->location, err,
            "mode %s cannot choose among 'values'; use global, genetic or swarm, or "
            "make '%s' a constant",
            method->name, p->name);
    if (!space_is_range(p))
        return 0;

    if (p->integer && !method_has(method, METHOD_VARIES_INTEGERS))
        return location_fail(
            p->location, err,
            "mode %s cannot vary an integer; use global, cmaes, genetic or swarm, or "
            "make '%s' a constant",
            method->name, p->name);
    bool is_drawn = method_has(method, METHOD_DRAWS) && p->prior.s > 0;
    if (method_has(method, METHOD_NEEDS_BOUNDS) && !is_drawn && !isfinite(p->max - p->min))
        return location_fail(p->location, err,
                             "mode %s needs 'min' and 'max' for '%s'; add them, or %s",
                             method->name, p->name,
                             method_has(method, METHOD_DRAWS)
                                 ? "give it a prior, or make it a constant"
                                 : "use local or least-squares, which need only 'start'");
    return 0;
}

static bool has_objective(const project_t *project) {
    if (project->measured || project->model.objective)
        return true;
    const output_spec_t *output = project->scans[0].output;
    if (output->kind == OUTPUT_JSON || output->kind == OUTPUT_NUMBER)
        return true;
    return output->pattern_count == 1;
}

static int check_objective(const project_t *project, err_t *err) {
    bool needed = !search_is_sweep(project) || !isnan(project->limits.target);
    if (needed && !has_objective(project))
        return location_fail(project_model_location(project, "mode"), err,
                             "there is no objective to improve; add a measured scan, an output "
                             "with one value, or model.objective");
    return 0;
}

static int check_front(const project_t *project, err_t *err) {
    if (!project_has_front(project))
        return 0;
    location_t where = project_model_location(project, "objectives");
    if (!method_has(modes_find(project), METHOD_SWEEP | METHOD_FINDS_FRONTS))
        return location_fail(
            where, err,
            "mode %s improves one objective; for several, use global, genetic or a sweep",
            project->model.mode);
    if (project->model.polish)
        return location_fail(where, err,
                             "with several objectives no one model is best; remove 'polish'");
    if (!isnan(project->limits.target))
        return location_fail(where, err,
                             "'limits.target' is for one objective; remove it, and write what is "
                             "needed as constraints");
    return 0;
}

static int check_dimensions(const project_t *project, const method_t *method, err_t *err) {
    const model_spec_t *model = &project->model;
    if (model->fitted_count)
        return 0;
    if (!method_has(method, METHOD_LISTED) && space_dimensions(model, SPACE_ALL) == 0)
        return location_fail(project_model_location(project, "parameters"), err,
                             "mode %s has nothing to vary; give a parameter a 'start', or 'min' "
                             "and 'max'",
                             method->name);
    if (model->polish && space_dimensions(model, SPACE_REAL) == 0)
        return location_fail(project_model_location(project, "polish"), err,
                             "there is no real-valued parameter to polish; remove 'polish'");
    return 0;
}

/* A cheap integer or choice is proposed like any other, and finds its calculations made. */
static void choose_fitted(project_t *project) {
    model_spec_t *model = &project->model;
    for (int i = 0; i < model->parameter_count; i++) {
        parameter_t *p = &model->parameters[i];
        if (p->cost == COST_CHEAP && space_is_range(p) && !p->integer && !p->periodic) {
            p->kind = PARAMETER_FITTED;
            model->fitted_count++;
        }
    }
    if (model->fitted_count == 0)
        return;

    project->keeps_leaves = true;
    model->constraint_waits =
        arena_calloc(&project->arena, (size_t)model->constraint_count, sizeof(bool));
    for (int i = 0; i < model->constraint_count; i++)
        model->constraint_waits[i] = constraints_name_cheap(project, model->constraints[i]);
}

/* Whether a script is seen to read its task, and nothing says what it takes from there. */
static bool reads_unannounced(const program_t *program) {
    return program->uses.reads_json && !program->per_study && !ynode_get(program->node, "uses");
}

static bool some_script_reads_unannounced(const project_t *project) {
    bool found = false;
    for (int i = 0; i < project->scan_count; i++)
        found = found || reads_unannounced(project->scans[i].calculator);
    for (int i = 0; i < project->step_count; i++)
        found = found || reads_unannounced(&project->steps[i]);
    return found;
}

static int check_unused(project_t *project, bool is_search, err_t *err) {
    for (int i = 0; i < project->model.parameter_count; i++) {
        const parameter_t *p = &project->model.parameters[i];
        if (p->cost != COST_UNUSED || (!space_is_range(p) && !space_is_choice(p)))
            continue;
        location_error(p->location, err,
                       "nothing uses '%s', so varying it changes nothing; put {{ %s }} in the "
                       "command or an input, make it a constant, or, if the program reads it from "
                       "its task or is to run again for each value, write 'uses: all'",
                       p->name, p->name);
        if (is_search || some_script_reads_unannounced(project))
            return -1;
        if (search_total(project) != 1)
            strings_add_once(&project->warnings, err->text);
    }
    return 0;
}

/* Keys that only a search, or only a fit, has a use for. */
static int check_search_keys(const project_t *project, const method_t *method, err_t *err) {
    const model_spec_t *model = &project->model;
    bool has_its_own_end =
        method_has(method, METHOD_LISTED) || !method_has(method, METHOD_NEEDS_BOUNDS);
    if (model->budget && method_has(method, METHOD_SWEEP) && has_its_own_end && !model->polish)
        return location_fail(project_model_location(project, "budget"), err,
                             "the models of mode %s are fixed beforehand, so it takes no budget; "
                             "write limits: {models: %ld}, or choose a search such as mode: global",
                             method->name, model->budget);
    if (model->warm && search_is_sweep(project))
        return location_fail(project_model_location(project, "warm"), err,
                             "'warm' is for a search; a sweep reuses earlier results anyway");
    if (model->uncertainty == UNCERTAINTY_LINEAR)
        return 0;
    location_t where = project_model_location(project, "uncertainty");
    if (model->uncertainty == UNCERTAINTY_PROFILE && subspace_least(model))
        return location_fail(where, err,
                             "a field has too many elements for profiles; use linear or posterior");
    if (search_is_sweep(project))
        return location_fail(where, err, "errors need a search; add polish: true");
    if (!search_has_residuals(project))
        return location_fail(where, err,
                             "errors need a fit that minimises a sum of squares: measured data, "
                             "no objective or goal of its own, and no absolute R-factor");
    return 0;
}

int search_check(project_t *project, err_t *err) {
    const method_t *method = modes_named(project);
    if (!method)
        return refuse_unknown_mode(project, err);

    if (check_front(project, err) < 0 || check_keys(project, method, err) < 0 ||
        check_search_keys(project, method, err) < 0)
        return -1;
    bool is_search = !search_is_sweep(project);
    if (is_search && !project_has_front(project))
        choose_fitted(project);
    for (int i = 0; i < project->model.parameter_count; i++)
        if (check_parameter(&project->model.parameters[i], method, err) < 0)
            return -1;
    if (method->check && method->check(project, err) < 0)
        return -1;
    if (check_objective(project, err) < 0 || check_dimensions(project, method, err) < 0)
        return -1;
    if (check_unused(project, is_search, err) < 0)
        return -1;
    return reach_check(project, is_search, err);
}
