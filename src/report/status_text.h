/* A run's status, as in status.json, in words. */
#ifndef TASKFARM_REPORT_STATUS_TEXT_H
#define TASKFARM_REPORT_STATUS_TEXT_H

#include "project/project.h"
#include "store/store.h"

/* One line without a newline; with `bar`, short enough for a terminal. */
void status_text_progress(const cJSON *status, bool bar, buf_t *out);
void status_text_totals(const cJSON *status, buf_t *out);
/* A line for each parameter of best.json's model that lies on a bound. */
void status_text_bounds(const cJSON *best, const project_t *project, strings_t *lines);
/* All that `taskfarm status` shows. */
void status_text_status(const cJSON *status, buf_t *out);
/* The last `lines` lines of a log, indented. */
void status_text_tail(const char *log, int lines, buf_t *out);

#endif
