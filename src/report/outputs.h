/* The files that a run leaves beside its store. Each is replaced whole. */
#ifndef TASKFARM_REPORT_OUTPUTS_H
#define TASKFARM_REPORT_OUTPUTS_H

#include "report/view.h"

/* Writes models.csv, best.json and report.html. */
int outputs_write(const view_t *view, const char *out_dir, err_t *err);
/* Writes only report.html. */
int outputs_write_report(const view_t *view, const char *out_dir, err_t *err);
/* Removes the three files if another study wrote them, so that its best model cannot pass for this
 * study's. */
void outputs_drop_foreign(const study_t *study, const char *out_dir);
/* Whether the files were written from this very state of this study. */
bool outputs_are_current(const view_t *view, const char *out_dir);

#endif
