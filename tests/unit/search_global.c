/* Mode global for fits: its parts, and whole searches in rounds with a function for a calculator.
 */
#include <limits.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "search/global/leaps.h"
#include "search/global/misfit.h"
#include "solve/cloud.h"
#include "unit.h"

enum { POINTS = 120, MOST = 16, MOST_WIDTH = 64 };
static const double DEVIATION = 0.02;

typedef double curve_t(int count, const double *p, double x);

/* Peaks, each with a place and a height. Their widths differ, so they cannot change places. */
static double peaks(int count, const double *p, double x) {
    double y = 0;
    for (int j = 0; j + 1 < count; j += 2)
        y += p[j + 1] * exp(-pow((x - p[j]) / (0.025 + 0.0015 * j), 2));
    return y;
}

static double wave(int count, const double *p, double x) {
    (void)count;
    return p[0] * sin(p[1] * x + p[2]);
}

typedef struct {
    project_t *project;
    curve_t *curve;
    tree_t tree;
    double goal;    /* the objective of the truth */
    long runs_left; /* before all fail */
} fit_t;

static outcome_t run(fit_t *fit, const value_t *values) {
    if (fit->runs_left-- <= 0)
        return (outcome_t){.objective = NAN};
    int count = fit->project->model.parameter_count;
    double p[MOST] = {0}, curve[POINTS];
    for (int j = 0; j < count; j++)
        p[j] = values[j].number;
    for (int i = 0; i < POINTS; i++)
        curve[i] = fit->curve(count, p, (double)i / POINTS);
    outcome_t outcome = {0};
    err_t err;
    if (!tree_allows(&fit->tree, values) ||
        score_prediction(&fit->tree, curve, &outcome.objective, &outcome.residuals, &err) < 0)
        ck_abort_msg("a model breaks the constraints, or has no objective");
    return outcome;
}

/* The data are the truth's curve with noise, and are said to have the deviation `s`. */
static fit_t fit_make(curve_t *curve, int count, const double *truth, double s, const char *keys) {
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    buf_t data = {0};
    buf_printf(&data, "x,i\n");
    for (int i = 0; i < POINTS; i++) {
        double noise = DEVIATION * sqrt(12) * (gsl_rng_uniform(rng) - 0.5);
        buf_printf(&data, "%d,%.9g\n", i, curve(count, truth, (double)i / POINTS) + noise);
    }
    unit_write("data.csv", buf_text(&data));
    char *yaml = xprintf("model: {mode: global, %s}\nscan: {file: data.csv, s: %g}\n"
                         "calculator: {command: [echo], uses: all}\n",
                         keys, s);
    fit_t fit = {.project = unit_project(yaml), .curve = curve, .runs_left = LONG_MAX};
    value_t values[MOST] = {0};
    for (int j = 0; j < count; j++)
        values[j].number = truth[j];
    err_t err;
    tree_init(&fit.tree, fit.project, NULL, 0, values, &err);
    outcome_t outcome = run(&fit, values);
    fit.goal = outcome.objective;
    outcome_clear(&outcome);
    free(yaml);
    buf_free(&data);
    gsl_rng_free(rng);
    return fit;
}

static void fit_clear(fit_t *fit) {
    tree_clear(&fit->tree);
    project_destroy(fit->project);
}

typedef struct {
    int to_goal; /* rounds; 0 if it has not been reached */
    int rounds, models;
    bool has_ended;
    double low, high; /* the first parameter, among the models that have reached the goal */
    double checksum;  /* of all models */
} course_t;

typedef enum { TO_GOAL, TO_END, TO_END_NEWEST_FIRST } way_t;

