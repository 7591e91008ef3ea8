/* A guess at the line of a failed task's logs that says what went wrong. */
#ifndef TASKFARM_REPORT_CAUSE_H
#define TASKFARM_REPORT_CAUSE_H

#include "data/result.h"

/* Appends that line, marked with >, and the last `lines` of standard error, unless those have it.
 */
void cause_describe(const result_t *result, int lines, buf_t *out);

/* How the summary of a run begins its list of them. */
#define CAUSES_HEADING "the commonest errors:"

#endif
