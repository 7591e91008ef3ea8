/* The statistics of a sweep's values, and its yield. */
#ifndef TASKFARM_REPORT_TOLERANCE_H
#define TASKFARM_REPORT_TOLERANCE_H

#include "design/statistics.h"
#include "report/sweep.h"

typedef struct {
    sweep_t sweep;
    statistics_t *columns;
    /* The share of all models that are feasible, which a failed one is not known to be. The mean is
     * NaN without constraints. */
    statistics_t yield;
} tolerance_t;

/* Clear it in any case. */
int tolerance_find(tolerance_t *tolerance, const view_t *view, const project_t *project,
                   err_t *err);
void tolerance_clear(tolerance_t *tolerance);
/* Appends the yield in words, without an end. */
void tolerance_describe_yield(const tolerance_t *tolerance, buf_t *out);
/* Says what the statistics lack, and which are not to be trusted. */
void tolerance_warnings(const tolerance_t *tolerance, strings_t *warnings);

#endif