static course_t search(fit_t *fit, int width, int most_rounds, way_t way) {
    static value_t values[4 * MOST_WIDTH][MOST];
    course_t c = {.low = INFINITY, .high = -INFINITY};
    err_t err;
    search_setup_t setup = {.widths = &(width_t){0, width}, .width_count = 1};
    search_t *s = search_create(fit->project, setup, &err);
    while (c.rounds < most_rounds && !c.has_ended && !(c.to_goal && way == TO_GOAL)) {
        int count = 0;
        ask_t answer = ASK_MODEL;
        while (count < COUNT_OF(values) &&
               (answer = search_ask(s, values[count], &err)) == ASK_MODEL)
            count++;
        c.has_ended = answer == ASK_DONE;
        c.rounds += (count + width - 1) / width;
        for (int i = 0; i < count; i++) {
            int k = way == TO_END_NEWEST_FIRST ? count - 1 - i : i;
            c.checksum += values[i][0].number * (c.models + i);
            outcome_t outcome = run(fit, values[k]);
            if (outcome.objective <= 1.01 * fit->goal) {
                c.to_goal = c.to_goal ? c.to_goal : c.rounds;
                c.low = fmin(c.low, values[k][0].number);
                c.high = fmax(c.high, values[k][0].number);
            }
            search_tell(s, c.models + k, &outcome);
        }
        c.models += count;
    }
    search_destroy(s);
    return c;
}

/* Whole searches. */

/* Seven peaks, of which each may be anywhere within three times its share of the axis. `last`
 * describes the last height. */
static fit_t seven_peaks(double s, const char *last, const char *more) {
    static const double TRUTH[] = {0.03, 1.0, 0.3, 0.6,  0.4, 1.7,  0.49,
                                   0.8,  0.6, 1.3, 0.86, 0.5, 0.95, 2.0};
    buf_t keys = {0};
    buf_printf(&keys, "%s parameters: {", more);
    for (int k = 0; k < 7; k++)
        buf_printf(&keys, "x%d: {min: %g, max: %g}, h%d: {%s}, ", k, fmax(0, (k - 1) / 7.0),
                   fmin(1, (k + 2) / 7.0), k, k < 6 ? "min: 0.2, max: 2.5" : last);
    buf_printf(&keys, "}");
    fit_t fit = fit_make(peaks, COUNT_OF(TRUTH), TRUTH, s, buf_text(&keys));
    buf_free(&keys);
    return fit;
}

static const struct {
    double s;
    const char *last, *more;
} many[] = {
    {0.02, "min: 0.2, max: 2.5", ""},
    {0.014, "min: 0.2, max: 2.5", "seed: 1,"}, /* a reduced chi-square of 2 */
    {2, "min: 0.2, max: 2.5", "seed: 2,"},     /* any model is within such deviations */
    {0.02, "min: 1, max: 6, type: integer", ""},
    {0.02, "values: [7, 2, 0.5]", ""},
    {0.02, "min: 0.2, max: 2.5", /* one random model in millions keeps to these */
     "constraints: [x0 < x1, x1 < x2, x2 < x3, x3 < x4, x4 < x5, x5 < x6, h5 < h1, h1 < h3, "
     "h3 < h0, h0 < h4, h4 < h2, h2 < h6, h6 - h5 > 1.4],"},
};

TEST_LOOP(many_parameters_are_found_in_few_rounds_and_the_search_ends, COUNT_OF(many)) {
    fit_t fit = seven_peaks(many[_i].s, many[_i].last, many[_i].more);
    course_t c = search(&fit, 64, 150, TO_END);
    ck_assert_int_gt(c.to_goal, 0);
    ck_assert_int_le(c.to_goal, 60);
    ck_assert(c.has_ended);
    ck_assert_int_le(c.rounds, c.to_goal + 50);
    fit_clear(&fit);
}

TEST(start_values_get_the_first_descent) {
    static const double TRUTH[] = {0.9, 1, 0.1, 2, 0.7, 1, 0.3, 2, 0.5, 1, 0.2, 2};
    buf_t keys = {0};
    buf_printf(&keys, "parameters: {");
    for (int k = 0; k < 6; k++)
        buf_printf(&keys, "x%d: {start: %g, min: 0, max: 1}, h%d: {min: 0, max: 3}, ", k,
                   TRUTH[2L * k] + 0.01, k);
    buf_printf(&keys, "}");
    fit_t fit = fit_make(peaks, COUNT_OF(TRUTH), TRUTH, DEVIATION, buf_text(&keys));
    ck_assert_int_gt(search(&fit, 16, 8, TO_GOAL).to_goal, 0);
    fit_clear(&fit);
    buf_free(&keys);
}

