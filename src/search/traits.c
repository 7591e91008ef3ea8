/* What can be told about a project's search without starting it. */
#include "search/modes.h"

/* The width of a sweep that has no end: more than any number of slots. */
enum { ENDLESS_WIDTH = 1000000 };

bool search_is_sweep(const project_t *project) {
    return method_has(modes_find(project), METHOD_SWEEP) && !project->model.polish;
}

bool search_draws(const project_t *project) {
    return search_is_sweep(project) && method_has(modes_find(project), METHOD_DRAWS);
}

bool search_finds_indices(const project_t *project) {
    return method_has(modes_find(project), METHOD_FINDS_INDICES);
}

bool search_begins_undrawn(const project_t *project) {
    space_t space;
    space_init(&space, &project->model, NULL, SPACE_ALL);
    bool has_start = space_has_start(&space);
    space_clear(&space);
    return has_start && method_has(modes_find(project), METHOD_DRAWS) &&
           !search_finds_indices(project);
}

bool search_may_repeat(const project_t *project) {
    const method_t *method = modes_find(project);
    if (!search_is_sweep(project) || !method->may_repeat)
        return true;
    return method->may_repeat(project);
}

long search_total(const project_t *project) {
    if (!search_is_sweep(project))
        return 0;
    long models = modes_population(project);
    long budget = project->model.budget;
    return budget && (!models || budget < models) ? budget : models;
}

long search_width(const project_t *project) {
    const method_t *method = modes_find(project);
    if (method->width)
        return method->width(project, space_dimensions(&project->model, SPACE_ALL));

    long population = modes_population(project);
    return population ? population : ENDLESS_WIDTH;
}

long search_population(const project_t *project, long width) {
    context_t context = {
        .project = project, .width = width, .least_population = modes_population(project)};
    return context_population(&context);
}
