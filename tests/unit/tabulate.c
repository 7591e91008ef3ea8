/* Tables, CSV and JSON lines. */
#include <math.h>
#include <stdlib.h>

#include "report/column_group.h"
#include "report/tabulate.h"
#include "unit.h"

static char *printed;
static size_t printed_size;

static tabulator_t start(format_t format, const char *first, const char *second) {
    tabulator_t t = {.out = open_memstream(&printed, &printed_size), .format = format};
    tabulate_column(&t, first);
    if (second)
        tabulate_column(&t, second);
    return t;
}

static void finish(tabulator_t *t) {
    tabulate_finish(t);
    fclose(t->out);
}

static void finish_as(tabulator_t *t, const char *expected) {
    finish(t);
    ck_assert_str_eq(printed, expected);
    free(printed);
}

static const struct {
    const char *text, *csv;
} csv_cases[] = {
    {"plain text", "a\nplain text\n"},
    {"x,y", "a\n\"x,y\"\n"},
    {"x;y", "a\n\"x;y\"\n"},
    {"two\nlines", "a\n\"two\nlines\"\n"},
    {"say \"hi\"", "a\n\"say \"\"hi\"\"\"\n"},
    {" indented", "a\n\" indented\"\n"},
    {"=1+1", "a\n\"'=1+1\"\n"},
    {"  @sum(A1)", "a\n\"'  @sum(A1)\"\n"},
    {"-2+3+cmd|x", "a\n\"'-2+3+cmd|x\"\n"},
    {"-(f(1))", "a\n\"'-(f(1))\"\n"},
    {"-1.5", "a\n-1.5\n"},
    {"-1.5(3)", "a\n-1.5(3)\n"},
    {"-O2", "a\n-O2\n"},
    {"+", "a\n+\n"},
    {"x=1", "a\nx=1\n"},
};

TEST_LOOP(csv_quotes_text_and_disarms_formulas, COUNT_OF(csv_cases)) {
    tabulator_t t = start(FORMAT_CSV, "a", NULL);
    tabulate_text(&t, csv_cases[_i].text);
    finish_as(&t, csv_cases[_i].csv);
}

TEST(csv_keeps_numbers_bare_and_exact) {
    tabulator_t t = start(FORMAT_CSV, "a", "b");
    tabulate_number(&t, -1);
    tabulate_number(&t, 0.1 + 0.2);
    tabulate_number(&t, NAN);
    tabulate_text(&t, NULL);
    finish_as(&t, "a,b\n-1,0.30000000000000004\n,\n");
}

TEST(csv_without_rows_has_a_quoted_header) {
    tabulator_t t = start(FORMAT_CSV, "=a", "b,c");
    finish_as(&t, "\"'=a\",\"b,c\"\n");
}

TEST(json_lines_have_an_object_per_row) {
    tabulator_t t = start(FORMAT_JSONL, "a", "b");
    tabulate_text(&t, "x\"y");
    tabulate_number(&t, INFINITY);
    tabulate_json(&t, "2.5,\"next\":1}", 3);
    tabulate_json(&t, "null}", 4);
    finish_as(&t, "{\"a\":\"x\\\"y\",\"b\":null}\n{\"a\":2.5,\"b\":null}\n");
}

TEST(a_table_aligns_characters_rather_than_bytes) {
    tabulator_t t = start(FORMAT_TABLE, "a", "b");
    tabulate_text(&t, "\xc3\xa9t\xc3\xa9");
    tabulate_number(&t, 1);
    tabulate_text(&t, "x");
    tabulate_text(&t, NULL);
    finish_as(&t, "a    b\n\xc3\xa9t\xc3\xa9  1\nx\n");
}

TEST(a_table_keeps_each_row_on_one_line) {
    tabulator_t t = start(FORMAT_TABLE, "a", NULL);
    tabulate_text(&t, "x\ny\tz\033");
    finish_as(&t, "a\nx y z?\n");
}

TEST(a_table_rounds_long_fractions_but_not_whole_numbers) {
    tabulator_t t = start(FORMAT_TABLE, "a", NULL);
    tabulate_number(&t, 1.0 / 3);
    tabulate_json(&t, "123456789012345,\"e\":0.5}", 15);
    finish_as(&t, "a\n0.3333333333\n123456789012345\n");
}

TEST(a_long_cell_widens_its_column_to_40_at_most) {
    char *cell = xprintf("%050d", 0);
    char *expected = xprintf("%-40s  b\n%s  1\n", "a", cell);
    tabulator_t t = start(FORMAT_TABLE, "a", "b");
    tabulate_text(&t, cell);
    tabulate_number(&t, 1);
    finish_as(&t, expected);
    free(cell);
    free(expected);
}

TEST(a_table_takes_its_widths_from_the_first_1000_rows) {
    tabulator_t t = start(FORMAT_TABLE, "a", "b");
    for (int cell = 0; cell < 2 * 1000; cell++)
        tabulate_number(&t, 7);
    tabulate_text(&t, "late");
    tabulate_number(&t, 8);
    finish(&t);

    ck_assert_mem_eq(printed, "a  b\n7  7\n", 10);
    ck_assert_str_eq(printed + 1001 * strlen("7  7\n"), "late  8\n");
    free(printed);
}

TEST(a_group_has_a_column_for_every_name_of_any_row) {
    const char *first = "{\"x\":1,\"y\":\"p\"}";
    const char *second = "{\"z\":3,\"x\":2}";
    column_group_t group = {.prefix = "values."};
    column_group_gather(&group, first);
    column_group_gather(&group, second);

    tabulator_t t = start(FORMAT_CSV, "id", NULL);
    column_group_add_columns(&group, &t);
    tabulate_number(&t, 0);
    column_group_add_cells(&group, first, &t);
    tabulate_number(&t, 1);
    column_group_add_cells(&group, second, &t);

    finish_as(&t, "id,x,y,z\n0,1,p,\n1,2,,3\n");
    column_group_clear(&group);
}

TEST(a_group_prefixes_only_names_that_are_taken) {
    column_group_t group = {.prefix = "values."};
    column_group_gather(&group, "{\"id\":1,\"x\":2,\"error\":3}");

    tabulator_t t = start(FORMAT_CSV, "id", NULL);
    column_group_add_columns(&group, &t);

    finish_as(&t, "id,values.id,x,values.error\n");
    column_group_clear(&group);
}
