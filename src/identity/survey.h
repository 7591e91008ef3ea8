/* A record of untracked files, by which a later run can tell that they have changed.
 *
 * Evidence tells outputs from inputs: a file is an output if it was made or added to during a run,
 * or if the run's own messages went to it.
 */
#ifndef TASKFARM_IDENTITY_SURVEY_H
#define TASKFARM_IDENTITY_SURVEY_H

#include "project/project.h"

typedef struct {
    const project_t *project;
    strings_t names;       /* from untracked_find */
    double last_run_ended; /* by the disk's clock */
    bool start_afresh;     /* no result rests on the old contents */
} survey_request_t;

/* Makes a new survey from an old one, which may be empty, and appends the changed files' names. */
void survey_renew(const survey_request_t *request, const buf_t *old, buf_t *renewed,
                  strings_t *changed);

#endif
