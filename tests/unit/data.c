/* Numbers, tables, matching, modulations, R-factors and the shared map. */
#include <math.h>
#include <stdlib.h>

#include "calc/output/match.h"
#include "data/result.h"
#include "fit/modulation.h"
#include "fit/rfactor.h"
#include "state/statemap.h"
#include "table/table.h"
#include "unit.h"
#include "util/hash.h"

TEST(numbers_survive_the_round_trip) {
    enum { COUNT = 20000 };
    result_t sent = {.curve = xcalloc(COUNT, sizeof(double)), .points = COUNT}, got;
    buf_t text = {0};
    err_t err;
    for (uint64_t i = 0, n = 0; n < COUNT; i++) {
        uint64_t bits = i < 2 ? i << 63 : hash_word(&i, sizeof i, 1) >> (i % 9 == 0 ? 12 : 0);
        memcpy(&sent.curve[n], &bits, sizeof bits);
        n += isfinite(sent.curve[n]) != 0;
    }
    buf_putc(&text, '{');
    result_to_json(&sent, &text);
    buf_putc(&text, '}');
    cJSON *json = json_parse(text.data, text.len, &err);
    result_from_json(&got, json);
    ck_assert_mem_eq(sent.curve, got.curve, COUNT * sizeof(double));
    cJSON_Delete(json);
    buf_free(&text);
    result_clear(&sent);
    result_clear(&got);
}

TEST(numbers_read_as_people_and_fortran_write_them) {
    static const char *const bad[] = {"",    "nan", "1e999", "0x10",  "1.5-2.5",
                                      "1,5", "***", "1e",    "12-100"};
    double x;
    ck_assert(number_parse("-0.577823D+02", &x) && x == -57.7823);
    ck_assert(number_parse("0.5771964-104", &x) && x == 0.5771964e-104);
    for (int i = 0; i < COUNT_OF(bad); i++)
        ck_assert_msg(!number_parse(bad[i], &x), "%s", bad[i]);
    ck_assert(number_step(-0.3, 0.1, 3) == 0 && number_step(0, 0.1, 3) == 0.3 &&
              number_between(0, 0.7, 3, 8) == 0.3);
}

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

static int match(const char *const rows[3], double *wanted, size_t count, double *out) {
    double x[3];
    printed_curve_t printed = {
        .at = {1, 3, {"x"}, {x}}, .intensity = (double[]){10, 20, 40}, .own_grid = true};
    err_t err;
    for (int i = 0; i < 3; i++) {
        number_parse(rows[i], &x[i]);
        precision_see(&printed.precision[0], rows[i]);
    }
    return curve_match(&printed, &(positions_t){1, count, {"x"}, {wanted}}, out, &err);
}

TEST(rows_are_matched_or_interpolated_but_never_extrapolated) {
    static const char *const thirds[] = {"0.33", "0.67", "1.00"}, *const whole[] = {"0", "1", "2"};
    double out[3];
    ck_assert(match(thirds, (double[]){1, 1.0 / 3, 2.0 / 3}, 3, out) == 0 && out[0] == 40 &&
              out[1] == 10 && out[2] == 20);
    ck_assert(match((const char *const[]){"1.0", "1.3", "1.4"}, (double[]){1.04, 1.26, 1.43}, 3,
                    out) == 0 &&
              out[0] == 10 && out[2] == 40);
    ck_assert(match((const char *const[]){"1.0", "1.1", "1.2"}, (double[]){1.025, 1.1, 1.175}, 3,
                    out) == 0 &&
              fabs(out[0] - 12.5) < 1e-9 && fabs(out[2] - 35) < 1e-9);
    ck_assert(match(whole, (double[]){0.125, 1.5}, 2, out) == 0 && out[0] == 11.25 && out[1] == 30);
    ck_assert(match(whole, (double[]){0.25, 1.25, 2.25}, 3, out) < 0);
}

TEST(rfactors_and_modulations_follow_their_formulas) {
    static const double expected[] = {9, 9.0 / 33, 9.0 / 45, 5.0 / 9};
    measurement_t data = {2, (double[]){1, 4}, (double[]){1, 2}, (size_t[]){0, 1}};
    double r, below, x[8] = {0, 1, 2, 3, 5, 6, 7, 9}, line[8], bump[5] = {1, 1, 2, 1, 1},
                     w = pow(1 - 0.125, 3);
    err_t err;
    for (int kind = 0; kind < 4; kind++)
        ck_assert(rfactor_compute(kind, &data, (double[]){2, 2}, &r, &below, &err) == 0 &&
                  r == expected[kind]);
    data.measured = (double[]){0, 0};
    ck_assert(rfactor_compute(RFACTOR_NORMALIZED, &data, data.measured, &r, &below, &err) < 0);
    for (int i = 0; i < 8; i++)
        line[i] = 3 + 2 * x[i];
    ck_assert(modulation_apply(&(modulation_t){MODULATION_LOESS, 0, 0.6},
                               &(positions_t){1, 8, {"x"}, {x}}, line, NULL, &err) == 0);
    for (int i = 0; i < 8; i++)
        ck_assert_double_eq_tol(line[i], 0, 1e-14);
    modulation_apply(&(modulation_t){MODULATION_LOESS, 0, 1},
                     &(positions_t){1, 5, {"x"}, {(double[]){0, 1, 2, 3, 4}}}, bump, NULL, &err);
    ck_assert_double_eq_tol(bump[2], 2 / ((2 + 2 * w) / (1 + 2 * w)) - 1, 1e-14);
}

TEST(a_rolled_back_map_is_unchanged_and_space_is_reused) {
    void *block = xcalloc(1, 4096);
    statemap_t *map = statemap_open(block, 4096, true);
    buf_t before = {0}, after = {0};
    cJSON *value = cJSON_Parse("{\"p\": 1, \"q\": {\"r\": \"text\"}}");
    err_t err;
    int committed = 0;
    for (uint64_t i = 0; i < 20000; i++) {
        uint64_t random = hash_word(&i, sizeof i, 2);
        char key[32];
        snprintf(key, sizeof key, random & 64 ? "k%d.q" : "k%d", (int)(random % 23));
        buf_cut(&before, 0);
        buf_cut(&after, 0);
        statemap_get(map, "", &before);
        if ((random & 128 ? statemap_set(map, key, value, &err)
                          : statemap_delete(map, key, &err)) == 0 &&
            random & 256) {
            statemap_commit(map, NULL, NULL);
            ck_assert(statemap_get(map, key, &after) == !!(random & 128));
            committed += i > 19000 && random & 128;
        } else {
            statemap_rollback(map);
            statemap_get(map, "", &after);
            ck_assert_str_eq(before.data, after.data);
        }
    }
    ck_assert_int_gt(committed, 50);
    cJSON_Delete(value);
    buf_free(&before);
    buf_free(&after);
    statemap_close(map);
    free(block);
}