TEST(the_search_ends_if_the_calculator_stops_working) {
    fit_t fit = seven_peaks(0.02, many->last, "");
    fit.runs_left = 400;
    ck_assert(search(&fit, 64, 200, TO_END).has_ended);
    fit_clear(&fit);
}

TEST(the_order_of_telling_changes_no_model) {
    fit_t fit = seven_peaks(0.02, many->last, "");
    ck_assert_double_eq(search(&fit, 40, 20, TO_END).checksum,
                        search(&fit, 40, 20, TO_END_NEWEST_FIRST).checksum);
    fit_clear(&fit);
}

/* The polish has not begun by then, so it is the search's own descents that stop short. */
TEST(the_tolerance_holds_for_every_descent) {
    fit_t fit = seven_peaks(0.02, many->last, "");
    fit_t coarse = seven_peaks(0.02, many->last, "tolerance: 3000,");
    int rounds = search(&fit, 64, 60, TO_GOAL).to_goal;
    ck_assert_double_ne(search(&fit, 64, rounds, TO_END).checksum,
                        search(&coarse, 64, rounds, TO_END).checksum);
    fit_clear(&fit);
    fit_clear(&coarse);
}

TEST(few_parameters_take_fewer_rounds_on_more_slots) {
    static const int WIDTHS[] = {1, 2, 16};
    int sums[COUNT_OF(WIDTHS)] = {0};
    for (int seed = 0; seed < 3; seed++) {
        char *keys = xprintf("seed: %d, parameters: {a: {min: 0.2, max: 3}, b: {min: 5, max: 150}, "
                             "c: {min: 0, max: 6.2}}",
                             seed);
        fit_t fit = fit_make(wave, 3, (double[]){1.3, 111, 4}, DEVIATION, keys);
        for (int i = 0; i < COUNT_OF(WIDTHS); i++) {
            int rounds = search(&fit, WIDTHS[i], 300, TO_GOAL).to_goal;
            ck_assert_int_gt(rounds, 0);
            sums[i] += rounds;
        }
        fit_clear(&fit);
        free(keys);
    }
    ck_assert_int_lt(sums[1], sums[0]);
    ck_assert_int_lt(2L * sums[2], sums[1]);
}

/* Half a turn of the phase makes up for the sign. */
TEST_LOOP(a_rival_is_found_before_the_end, 2) {
    fit_t fit =
        fit_make(wave, 3, (double[]){1.3, 31, 4}, _i ? DEVIATION / M_SQRT2 : DEVIATION,
                 "parameters: {a: {min: -3, max: 3}, b: {min: 5, max: 50}, c: {min: 0, max: 6.2}}");
    course_t c = search(&fit, 1, 250, TO_END);
    ck_assert(c.has_ended);
    ck_assert_double_eq_tol(c.low, -1.3, 0.02);
    ck_assert_double_eq_tol(c.high, 1.3, 0.02);
    fit_clear(&fit);
}

/* Parts. */

TEST_LOOP(noise_is_told_from_a_smooth_misfit_whatever_the_deviations, 2) {
    fit_t fit = fit_make(wave, 3, (double[]){1.3, 31, 4}, _i ? 100 : DEVIATION,
                         "parameters: {a: {min: 0, max: 3}, b: 31, c: 4}");
    outcome_t right = run(&fit, (value_t[MOST]){{.number = 1.3}, {.number = 31}, {.number = 4}});
    outcome_t wrong = run(&fit, (value_t[MOST]){{.number = 1.1}, {.number = 31}, {.number = 4}});
    ck_assert(misfit_is_noise(fit.project, &right) && misfit_is_mostly_noise(&right));
    ck_assert(!misfit_is_noise(fit.project, &wrong) && !misfit_is_near_noise(&wrong));
    ck_assert_double_lt(misfit_floor(&right), right.objective);
    ck_assert_double_eq_tol(misfit_floor(&wrong) / right.objective, 1, 0.3);
    outcome_clear(&right);
    outcome_clear(&wrong);
    fit_clear(&fit);
}

