/* A guess at the line of a failed task's logs that says what went wrong. */
#ifndef TASKFARM_REPORT_CAUSE_H
#define TASKFARM_REPORT_CAUSE_H

#include "data/result.h"

/* Returns the line for the caller to free, or NULL if none looks like it. */
char *cause_find(const result_t *result);

#endif
