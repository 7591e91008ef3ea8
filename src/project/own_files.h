/* Taskfarm's own files among a user's, which no glob of a project is meant to match. */
#ifndef TASKFARM_PROJECT_OWN_FILES_H
#define TASKFARM_PROJECT_OWN_FILES_H

#include "util/buf.h"

#define SWEEP_FILE_START "# Written by 'taskfarm sweep'"

/* An empty file that marks an output directory. */
#define OWNERSHIP_MARK ".taskfarm"

/* Takes out of a glob's matches, which start from the project's directory: the project file, those
 * of sweeps, and the output directories that a wildcard has led to, with all that is in them. */
void own_files_leave_out(const char *dir, const char *project_name, const char *pattern,
                         strings_t *paths);

#endif
