/* Every guess about how a table is written: where it starts, its delimiter, its header and its
 * decimal mark. What the table's form says is never guessed.
 *
 * The functions come in the order in which the reader needs them. Each fills in more of dialect_t.
 */
#ifndef TASKFARM_TABLE_DIALECT_H
#define TASKFARM_TABLE_DIALECT_H

#include "table/cells.h"
#include "table/form.h"

typedef enum {
    DECIMAL_POINT,
    DECIMAL_COMMA,
    DECIMAL_DOUBTFUL, /* there are commas, but each could also part thousands */
} decimal_mark_t;

typedef struct {
    char **names; /* NULL if there is no header */
    int count;
    int line;
} table_header_t;

typedef struct {
    int first_line; /* the number of the line that the table's text starts with */
    char delimiter;
    int columns;
    size_t first_row; /* of the data; those above it are titles and headers */
    table_header_t header;
    decimal_mark_t decimal;
    bool decimal_given; /* by the form */
} dialect_t;

/* Starts a dialect. Returns the text after what `skip` and `after` pass over, and after a
 * spreadsheet's "sep=" line. */
char *dialect_find_start(dialect_t *dialect, const table_form_t *form, char *text, err_t *err);
/* Unless it is given, the delimiter is a tab, ';', '|', ',' or WHITE_SPACE. */
int dialect_find_delimiter(dialect_t *dialect, const table_form_t *form, const char *text,
                           err_t *err);
/* Finds the number of columns, the first row of data and the header, among at least one row. */
int dialect_find_rows(dialect_t *dialect, const table_form_t *form, const cells_t *cells,
                      err_t *err);
/* Takes the last comment above the data as the header, if it has a name for each column. `top` is
 * a copy of the start of the text. The names point into it and into `comment`. */
void dialect_find_comment_header(dialect_t *dialect, const cells_t *cells, char *top,
                                 cells_t *comment, arena_t *arena);
void dialect_find_decimal(dialect_t *dialect, const table_form_t *form, const cells_t *cells);
/* Whether the points in a column could as well part thousands. `first` gets the first of the cells'
 * rows that has one. */
bool dialect_points_are_doubtful(const dialect_t *dialect, const cells_t *cells, int column,
                                 size_t *first);

#endif
