/* One model of a project and its tasks, outside any run: for check and try. */
#ifndef TASKFARM_CLI_PREVIEW_H
#define TASKFARM_CLI_PREVIEW_H

#include "calc/task.h"
#include "cli/options.h"
#include "tree/tree.h"

typedef struct {
    project_t *project;
    cut_t *cuts; /* per scan */
    tree_t tree;
} preview_t;

/* Something to do at a node of the preview's tree. */
typedef struct {
    const node_t *node;
    work_kind_t kind;
    int step; /* which prepare step, for WORK_STEP */
} preview_work_t;

/* In place of a model's number: the first model that meets the constraints. */
enum { PREVIEW_ANY_MODEL = -1 };

/* Loads the project, and starts the tree of a model. Only a sweep has models after 0 to show.
 * Returns 0, or an exit code after complaining. Close it in any case. */
int preview_open(preview_t *preview, const options_t *options, long model);
/* Only starts the tree, in one that has its project and its cuts. */
int preview_take_model(preview_t *preview, long model, err_t *err);
void preview_close(preview_t *preview);

/* The caller destroys it. */
task_t *preview_task(const preview_t *preview, preview_work_t work);
/* Appends the command as one would type it, for a slot whose directory is `home`. Fails also if an
 * input cannot be rendered. */
int preview_command(const preview_t *preview, preview_work_t work, const char *home, buf_t *out,
                    strings_t *warnings, err_t *err);

#endif
