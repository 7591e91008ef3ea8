/* The table reader. */
#include "table/table.h"

#include <stdlib.h>

#include "unit.h"

/* Each has the column i = 1.5, -2.5; or is refused with the text given. */
static const char *const tables[][2] = {
    {"x,i\n1,1.5\n2,-2.5\n"},
    {"\xef\xbb\xbfX;I\r\n1;1,5\r\n2;-2,5\r\n;\r\n"},
    {"Run 7, 2020\n\nx\ti\n\n# note\n1\t1.5\n2\t-2.5"},
    {"\"x\",\"i\"\n\"1\",\"1,5\"\n\"2\",\"-2,5\"\n"},
    {"x i\n1,0 1,5\n2,0 -2,5\n"},
    {"sep=;\n\xc5ngstr\xf6m;i\nnm;counts\n1;1.5\n2;-2.5\n"},
    {"#  x   i\n 1.0 0.15D1\n 2.0-2.5\n"},
    {"x, i,\r1, 1.5,\r2, -2.5,\r"},
    {"x,i,note\nnm,counts,\n1,1.5,a\n2,-2.5,b\n"},
    {"i,x\n#DIV/0!,1\n2,2\n3,3\n", "t:2: '#DIV/0!'"},
    {"x;i\n1;1,500\n2;2,500\n", "t:2: '1,500' in column 2 could have a decimal comma"},
    {"x;i\n1;1,5\n2;2.5\n", "t:3: '2.5' in column 2 has a point"},
    {"x,i\n1,1,5\n2,2,5\n", "t:1: the header has 2 cells"},
    {"x i\n1 ****\n2 2.5\n3 1\n", "t:2: '****'"},
    {"x,i\n1,1\n2,\n3,1\n", "t:3: '' in column 2 is empty"},
    {"x i\n1 1\n2\n3 1\n", "t:3: this row has 1 cell"},
    {"x,i\n1,1\nx,i\n3,1\n4,1\n", "t:3: 'i'"},
    {"x i\n1.0-2.0 5\n2.0-3.0 6\n3.0-4.0 7\n", "t:4: a cell holds a range"},
    {"x i\n1 1.5\n2 \xe2\x88\x92"
     "2.5\n"},
    {"x;i\n1;950\n2;1.200\n", "t:3: '1.200' in column 2 could have a decimal point"},
    {"1,5, 2,5\n2,5, 3,5\n", "t:1: the commas could"},
    {"x,i\n1,\"1\n", "t:2: a quote"},
};

TEST_LOOP(tables_read_as_people_save_them, COUNT_OF(tables)) {
    err_t err = {""};
    table_t *t =
        table_parse(tables[_i][0], strlen(tables[_i][0]), &(table_form_t){.name = "t"}, &err);
    int column = t ? table_find(t, &(column_t){.header = "i"}, &err) : -1;
    double *v = column < 0 ? NULL : table_numbers(t, column, NULL, &err);
    if (tables[_i][1])
        ck_assert_msg(!v && strstr(err.text, tables[_i][1]), "%s", err.text);
    else
        ck_assert_msg(v && table_rows(t) == 2 && v[0] == 1.5 && v[1] == -2.5, "%s", err.text);
    free(v);
    table_destroy(t);
}
