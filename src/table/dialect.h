/* Every guess about how a table is written: where it starts and ends, its delimiter, its header and
 * its decimal mark. What the table's form says is never guessed.
 *
 * A table of numbers is looked for from the top. Lines that are alike make a block; the first block
 * that looks like a table is read, and any other that has rows of numbers is pointed out. A table
 * of words has no such marks, and goes on to the end. */
#ifndef TASKFARM_TABLE_DIALECT_H
#define TASKFARM_TABLE_DIALECT_H

#include "table/header.h"

typedef enum {
    DECIMAL_POINT,
    DECIMAL_COMMA,
    DECIMAL_DOUBTFUL, /* there are commas, but each could also part thousands */
} decimal_mark_t;

typedef struct {
    place_t first, end; /* the lines to split */
    cell_style_t style;
    int columns;
    int usual_written; /* the commonest number of cells, with empty ones at a row's end */
    size_t first_row;  /* of the data; in a table of words, those above are titles and the header */
    table_header_t header;
    int passed_over, following; /* the lines at which other rows of numbers start; or 0 */
    int interrupted;            /* the first line of text among the rows; or 0 */
    int doubtful_comment;       /* the line of a comment that could be a row of numbers; or 0 */
    int next_section;           /* a line above the rows that is like the one with `after`; or 0 */
    decimal_mark_t decimal;
    bool decimal_given; /* by the form */
} dialect_t;

/* Finds the lines of the table and their style; for numbers, also the columns and the header. */
int dialect_find(dialect_t *dialect, const table_form_t *form, char *text, arena_t *arena,
                 err_t *err);
/* Finds the header of a table of words, among at least one row. */
int dialect_find_text_header(dialect_t *dialect, const table_form_t *form, const cells_t *cells,
                             err_t *err);
void dialect_find_decimal(dialect_t *dialect, const table_form_t *form, const cells_t *cells);
/* Whether the points in a column could as well part thousands. `first` gets the first of the cells'
 * rows that has one. */
bool dialect_points_are_doubtful(const dialect_t *dialect, const cells_t *cells, int column,
                                 size_t *first);

#endif
