/* Tells the linker of calc/linker.h about work that has ended. */
#ifndef TASKFARM_STUDY_LINKING_H
#define TASKFARM_STUDY_LINKING_H

#include "study/totals.h"
#include "study/work.h"

void linking_post(totals_t *totals, work_t *work);

#endif
