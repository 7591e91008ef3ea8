/* How many models a study's search may run at once. That follows the slots, and is stored with the
 * models from which it has applied, so that a replay on other slots proposes what was proposed. */
#ifndef TASKFARM_STUDY_WIDTHS_H
#define TASKFARM_STUDY_WIDTHS_H

#include "search/search.h"
#include "study/totals.h"
#include "tree/tree.h"

/* How many models so many slots hold, given the cuts of the project's scans. */
long widths_of_slots(const project_t *project, const cut_t *cuts, long slots);

/* `widths` is a list of width_t. */
int widths_read(const totals_t *totals, buf_t *widths, err_t *err);
/* Makes the last one suit `slots`, for the models from `begun` on, and stores the list. */
void widths_follow(totals_t *totals, long slots, long begun, buf_t *widths);

#endif
