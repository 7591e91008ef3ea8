/* What the table reader guesses about a file, and what it refuses to guess. */
#include <stdlib.h>

#include "table/table.h"
#include "unit.h"

typedef struct {
    const char *shows;
    const char *text;
    table_form_t form;
} saved_t;

static table_t *parse(const char *text, table_form_t form, err_t *err) {
    form.name = "t";
    return table_parse(text, strlen(text), &form, err);
}

/* The numbers in the column headed "i", or NULL. */
static double *read_intensity(const table_t *table, err_t *err) {
    if (!table)
        return NULL;
    int column = table_find(table, &(column_t){.header = "i"}, err);
    if (column < 0)
        return NULL;
    return table_numbers(table, column, NULL, err);
}

/* In each, the column i holds 1.5 and -2.5. */
static const saved_t readable[] = {
    {.shows = "commas", .text = "x,i\n1,1.5\n2,-2.5\n"},
    {.shows = "bars", .text = "x|i\n1|1.5\n2|-2.5\n"},
    {.shows = "tabs around cells with spaces", .text = "the x\ti\n1\t1.5\n2\t-2.5"},
    {.shows = "tabs that only line up", .text = "x\t\t\ti\n1\t\t1.5\n2\t-2.5\n"},
    {.shows = "tabs that only indent", .text = "\tx i\n\t1 1.5\n\t2 -2.5\n"},
    {.shows = "a German spreadsheet", .text = "\xef\xbb\xbfX;I\r\n1;1,5\r\n2;-2,5\r\n;\r\n"},
    {.shows = "quoted decimal commas", .text = "\"x\",\"i\"\n\"1\",\"1,5\"\n\"2\",\"-2,5\"\n"},
    {.shows = "decimal commas between spaces", .text = "x i\n1,0 1,5\n2,0 -2,5\n"},
    {.shows = "a comma that settles the others", .text = "x;i\n0,25;1,500\n2;-2,500\n"},
    {.shows = "trailing commas", .text = "x, i,\r1, 1.5,\r2, -2.5,\r"},
    {.shows = "a sep line", .text = "sep=:\nx:i\n1:1.5\n2:-2.5\n"},
    {.shows = "a title and comments", .text = "Run 7, 2020\n\nx\ti\n\n# note\n1\t1.5\n2\t-2.5"},
    {.shows = "a long title", .text = "A\nB\nC\nD\nx,i\n1,1.5\n2,-2.5\n"},
    {.shows = "a title with a number", .text = "Run 7\nx i\n1 1.5\n2 -2.5\n"},
    {.shows = "a title as wide as the header", .text = "My run\nx i\n1 1.5\n2 -2.5\n"},
    {.shows = "units, in Windows-1252", .text = "\xc5ngstr\xf6m;i\nnm;counts\n1;1.5\n2;-2.5\n"},
    {.shows = "a short row of units", .text = "x,i,note\nnm,counts,\n1,1.5,a\n2,-2.5,b\n"},
    {.shows = "an empty last column", .text = "x,i,note\n1,1.5,\n2,-2.5,\n"},
    {.shows = "a header in the last comment", .text = "# a b\n#  x   i\n1 1.5\n2 -2.5\n"},
    {.shows = "programs' comments", .text = "x i\n% a\n1 1.5 # b\n! c\n// d\n2 -2.5\n\x1a"},
    {.shows = "Fortran fields that touch", .text = "x i\n 1.0 0.15D1\n 2.0-2.5\n"},
    {.shows = "a typographic minus", .text = "x i\n1 1.5\n2 \u22122.5\n"},
    {.shows = "skip", .text = "1 2 3\nx i\n1 1.5\n2 -2.5\n", .form = {.skip = 1}},
    {.shows = "after", .text = "1 2\nthe end\nx i\n1 1.5\n2 -2.5\n", .form = {.after = "end"}},
    {.shows = "a given delimiter",
     .text = "sep=,\nx;i\n1;1.5\n2;-2.5\n",
     .form = {.delimiter = ';'}},
    {.shows = "a given comma", .text = "x;i\n1;1,500\n2;-2,500\n", .form = {.decimal = ','}},
    {.shows = "one column of commas", .text = "i\n1,5\n-2,5\n", .form = {.decimal = ','}},
    {.shows = "words below a title",
     .text = "Models\nname,i\na,1.5\nb,-2.5\n",
     .form = {.text = true}},
};

