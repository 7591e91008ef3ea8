/* Modes table and single: a model per row of model.file, or just the start values. */
#include "search/method.h"

static int table_check(const project_t *p, err_t *err) {
    return p->model.file
               ? 0
               : location_fail(project_model_location(p, "mode"), err,
                               "mode table needs a file of models; add it, as in file: models.csv");
}

static long table_population(const project_t *p, int dimensions) {
    (void)dimensions;
    return p->model.file ? (long)p->model.rows : 1;
}

static ask_t table_ask(void *state, long index, value_t *values, err_t *err) {
    const context_t *c = state;
    const model_spec_t *m = &c->project->model;
    (void)err;
    if (index >= c->population)
        return ASK_DONE;
    for (int i = 0; i < m->parameter_count; i++)
        values[i] = m->parameters[i].kind == PARAMETER_COLUMN ? m->parameters[i].values[index]
                                                              : m->parameters[i].start;
    return ASK_MODEL;
}

const method_t table_method = {.name = "table",
                               .traits = METHOD_SWEEP | METHOD_INTEGERS | METHOD_CHOICES,
                               .check = table_check,
                               .population = table_population,
                               .ask = table_ask};

const method_t single_method = {.name = "single",
                                .traits = METHOD_SWEEP | METHOD_INTEGERS | METHOD_CHOICES,
                                .population = table_population,
                                .ask = table_ask};
