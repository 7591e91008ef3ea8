/* Rows of cells as an aligned table, CSV or JSON lines. */
#ifndef TASKFARM_REPORT_TABULATE_H
#define TASKFARM_REPORT_TABULATE_H

#include <stdio.h>

#include "util/buf.h"

typedef enum { FORMAT_TABLE, FORMAT_CSV, FORMAT_JSONL } format_t;
/* NULL-terminated. */
extern const char *const format_names[];

/* Set `out` and `format`, and zero the rest. */
typedef struct {
    FILE *out;
    format_t format;
    strings_t columns;
    int column; /* of the next cell */
    buf_t line;
    bool has_header; /* it has been written */
    strings_t held;  /* a table's cells that are yet to be written */
    int *widths;     /* of a table's columns, taken from its first rows */
} tabulator_t;

/* All columns come before the first cell. */
void tabulate_column(tabulator_t *tabulator, const char *name);
/* Each adds the next cell; a row ends with its last. NULL, and a number that is not finite, leave
 * the cell empty. */
void tabulate_text(tabulator_t *tabulator, const char *text);
void tabulate_number(tabulator_t *tabulator, double value);
/* A JSON number, string or null. */
void tabulate_json(tabulator_t *tabulator, const char *json, size_t size);
/* Writes what is left, and frees the tabulator's memory. */
void tabulate_finish(tabulator_t *tabulator);
/* Frees its memory, and writes nothing more: not even the header. */
void tabulate_abandon(tabulator_t *tabulator);

#endif