TEST(a_misfit_among_unordered_rows_is_not_taken_for_noise) {
    fit_t fit = fit_make(wave, 3, (double[]){1.3, 250, 4}, DEVIATION,
                         "parameters: {a: {min: 0, max: 3}, b: 250, c: 4}");
    outcome_t wrong = run(&fit, (value_t[MOST]){{.number = 1.1}, {.number = 250}, {.number = 4}});
    ck_assert(!misfit_is_mostly_noise(&wrong) && !misfit_is_noise(fit.project, &wrong));
    outcome_clear(&wrong);
    fit_clear(&fit);
}

TEST(leaps_go_once_to_each_integer_beside_a_minimum) {
    fit_t fit = fit_make(wave, 3, (double[]){1.3, 31, 4}, DEVIATION,
                         "parameters: {a: {min: 0, max: 3}, b: {min: 9, max: 50, type: integer}, "
                         "c: {min: 1, max: 4, type: integer}}");
    context_t context = {.project = fit.project};
    space_init(&context.space, &fit.project->model, NULL, SPACE_ALL);
    value_t values[MOST] = {{.number = 1.3}, {.number = 31}, {.number = 4}};
    known_model_t minimum = {0, values, run(&fit, values)};
    findings_add_minimum(&context.findings, fit.project, &minimum, -1);
    field_t field;
    survey_t survey;
    leaps_t leaps;
    field_init(&field, &context);
    survey_init(&survey, &field);
    leaps_init(&leaps, &survey);

    static const double EXPECTED[][2] = {{30, 4}, {32, 4}, {31, 3}};
    for (int i = 0; i < COUNT_OF(EXPECTED); i++) {
        ck_assert(leaps_remain(&leaps, false));
        space_from_unit(&context.space, leaps_take(&leaps), values);
        ck_assert_double_eq_tol(values[0].number, 1.3, 1e-12);
        ck_assert_double_eq(values[1].number, EXPECTED[i][0]);
        ck_assert_double_eq(values[2].number, EXPECTED[i][1]);
    }
    ck_assert(!leaps_remain(&leaps, false));

    leaps_clear(&leaps);
    survey_clear(&survey);
    field_clear(&field);
    outcome_clear(&minimum.outcome);
    findings_clear(&context.findings);
    space_clear(&context.space);
    fit_clear(&fit);
}

/* The first variable has a trend beneath its ripples, and the second has no effect. */
TEST(a_cloud_aims_along_the_trend) {
    enum { MEMBERS = 100, ROWS = 30 };
    gsl_rng *rng = gsl_rng_alloc(gsl_rng_mt19937);
    matrix_t points = matrix_new(2, MEMBERS), residuals = matrix_new(ROWS, MEMBERS);
    for (int k = 0; k < MEMBERS; k++) {
        double x = MATRIX_AT(points, 0, k) = gsl_rng_uniform(rng);
        MATRIX_AT(points, 1, k) = gsl_rng_uniform(rng);
        for (int i = 0; i < ROWS; i++)
            MATRIX_AT(residuals, i, k) = x - 0.8 + 0.3 * sin((40 + 7 * i) * (x - 0.8));
    }
    double aim[2];
    ck_assert(cloud_aim(points, residuals, aim));
    ck_assert_double_eq_tol(aim[0], 0.8, 0.05);
    ck_assert_double_eq_tol(aim[1], 0.5, 0.15);
    ck_assert(!cloud_aim(matrix_view(2, 5, points.entries), matrix_view(ROWS, 5, residuals.entries),
                         aim));
    matrix_free(&points);
    matrix_free(&residuals);
    gsl_rng_free(rng);
}
