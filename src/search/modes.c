#include "search/modes.h"

#include "util/text.h"

/* A row for each mode, in the order in which messages list them. */
#define EACH_METHOD(ROW)                                                                           \
    ROW(single_method)                                                                             \
    ROW(grid_method)                                                                               \
    ROW(table_method)                                                                              \
    ROW(sample_method)                                                                             \
    ROW(sensitivity_method)                                                                        \
    ROW(global_method)                                                                             \
    ROW(swarm_method)                                                                              \
    ROW(genetic_method)                                                                            \
    ROW(cmaes_method)                                                                              \
    ROW(local_method)                                                                              \
    ROW(least_squares_method)                                                                      \
    ROW(external_method)

#define DECLARATION(method) extern const method_t method;
EACH_METHOD(DECLARATION)

#define ADDRESS(method) &(method),
const method_t *const modes_all[] = {EACH_METHOD(ADDRESS) NULL};

extern const method_t global_front_method, genetic_front_method;
/* For several objectives, each stands in for the method of its name. */
static const method_t *const front_methods[] = {&global_front_method, &genetic_front_method};

extern const method_t only_cheap_method;

const method_t *modes_named(const project_t *project) {
    for (int i = 0; modes_all[i]; i++)
        if (streq(modes_all[i]->name, project->model.mode))
            return modes_all[i];
    return NULL;
}

static bool has_only_cheap(const project_t *project, space_kind_t kind) {
    return project->model.fitted_count && space_dimensions(&project->model, kind) == 0;
}

const method_t *modes_find(const project_t *project) {
    const method_t *method = modes_named(project);
    for (int i = 0; project_has_front(project) && i < COUNT_OF(front_methods); i++)
        if (streq(front_methods[i]->name, method->name))
            return front_methods[i];
    if (has_only_cheap(project, SPACE_ALL) && !method_has(method, METHOD_LISTED))
        return &only_cheap_method;
    const method_t *other = method->choose ? method->choose(project) : NULL;
    return other ? other : method;
}

static bool can_polish(const method_t *method, const project_t *project) {
    if (!method_has(method, METHOD_LOCAL))
        return false;
    err_t ignored;
    return !method->check || method->check(project, &ignored) == 0;
}

/* A method that works on the residuals is preferred: it needs fewer models, and gives errors. */
const method_t *modes_polisher(const project_t *project) {
    if (has_only_cheap(project, SPACE_REAL))
        return &only_cheap_method;
    const method_t *first = NULL;
    for (int i = 0; modes_all[i]; i++) {
        const method_t *method = modes_all[i];
        if (!can_polish(method, project))
            continue;
        if (method_has(method, METHOD_NEEDS_RESIDUALS))
            return method;
        if (!first)
            first = method;
    }
    return first;
}

long modes_population(const project_t *project) {
    const method_t *method = modes_find(project);
    if (project->model.population && !method_has(method, METHOD_LISTED))
        return project->model.population;
    return method->population(project, space_dimensions(&project->model, SPACE_ALL));
}
