/* The files whose contents are part of a study, as they were when the run began.
 *
 * Rank 0 hashes each once. The list travels in the snapshot, so workers need only compare stamps.
 */
#ifndef TASKFARM_IDENTITY_TRACKING_H
#define TASKFARM_IDENTITY_TRACKING_H

#include "project/project.h"

typedef struct {
    hash_t hash;
    uint64_t stamp; /* as contents_stamp gives it */
    file_use_t use; /* the strictest of its uses */
} tracked_state_t;

/* Hashes a file or directory, unless it is on the list already, and notes this use of it. */
int tracking_hash(const project_t *project, const char *path, file_use_t use, hash_t *hash,
                  err_t *err);

/* Whether the file is on the list, and in what state. */
bool tracking_find(const project_t *project, const char *path, tracked_state_t *state);

typedef void tracking_fn(void *context, const char *path, tracked_state_t state);
void tracking_each(const project_t *project, tracking_fn *visit, void *context);
/* A path from the project's directory, if it lies there. It points into `path`. */
const char *tracking_name(const project_t *project, const char *path);

/* Appends the names of the files that commands name and may write, and that have changed or
 * appeared since. */
void tracking_changed_named(const project_t *project, strings_t *names);

#endif
