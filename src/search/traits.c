/* What can be told about a project's search without starting it. */
#include "search/modes.h"

#include "util/text.h"

/* The width of a sweep that has no end: more than any number of slots. */
enum { ENDLESS_WIDTH = 1000000 };

bool search_is_sweep(const project_t *project) {
    return method_has(modes_find(project), METHOD_SWEEP) && !project->model.polish;
}

bool search_minimizes_misfit(const project_t *project) {
    const model_spec_t *model = &project->model;
    bool own_objective = model->objective && !streq(expr_text(model->objective), "rfactor");
    return project->measured && !own_objective && !model->maximize;
}

bool search_has_residuals(const project_t *project) {
    return search_minimizes_misfit(project) && misfit_is_squares(project);
}

bool search_needs_residuals(const project_t *project) {
    bool asks = method_has(modes_find(project), METHOD_NEEDS_RESIDUALS) || project->model.polish;
    return asks && search_has_residuals(project);
}

bool search_may_repeat(const project_t *project) {
    const method_t *method = modes_find(project);
    if (project->model.polish || !method->may_repeat)
        return true;
    return method->may_repeat(project);
}

long search_total(const project_t *project) {
    return search_is_sweep(project) ? modes_population(project) : 0;
}

long search_width(const project_t *project) {
    const method_t *method = modes_find(project);
    if (method->width)
        return method->width(space_dimensions(&project->model, SPACE_ALL));

    long population = modes_population(project);
    return population ? population : ENDLESS_WIDTH;
}

bool search_can_run_steadily(const project_t *project) {
    return method_has(modes_find(project), METHOD_STEADY);
}

bool search_has_fixed_width(const project_t *project) {
    return modes_find(project)->width != NULL;
}
