/* One model of a project, for check and try. */
#ifndef TASKFARM_CLI_PREVIEW_H
#define TASKFARM_CLI_PREVIEW_H

#include "calc/task.h"
#include "cli/cli.h"
#include "tree/tree.h"

typedef struct {
    project_t *project;
    cut_t *cuts;
    tree_t tree;
} preview_t;

/* Takes the first model that meets the constraints, or the sweep's model `wanted` if that is not
 * negative. Returns 0, or an exit code after complaining. Close it in any case. */
int preview_open(preview_t *preview, const options_t *options, long wanted);
void preview_close(preview_t *preview);
/* The task, or step, at a node. The caller destroys it. */
task_t *preview_task(const preview_t *preview, const node_t *node, int step);
/* Appends a task's command as one would type it. */
int preview_command(const preview_t *preview, const node_t *node, int step, const char *home,
                    buf_t *out, err_t *err);

#endif
