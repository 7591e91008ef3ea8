/* The files that differ from task to task: those of parameters, and those that templates in `files`
 * and `depends` name. All that a task might get are part of the study, so that an edit is noticed;
 * but in a task's key only its own count. */
#ifndef TASKFARM_IDENTITY_TASK_FILES_H
#define TASKFARM_IDENTITY_TASK_FILES_H

#include "identity/manifest.h"
#include "tree/tree.h"

/* Tracks them all, and adds them to the study's manifest. */
void task_files_add(manifest_t *study);

/* `path` is absolute. `copy` is its name in the task's directory, or NULL if it is not copied. */
typedef void task_file_fn(void *context, const char *path, const char *copy);
/* Visits those of the program that runs at a node. */
void task_files_each(const tree_t *tree, const node_t *node, const program_t *program,
                     task_file_fn *visit, void *context);

#endif
