/* Finds tasks that pass their values through one and the same file at the same time.
 *
 * A task that writes a file and then reads it may get what another has written meanwhile. The file
 * is theirs to share if the program's `writes` or `ignore` has it. */
#ifndef TASKFARM_STUDY_CLASHES_H
#define TASKFARM_STUDY_CLASHES_H

#include "data/result.h"
#include "project/project.h"
#include "util/dict.h"

/* Zeroed, it knows of no task. */
typedef struct {
    dict_t uses; /* by the file's name: when the last task that read it back was running */
} clashes_t;

void clashes_clear(clashes_t *clashes);
/* Notes a result. Returns the name of a file that it has shared with an earlier one, which the
 * caller frees; or NULL. */
char *clashes_find(clashes_t *clashes, const project_t *project, const program_t *program,
                   const result_t *result);

#endif
