/* Warns if a run would reuse results although untracked files have changed since. */
#ifndef TASKFARM_STUDY_STALENESS_H
#define TASKFARM_STUDY_STALENESS_H

#include "study/totals.h"

/* Renews the store's surveys, and appends the warning if one is due. Call it before the store is
 * started, and before this run has written its status. */
int staleness_check(const totals_t *totals, buf_t *warning, err_t *err);

#endif
