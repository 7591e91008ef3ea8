/* Checks that the files that a program depends on are what they were when the run began.
 *
 * Their contents are part of the study, so a result from a changed file would be stored under the
 * wrong identity. The check runs before every launch; it reads contents only if times or sizes have
 * changed.
 */
#ifndef TASKFARM_CALC_TRACKED_H
#define TASKFARM_CALC_TRACKED_H

#include "project/project.h"

/* Zeroed, it has seen no file yet. */
typedef struct {
    struct tracked_file *files;
    size_t count;
} tracked_t;

/* Fails if one of the program's files has changed. */
int tracked_check(tracked_t *tracked, const project_t *project, const program_t *program,
                  err_t *err);
void tracked_clear(tracked_t *tracked);

#endif
