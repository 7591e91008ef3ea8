#include "project/project.h"

#include <stdlib.h>

void project_destroy(project_t *p) {
    if (!p)
        return;
    free(p->chosen);
    arena_clear(&p->arena);
    snapshot_destroy(p->snapshot);
    free(p);
}

location_t project_model_location(const project_t *p, const char *key) {
    const ynode_t *node = ynode_get(p->model.node, key);
    if (node)
        return node->location;
    if (p->model.node)
        return p->model.node->key_location;
    return p->root->location;
}

void program_each_template(const program_t *program, template_fn *visit, void *context) {
    for (int i = 0; i < program->argc; i++)
        visit(context, program->command[i]);
    for (int i = 0; i < program->input_count; i++)
        visit(context, program->inputs[i].template);
    for (int i = 0; i < program->env_count; i++)
        visit(context, program->env[i].template);
    if (program->output.file)
        visit(context, program->output.file);
}
