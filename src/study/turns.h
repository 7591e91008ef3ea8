/* Tasks whose output is one and the same file take turns, or they would read each other's. */
#ifndef TASKFARM_STUDY_TURNS_H
#define TASKFARM_STUDY_TURNS_H

#include "study/work.h"
#include "util/dict.h"

/* Zeroed, no file is in use. */
typedef struct {
    dict_t files;
    long waiting; /* tasks */
} turns_t;

void turns_clear(turns_t *turns);
/* Returns false if the work has to wait, until turns_pass gives it back. */
bool turns_take(turns_t *turns, work_t *work);
/* For work that has ended. Returns the work whose turn it now is, or NULL. */
work_t *turns_pass(turns_t *turns, work_t *work);

#endif
