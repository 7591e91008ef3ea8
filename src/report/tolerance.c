#include "report/tolerance.h"

#include <math.h>
#include <stdlib.h>

#include "design/evenness.h"
#include "design/sampler.h"
#include "linalg/vector.h"
#include "project/array.h"
#include "report/fit_text.h"
#include "report/listing.h"
#include "search/modes.h"
#include "study/upgrade.h"
#include "util/text.h"

/* Fewer draws than this show no error. Of a hypercube, this share is as good as random. */
enum { LEAST_DRAWS = 8 };
static const double BEGINNING = 1.0 / 16;
/* In models: a smaller error of the yield could escape all the further samples. */
static const double LEAST_ERROR = 0.1;
/* A mean whose variance rests on fewer of its many values gets a warning. */
enum { LEAST_BEARERS = 3, MANY_VALUES = 30 };

typedef struct {
    const sweep_t *sweep;
    gsl_rng *rng;
} redrawing_t;

/* Fewer points than the sample has get a hypercube that is smaller in proportion. */
static size_t block_for(const sweep_t *s, int points) {
    long population = modes_population(s->project);
    size_t block = marginal_block(population, search_begins_undrawn(s->project));
    return population ? (size_t)ceil((double)block * points / (double)s->count) : block;
}

static void draw_again(void *context, matrix_t points, bool *allowed) {
    const redrawing_t *r = context;
    const sweep_t *s = r->sweep;
    sampler_t *sampler = sampler_create(marginal_sampler(&s->space), points.columns,
                                        block_for(s, points.rows), r->rng);
    value_t *values = xcalloc((size_t)s->project->model.parameter_count, sizeof *values);
    double *x = vec_new(points.columns);
    for (int i = 0; i < points.rows; i++) {
        sampler_next(sampler, x);
        marginals_draw(s->marginals, x, values);
        marginals_coordinates(s->marginals, values, x);
        allowed[i] = marginals_allow(s->marginals, values);
        for (int axis = 0; axis < points.columns; axis++)
            MATRIX_AT(points, i, axis) = x[axis];
    }
    free(x);
    free(values);
    sampler_destroy(sampler);
}

/* Whether the sample is more even than a random one, and can be drawn again. A stored project lacks
 * its files of correlations. */
static bool is_stratified(const sweep_t *s) {
    const model_spec_t *model = &s->project->model;
    for (int i = 0; i < model->array_count; i++)
        if (model->arrays[i].correlation == CORRELATION_GIVEN)
            return false;
    size_t block = marginal_block(modes_population(s->project), false);
    bool has_hardly_begun =
        streq(marginal_sampler(&s->space), "latin") && (double)s->count < BEGINNING * (double)block;
    return s->points.rows > 0 && !streq(model->sampler, "random") && !has_hardly_begun;
}

/* Gives each column's error, and then the yield's, over that of independent draws. A grid is not
 * drawn, and so has none. */
static void find_ratios(const sweep_t *s, double *ratios) {
    bool is_unknown =
        streq(s->project->model.mode, "grid") || (is_stratified(s) && s->count < LEAST_DRAWS);
    vec_fill(s->column_count + 1, is_unknown ? NAN : 1, ratios);
    if (is_unknown || !is_stratified(s))
        return;
    outputs_of_sample_t outputs = {matrix_new(s->points.rows, s->column_count), s->excesses,
                                   s->has_failed};
    for (int j = 0; j < s->column_count; j++)
        vec_copy(s->points.rows, s->columns[j].values, matrix_column(outputs.values, j));
    redrawing_t r = {s, gsl_rng_alloc(gsl_rng_mt19937)};
    gsl_rng_set(r.rng, ~(unsigned long)s->project->model.seed);
    drawing_t drawing = {s->count, s->points, s->is_allowed, draw_again, &r};
    evenness_error_ratios(&drawing, &outputs, ratios);
    gsl_rng_free(r.rng);
    matrix_free(&outputs.values);
}

