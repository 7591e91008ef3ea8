#include "load/model_columns.h"

#include "util/text.h"

void model_columns_make_room(loader_t *l, int columns) {
    model_spec_t *model = &l->project->model;
    size_t total = (size_t)model->parameter_count + (size_t)columns;
    parameter_t *all = arena_calloc(l->arena, total, sizeof *all);
    for (int i = 0; i < model->parameter_count; i++)
        all[i] = model->parameters[i];
    model->parameters = all;
}

static parameter_t *find_or_add_parameter(model_spec_t *model, const char *name) {
    for (int i = 0; i < model->parameter_count; i++) {
        if (streq(model->parameters[i].name, name))
            return &model->parameters[i];
    }
    return &model->parameters[model->parameter_count++];
}

parameter_t *model_columns_add(loader_t *l, const char *name, size_t rows) {
    model_spec_t *model = &l->project->model;
    parameter_t *p = find_or_add_parameter(model, name);
    *p = (parameter_t){
        .name = name,
        .location = project_model_location(l->project, "file"),
        .kind = PARAMETER_COLUMN,
        .is_file = p->is_file,
        .values = arena_calloc(l->arena, rows, sizeof(value_t)),
        .value_count = rows,
    };
    model->rows = rows;
    return p;
}
