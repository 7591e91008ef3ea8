/* The models that a warm search begins with.
 *
 * They are those of earlier studies that lie within the present bounds and whose calculations are
 * all in the store; and the best of the latest study that has one, even if it must be calculated
 * again. The list is made once and stored with the study, because earlier studies may yet grow. */
#ifndef TASKFARM_STUDY_WARM_H
#define TASKFARM_STUDY_WARM_H

#include "search/search.h"
#include "study/totals.h"

/* Zeroed, it is empty. */
typedef struct {
    warm_models_t models;
    buf_t values;
} warm_t;

int warm_open(warm_t *warm, totals_t *totals, err_t *err);
void warm_clear(warm_t *warm);

#endif
