/* The columns of a listing that the user has named: parameters, output values or scans. Rows need
 * not have the same names, so a first pass over them gathers the names that occur. */
#ifndef TASKFARM_REPORT_COLUMN_GROUP_H
#define TASKFARM_REPORT_COLUMN_GROUP_H

#include "report/tabulate.h"

#include "report/view.h"
#include "util/dict.h"

/* Set `prefix`, and for parameters `view`, and zero the rest. */
typedef struct {
    const char *prefix; /* such as "values.", for a name that another column has */
    bool always_prefix;
    const view_t *view;
    project_t *project; /* the study's, once an array has needed it for its names */
    buf_t flat;
    strings_t names; /* raw JSON, without quotes */
    dict_t known;    /* the same */
} column_group_t;

/* Notes the names of a flat JSON object. */
void column_group_gather(column_group_t *group, const char *json);
/* Adds a column for each name. They avoid the earlier columns, and "seconds" and "error", with
 * which listings end. */
void column_group_add_columns(const column_group_t *group, tabulator_t *tabulator);
/* Adds a cell for each name, with its value in a flat JSON object. */
void column_group_add_cells(column_group_t *group, const char *json, tabulator_t *tabulator);
void column_group_clear(column_group_t *group);

#endif
