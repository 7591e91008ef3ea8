/* The files that a run leaves beside its store. Each is replaced whole. */
#ifndef TASKFARM_REPORT_OUTPUTS_H
#define TASKFARM_REPORT_OUTPUTS_H

#include "report/view.h"

/* models.csv, best.json and report.html. */
int outputs_write(const view_t *view, const char *out_dir, err_t *err);
int outputs_write_report(const view_t *view, const char *out_dir, err_t *err);
/* Removes those files if another study wrote them, whose best model must not pass for this one's.
 */
void outputs_drop_foreign(const study_t *study, const char *out_dir);
/* Whether those files were written from this very state of this study. */
bool outputs_are_current(const view_t *view, const char *out_dir);

#endif