TEST_LOOP(tables_are_read_as_people_save_them, COUNT_OF(readable)) {
    const saved_t *saved = &readable[_i];
    err_t err = {""};
    table_t *table = parse(saved->text, saved->form, &err);
    double *values = read_intensity(table, &err);

    ck_assert_msg(values, "%s: %s", saved->shows, err.text);
    ck_assert_uint_eq(table_rows(table), 2);
    ck_assert_double_eq(values[0], 1.5);
    ck_assert_double_eq(values[1], -2.5);
    free(values);
    table_destroy(table);
}

/* `shows` is how the error begins. */
static const saved_t refused[] = {
    {.shows = "t: no line holds 'end'", .text = "x i\n1 2\n", .form = {.after = "end"}},
    {.shows = "t:1: there are no rows of data", .text = "# nothing\n\n"},
    {.shows = "t:1: no row of numbers follows", .text = "x i\na b\n"},
    {.shows = "t:1: no rows follow the header", .text = "x,i\n", .form = {.text = true}},
    {.shows = "t:1: the commas could be decimal marks", .text = "1,5, 2,5\n2,5, 3,5\n"},
    {.shows = "t:1: the header has 2 cells but the rows have 3", .text = "x,i\n1,1,5\n2,2,5\n"},
    {.shows = "t:3: this row has 1 cell where the table has 2", .text = "x i\n1 1\n2\n3 1\n"},
    {.shows = "t:3: this row has 3 cells", .text = "x,i\n1,1\n2,2,2\n3,1\n"},
    {.shows = "t:13: this row has", .text = "x i\n1 1\n2\n3 1\n", .form = {.lines_before = 10}},
    {.shows = "t:2: a quote is never closed", .text = "x,i\n1,\"1\n"},
    {.shows = "t:2: text follows a closing quote", .text = "x,i\n1,\"1\"2\n"},
    {.shows = "t:4: a cell holds a range", .text = "x i\n1.0-2.0 5\n2.0-3.0 6\n3.0-4.0 7\n"},
    {.shows = "t:2: '#DIV/0!' in column 1", .text = "i,x\n#DIV/0!,1\n2,2\n3,3\n"},
    {.shows = "t:2: '****' in column 2 is an overflowed", .text = "x i\n1 ****\n2 2.5\n3 1\n"},
    {.shows = "t:3: '' in column 2 is empty", .text = "x,i\n1,1\n2,\n3,1\n"},
    {.shows = "t:3: 'i' in column 2 is not a number", .text = "x,i\n1,1\nx,i\n3,1\n4,1\n"},
    {.shows = "t:2: '1,500' in column 2 could have a decimal comma",
     .text = "x;i\n1;1,500\n2;2,500\n"},
    {.shows = "t:3: '1.200' in column 2 could have a decimal point",
     .text = "x;i\n1;950\n2;1.200\n3;1.300\n"},
    {.shows = "t:3: '2.5' in column 2 has a point, but other", .text = "x;i\n1;1,5\n2;2.5\n"},
    {.shows = "t:2: '2.5' in column 2 has a point where",
     .text = "x;i\n2;2.5\n",
     .form = {.decimal = ','}},
    {.shows = "t:2: '2,5' in column 2 has a comma where",
     .text = "x;i\n2;2,5\n",
     .form = {.decimal = '.'}},
};

TEST_LOOP(what_is_not_certain_is_refused, COUNT_OF(refused)) {
    const saved_t *saved = &refused[_i];
    err_t err = {""};
    table_t *table = parse(saved->text, saved->form, &err);

    ck_assert_ptr_null(read_intensity(table, &err));
    ck_assert_msg(strstr(err.text, saved->shows) == err.text, "%s: %s", saved->shows, err.text);
    table_destroy(table);
}

/* In each, the second i is 1.2. */
static const saved_t plain_points[] = {
    {.shows = "no semicolons", .text = "x,i\n1,950\n2,1.200\n"},
    {.shows = "no hundreds", .text = "x;i\n1;9\n2;1.200\n"},
    {.shows = "thousands without a mark", .text = "x;i\n1;950\n2;1.200\n3;1300\n"},
    {.shows = "a given point", .text = "x;i\n1;950\n2;1.200\n", .form = {.decimal = '.'}},
};

TEST_LOOP(a_point_before_three_digits_is_usually_decimal, COUNT_OF(plain_points)) {
    const saved_t *saved = &plain_points[_i];
    err_t err = {""};
    table_t *table = parse(saved->text, saved->form, &err);
    double *values = read_intensity(table, &err);

    ck_assert_msg(values, "%s: %s", saved->shows, err.text);
    ck_assert_double_eq(values[1], 1.2);
    free(values);
    table_destroy(table);
}
