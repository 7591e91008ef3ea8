/* The fitted scales of a study's best model, in words. */
#ifndef TASKFARM_REPORT_SCALES_H
#define TASKFARM_REPORT_SCALES_H

#include "report/view.h"

/* Appends a line for each to `out`, and a warning for each that is not above zero. */
void scales_describe(const view_t *view, const project_t *project, buf_t *out, strings_t *warnings);

#endif
