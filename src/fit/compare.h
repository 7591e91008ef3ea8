/* One scan's calculated curve against its measurement: modulation, then scale, then R-factor. */
#ifndef TASKFARM_FIT_COMPARE_H
#define TASKFARM_FIT_COMPARE_H

#include "project/project.h"

typedef struct {
    double *curve;      /* as it is compared; the caller frees it, also after a failure */
    double scale;       /* 1 unless it is fitted */
    double rfactor;     /* NaN if the scan has no measurement */
    double denominator; /* of the R-factor */
} comparison_t;

/* `calculated` has a value for each of the scan's positions. */
int compare_scan(const scan_t *scan, const double *calculated, comparison_t *comparison,
                 err_t *err);

#endif
