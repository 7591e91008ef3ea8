/* The one reader of tables: measurements, model tables and calculator output.
 *
 * It takes files as people save them. What it cannot tell for certain is an error that begins
 * "NAME:LINE:", never a guess. dialect.c works out how a file is written, cells.c splits it, and
 * table.c reads its columns.
 */
#ifndef TASKFARM_TABLE_TABLE_H
#define TASKFARM_TABLE_TABLE_H

#include "data/number.h"
#include "table/form.h"
#include "util/err.h"

/* Where a column is: `name` is what it means; it is found by `header` text, or else by `position`
 * (from 1; negative from the end). */
typedef struct {
    const char *name, *header;
    int position;
    bool listed; /* the position is only its place in a list */
} column_t;

typedef struct table table_t;

table_t *table_parse(const char *data, size_t size, const table_form_t *form, err_t *err);
void table_destroy(table_t *table);

/* There is at least one row. */
size_t table_rows(const table_t *table);
int table_columns(const table_t *table);
int table_line(const table_t *table, size_t row);
/* NULL if the table has no header. */
const char *table_header(const table_t *table, int column);
/* The line of the header, or else of the first row. */
int table_header_line(const table_t *table);
/* "" for a missing cell. */
const char *table_cell(const table_t *table, size_t row, int column);
/* The index of a column, or -1. A header matches in any case, unless one matches exactly. */
int table_find(const table_t *table, const column_t *column, err_t *err);
/* Whether the header has the names of all these columns. */
bool table_has_headers(const table_t *table, const column_t *columns, int count);
/* Fails if the header has all their names, but not where a list puts them. */
int table_check_order(const table_t *table, const column_t *columns, int count, err_t *err);
/* The line of a comment that could as well be a row whose first cell starts with #; or 0. */
int table_doubtful_comment(const table_t *table);
/* How many of a column's cells are numbers, with either decimal mark. `odd` gets the first row that
 * is not, if there is one. */
size_t table_count_numbers(const table_t *table, int column, size_t *odd);
/* A column's numbers, for the caller to free. `precision` may be NULL. */
double *table_numbers(const table_t *table, int column, precision_t *precision, err_t *err);

#endif
