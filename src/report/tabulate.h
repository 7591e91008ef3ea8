/* Rows of cells as an aligned table, CSV or JSON lines. */
#ifndef TASKFARM_REPORT_TABULATE_H
#define TASKFARM_REPORT_TABULATE_H

#include <stdio.h>

#include "util/buf.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSONL } format_t;
extern const char *const format_names[];

/* Set `out` and `format`, add the column names, and zero the rest. */
typedef struct {
    FILE *out;
    format_t format;
    strings_t columns;
    int column;
    buf_t line;
    strings_t held; /* a table's first cells, from which its widths are taken */
    int *widths;
    bool begun;
} tabulator_t;

/* Each adds the next cell; a row ends with its last. NULL and NaN leave the cell empty. */
void tabulate_text(tabulator_t *tabulator, const char *text);
void tabulate_number(tabulator_t *tabulator, double value);
/* A JSON number, string or null. */
void tabulate_json(tabulator_t *tabulator, const char *json, size_t size);
/* Writes what is left and frees the sheet's memory. */
void tabulate_finish(tabulator_t *tabulator);

#endif
