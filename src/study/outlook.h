/* How many of a project's tasks a run would reuse, and how many it would calculate. */
#ifndef TASKFARM_STUDY_OUTLOOK_H
#define TASKFARM_STUDY_OUTLOOK_H

#include "project/project.h"
#include "store/store.h"

typedef struct {
    long study;       /* that a run would continue; 0 if it would begin one */
    bool is_complete; /* that study */
    buf_t changes;    /* why it would begin one, in a store that has others */
    strings_t inputs; /* that the tasks of that study, or of the last, were seen to read */
    long stored;      /* for a search: the calculations that it may reuse */

    /* For a sweep. A task that is equal to an earlier one of the run counts as reused. */
    long models, reused, to_run, failed;
    bool has_more_models; /* than could be gone through in a moment */
    bool has_more_tasks;  /* whose entries a step has yet to list */
} outlook_t;

/* The store is NULL if there is none. The caller frees `changes` and `inputs`. */
int outlook_find(const project_t *project, store_t *store, const char *out_dir, outlook_t *outlook,
                 err_t *err);

#endif
