/* A rank's private directory for its tasks.
 *
 * It holds a file, named for the host, that stays locked while the rank lives. That is how a later
 * run knows a directory that a killed job has left behind.
 */
#ifndef TASKFARM_WORKER_SCRATCH_H
#define TASKFARM_WORKER_SCRATCH_H

#include "project/project.h"

typedef struct {
    char *path; /* NULL if it could not be made */
    int lock;
    err_t failure;
} scratch_t;

void scratch_make(scratch_t *scratch, const project_t *project);
void scratch_remove(scratch_t *scratch);
/* Removes those of this user's dead ranks on this host. */
void scratch_remove_old(const project_t *project);

#endif
