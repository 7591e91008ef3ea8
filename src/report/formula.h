/* A scan's comparison as a formula, and the project's objective in words. Both are HTML. */
#ifndef TASKFARM_REPORT_FORMULA_H
#define TASKFARM_REPORT_FORMULA_H

#include "project/project.h"

void formula_of_scan(const scan_t *scan, buf_t *out);
void formula_of_objective(const project_t *project, buf_t *out);

#endif
