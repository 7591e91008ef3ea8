/* Warnings at the start of a run about cores that will stay idle, and settings that will do
 * nothing. */
#ifndef TASKFARM_DISPATCH_ADVICE_H
#define TASKFARM_DISPATCH_ADVICE_H

#include "dispatch/observer.h"
#include "study/totals.h"
#include "worker/rank_context.h"

void advice_give(const rank_t *rank, const totals_t *totals, const observer_t *observer);

#endif
