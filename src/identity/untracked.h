/* Finds the files that results may depend on, although they are not tracked: those under the
 * project's directory, and those at the outside paths that the project names.
 *
 * It has to stay cheap beside a million files, so it takes the nearest first, only the first of a
 * numbered series, and stops at a limit.
 */
#ifndef TASKFARM_IDENTITY_UNTRACKED_H
#define TASKFARM_IDENTITY_UNTRACKED_H

#include "project/project.h"

/* Appends their names, which start from the project's directory if they lie in it. */
void untracked_find(const project_t *project, const char *out_dir, strings_t *names);

#endif
