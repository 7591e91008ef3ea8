/* The one reader of tables: measurements, model tables and calculator output.
 *
 * It takes files as people save them. What it cannot tell for certain is an error that begins
 * "NAME:LINE:". dialect.c makes every guess about how a file is written, cells.c splits it, and
 * table.c reads its columns.
 */
#ifndef TASKFARM_TABLE_TABLE_H
#define TASKFARM_TABLE_TABLE_H

#include "data/number.h"
#include "table/form.h"
#include "util/err.h"

typedef struct table table_t;

/* The form's texts must outlive the table. */
table_t *table_parse(const char *data, size_t size, const table_form_t *form, err_t *err);
void table_destroy(table_t *table);

/* Appends what was read, as in: lines 2 to 9, comma, header on line 1. */
void table_describe(const table_t *table, buf_t *out);
/* Appends a line for each thing that the user should know of, such as rows that were not read. */
void table_warnings(const table_t *table, strings_t *warnings);
const char *table_name(const table_t *table);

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
/* The index of a column, or -1. Unless a header matches exactly, it does in any case, and then also
 * without its unit. */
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
/* Fails if a column's numbers are ambiguous as a whole. */
int table_check_column(const table_t *table, int column, err_t *err);
/* Gives a cell's number, or NaN for a gap. An axis may have dates. `precision` may be NULL. */
int table_value(const table_t *table, size_t row, int column, bool is_axis, double *value,
                precision_t *precision, err_t *err);
/* A column's numbers, which have no gaps, for the caller to free. `precision` may be NULL. */
double *table_numbers(const table_t *table, int column, precision_t *precision, err_t *err);

#endif
