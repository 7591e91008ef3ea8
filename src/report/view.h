/* A stored study, as the reports see it. */
#ifndef TASKFARM_REPORT_VIEW_H
#define TASKFARM_REPORT_VIEW_H

#include <stdio.h>

#include "project/project.h"
#include "store/store.h"

/* Borrows what it points to. */
typedef struct {
    store_t *store;
    const study_t *study;
} view_t;

/* The project as it was when the study began. The caller destroys it. */
project_t *view_project(const view_t *view, err_t *err);
/* Appends the best model as in best.json, or null. */
int view_best(const view_t *view, buf_t *out, err_t *err);

/* Walks the members of a flat JSON object that this program printed, without parsing it. Start with
 * `next` at the object. Names and values are raw JSON; a name is without its quotes. */
typedef struct {
    const char *next, *name, *value;
    size_t name_size, value_size;
} member_t;
bool member_next(member_t *member);
/* A raw JSON string's text, given with its quotes. */
void member_unquote(const char *json, size_t size, buf_t *out);

#endif
