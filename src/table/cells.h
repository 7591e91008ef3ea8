/* The first half of the table reader: from lines of text to rows of cells. */
#ifndef TASKFARM_TABLE_CELLS_H
#define TASKFARM_TABLE_CELLS_H

#include "util/err.h"

#include <stdbool.h>

typedef struct {
    size_t first; /* index of its first cell */
    int count;
    int line;
} cell_row_t;

typedef struct {
    char **cells; /* trimmed and unquoted; they point into the text */
    size_t cell_count;
    cell_row_t *rows;
    size_t row_count;
    const char *range_end; /* of the last cell that might be a range */
    int ranges;            /* such cells in a row that each began where the last ended */
    int doubtful_comment;  /* see table_doubtful_comment */
} cells_t;

/* Whether a line is blank, a comment, or nothing but delimiters. */
bool cells_ignorable(const char *line, bool numeric);
/* Tells the delimiter of a table's text: ',', ';', '\t', '|', or ' ' for any run of white space. */
char cells_guess_delimiter(const char *text, bool numeric);
/* Appends the rows of `text`, which it cuts up in place and whose first line has number `line`.
 * In a `numeric` table, numbers that touch (1.5-2.5) are parted; `arena` owns those cells. */
int cells_split(cells_t *cells, char *text, int line, char delimiter, bool numeric, arena_t *arena,
                err_t *err);
void cells_free(cells_t *cells);
/* Whether a cell is a number, with a decimal point or comma. */
bool cell_is_number(const char *cell);
/* Whether the last lines all look like "1,5, 2,5". */
bool cells_have_mixed_commas(const char *text);

#endif