static statistics_t yield_of(const sweep_t *s, double ratio) {
    statistics_t yield = {NAN, NAN, NAN, NAN, NAN, NAN, s->count, NAN};
    if (!project_is_constrained(s->project) || s->count == 0)
        return yield;
    double n = (double)s->count;
    yield.mean = (double)s->feasible / n;
    yield.s = sqrt(yield.mean * (1 - yield.mean));
    if (isnan(ratio))
        return yield;
    /* A yield of 0 or 1 is unsure by one model. */
    yield.error = yield.s > 0 ? fmax(ratio * yield.s / sqrt(n), LEAST_ERROR / n) : 1 / n;
    return yield;
}

int tolerance_find(tolerance_t *t, const view_t *view, const project_t *project, err_t *err) {
    *t = (tolerance_t){0};
    if (sweep_read(&t->sweep, view, project, NULL, NULL, err) < 0)
        return -1;
    const sweep_t *s = &t->sweep;
    double *ratios = vec_new(s->column_count + 1);
    find_ratios(s, ratios);
    t->columns = xcalloc((size_t)s->column_count, sizeof *t->columns);
    for (int j = 0; j < s->column_count; j++) {
        t->columns[j] = statistics_of(s->count, s->columns[j].values);
        t->columns[j].error *= ratios[j];
    }
    t->yield = yield_of(s, ratios[s->column_count]);
    free(ratios);
    return 0;
}

void tolerance_clear(tolerance_t *t) {
    sweep_clear(&t->sweep);
    free(t->columns);
}

void tolerance_describe_yield(const tolerance_t *t, buf_t *out) {
    fit_text_with_error(100 * t->yield.mean, 100 * t->yield.error, out);
    buf_printf(out, " %% of %zu draws", t->sweep.count);
    if (search_begins_undrawn(t->sweep.project))
        buf_puts(out, ", without the start");
    if (t->sweep.failed)
        buf_printf(out, "; the %ld that failed count as not feasible", t->sweep.failed);
}

void tolerance_warnings(const tolerance_t *t, strings_t *warnings) {
    const sweep_t *s = &t->sweep;
    if (s->failed + s->skipped > 0)
        strings_push(warnings,
                     xprintf("of %zu models, %ld failed and %ld were skipped; the outputs' "
                             "statistics lack them%s",
                             s->count, s->failed, s->skipped,
                             isnan(t->yield.mean) ? "" : ", and they count as not feasible"));
    sweep_warn_of_gaps(s, "the statistics are of the others", warnings);
    for (int j = 0; j < s->column_count && s->marginals; j++)
        if (t->columns[j].bearers < LEAST_BEARERS && t->columns[j].count >= MANY_VALUES &&
            sweep_original(s, j) == j)
            strings_push(
                warnings,
                xprintf("the variance of '%s' rests on one or two draws, so its mean and s "
                        "may be far off; draw more models, or go by the quantiles",
                        s->columns[j].name));
    if (s->project->model.draws_evenly)
        strings_push(warnings, xstrdup(UPGRADE_EVEN_DRAWS));
}

static void add_row(tabulator_t *out, const char *name, statistics_t s) {
    const double cells[] = {s.mean, s.error, s.s, s.q05, s.q50, s.q95};
    tabulate_text(out, name);
    for (int i = 0; i < COUNT_OF(cells); i++)
        tabulate_number(out, cells[i]);
}

static void tabulate(const tolerance_t *t, tabulator_t *out) {
    static const char *const columns[] = {"name", "mean", "error", "s", "q05", "q50", "q95"};
    for (int i = 0; i < COUNT_OF(columns); i++)
        tabulate_column(out, columns[i]);
    for (int j = 0; j < t->sweep.column_count; j++)
        add_row(out, t->sweep.columns[j].name, t->columns[j]);
    if (!isnan(t->yield.mean))
        add_row(out, "feasible", t->yield);
    tabulate_finish(out);
}

int list_statistics(const view_t *view, format_t format, FILE *out, strings_t *warnings,
                    err_t *err) {
    project_t *project = view_project(view, err);
    if (!project)
        return -1;
    tolerance_t t = {0};
    int rc = search_is_sweep(project)
                 ? tolerance_find(&t, view, project, err)
                 : errf(err, "a search crowds its models where they are good, so their statistics "
                             "mean nothing; use mode sample, without polish");
    if (rc == 0)
        tabulate(&t, &(tabulator_t){.out = out, .format = format});
    if (rc == 0)
        tolerance_warnings(&t, warnings);
    tolerance_clear(&t);
    project_destroy(project);
    return rc;
}
