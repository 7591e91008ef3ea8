/* The contents of report.html: one page that needs no other file or network, and can be read
 * without its script. */
#ifndef TASKFARM_REPORT_PAGE_H
#define TASKFARM_REPORT_PAGE_H

#include "report/model_sample.h"
#include "report/view.h"

int page_render(const view_t *view, const model_sample_t *sample, buf_t *out, err_t *err);

/* A page opens with a stamp that tells which state of which study it shows. */
void page_stamp(const view_t *view, buf_t *out);
/* The start of that stamp, which is the same in every state of the study. */
void page_study_stamp(const study_t *study, buf_t *out);

#endif
