/* Private to the slots: the end of an attempt. Does it count, and what of it is saved? */
#ifndef TASKFARM_CALC_SLOT_END_H
#define TASKFARM_CALC_SLOT_END_H

#include "calc/slot_state.h"

/* Frees the slot, and hands the task back with its result. */
void slot_finish(slot_t *slot, task_end_t end);
/* The same after an error of our own, which may be a trouble and no failure. */
void slot_fail(slot_t *slot, const err_t *err);

#endif
