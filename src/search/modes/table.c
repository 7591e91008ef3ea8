/* Mode table: a model per row of model.file, which the loader has read into the parameters. */
#include "search/method.h"

static const char *const table_keys[] = {"file",      "format",  "skip", "after",
                                         "delimiter", "decimal", NULL};

static int table_check(const project_t *project, err_t *err) {
    if (!project->model.file)
        return location_fail(project_model_location(project, "mode"), err,
                             "mode table needs a file of models; add it, as in file: models.csv");
    return 0;
}

static long table_population(const project_t *project, int dimensions) {
    (void)dimensions;
    return (long)project->model.rows;
}

static ask_t table_ask(void *state, long index, value_t *values, err_t *err) {
    const context_t *context = state;
    const model_spec_t *model = &context->project->model;
    (void)err;
    if (index >= context->population)
        return ASK_DONE;

    for (int i = 0; i < model->parameter_count; i++) {
        const parameter_t *p = &model->parameters[i];
        values[i] = p->kind == PARAMETER_COLUMN ? p->values[index] : p->start;
    }
    return ASK_MODEL;
}

const method_t table_method = {
    .name = "table",
    .traits = METHOD_SWEEP | METHOD_LISTED | METHOD_NEEDS_KEY | METHOD_VARIES_INTEGERS |
              METHOD_VARIES_CHOICES,
    .own_keys = table_keys,
    .check = table_check,
    .population = table_population,
    .ask = table_ask,
};
