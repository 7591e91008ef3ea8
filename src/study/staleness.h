/* Which stored results are stale: those for which something that was read (identity/reads.h) is no
 * longer as it was. A study that has such a result is not continued, and no study reuses one. */
#ifndef TASKFARM_STUDY_STALENESS_H
#define TASKFARM_STUDY_STALENESS_H

#include "identity/reads.h"
#include "project/project.h"
#include "store/store.h"

typedef struct staleness staleness_t;

/* Reads the store's lists. Files are looked at only as the questions below need it, and once. */
staleness_t *staleness_open(store_t *store, const project_t *project, err_t *err);
void staleness_close(staleness_t *staleness);

typedef struct {
    strings_t names; /* such as "file lib/rate.so" and "variable CUTOFF" */
    bool were_read;  /* some task is known to have read one of them; else they only lie nearby */
} changes_t;

/* What has changed for the results of a study, the reused ones included. Empty if nothing has. */
changes_t staleness_of_study(staleness_t *staleness, long study);
/* Visits the items of all the lists that they rest on. */
void staleness_each_read(staleness_t *staleness, long study, read_fn *visit, void *context);
/* Appends the names of the files that its tasks were seen to read. */
void staleness_list_inputs(staleness_t *staleness, long study, strings_t *names);
/* Keeps the store's look-ups from the results of `first_study` and later that are stale, or that
 * hold only for the task that they were calculated for. */
void staleness_set_aside(staleness_t *staleness, store_t *store, long first_study);

/* Finds the newest study of the project that is not stale, and leaves `study` empty if there is
 * none. `newest` gets the number of its newest study, stale or not; or 0. */
int staleness_find_study(staleness_t *staleness, store_t *store, study_t *study, long *newest,
                         err_t *err);

/* In the place of a program, for the lists of the files that tasks have written. */
#define LABEL_OF_WRITTEN "written"

/* How a stored list names the program whose task has read it. */
typedef struct {
    char text[32];
} program_label_t;
program_label_t staleness_label(const project_t *project, const program_t *program);

/* Says, a line each, what began a study beside any change of its manifest. */
#define ARTEFACT_CAUSES "causes"

#endif
