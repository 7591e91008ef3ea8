/* The front of a study with several objectives, and each parameter along it. */
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/figures.h"
#include "report/html.h"
#include "report/trade.h"
#include "util/text.h"

enum { MAX_PAIRS = 6, MAX_PARAMETER_FIGURES = 16, DRAWN_MODELS = 1000, MANY = 150 };
/* The other models are drawn up to this share of the front's extent beyond it. */
static const double SURROUNDINGS = 0.25;

static const char *name_of(const trade_t *t, int objective) {
    return expr_text(t->project->model.objectives[objective].name);
}

static void add_ends(const trade_t *t, buf_t *out) {
    const model_spec_t *model = &t->project->model;
    buf_printf(out,
               "<p>The front has %zu of the %zu feasible models: those that no other beats in one "
               "objective without losing in another. "
               "<code>taskfarm results --pareto</code> lists them.</p><table "
               "class=values><tr><th>On the front<th>best<th>in model<th>worst",
               t->front_count, t->count);
    for (int k = 0; k < model->objective_count; k++) {
        size_t best, worst;
        trade_ends(t, k, &best, &worst);
        buf_puts(out, "<tr>");
        html_element(out, "td", name_of(t, k));
        buf_printf(out, "<td style=white-space:nowrap>%.5g<td>%ld<td style=white-space:nowrap>%.5g",
                   trade_value(t, best, k), t->models[best], trade_value(t, worst, k));
    }
    buf_puts(out, "</table>");
}

/* Gives the objective of the front's models, and then of all that lie near it. */
static plot_axis_t take_objective(const trade_t *t, int objective, double *values) {
    plot_axis_t axis = {.label = name_of(t, objective), .range = range_empty()};
    for (size_t i = 0; i < t->front_count; i++)
        range_take(&axis.range, values[i] = trade_value(t, t->front[i], objective));
    range_t front = range_for_objective(axis.range);
    axis.range = front;
    double reach = front.log ? pow(front.high / front.low, SURROUNDINGS)
                             : SURROUNDINGS * (front.high - front.low);
    double low = front.log ? front.low / reach : front.low - reach;
    double high = front.log ? front.high * reach : front.high + reach;
    for (size_t i = 0; i < t->count; i++) {
        double value = trade_value(t, i, objective);
        bool is_near = value >= low && value <= high;
        range_take(&axis.range, values[t->front_count + i] = is_near ? value : NAN);
    }
    return axis;
}

static void draw_pair(const trade_t *t, int a, int b, buf_t *out) {
    size_t count = t->front_count + t->count;
    double *x = xcalloc(2 * count, sizeof *x), *y = x + count;
    plot_t plot = {.out = out, .x = take_objective(t, a, x), .y = take_objective(t, b, y)};
    char *title = xprintf("The front: %s against %s", plot.y.label, plot.x.label);
    plot_begin(&plot, title);
    plot_dots(&plot, "data fine", x + t->front_count, y + t->front_count, t->count);
    plot_dots(&plot, "front", x, y, t->front_count);
    buf_t legend = {0};
    figure_legend(&legend, "dots front", "on the front");
    figure_legend(&legend, "dots data", "other feasible models near it");
    figure_end(out, buf_text(&legend), NULL);
    buf_free(&legend);
    free(title);
    free(x);
}

static int draw_parameters(const report_t *r, const trade_t *t, buf_t *out) {
    model_sample_t *sample = model_sample_create(r->view->study);
    int rc = 0;
    for (size_t i = 0; rc == 0 && i < t->front_count; i += 1 + t->front_count / DRAWN_MODELS) {
        model_query_t query = {
            .study = r->view->study->id, .from = t->models[t->front[i]], .limit = 1};
        rc = store_each_model(r->view->store, query, model_sample_add, sample, r->err);
    }
    int drawn = 0;
    for (int i = 0; rc == 0 && i < sample->parameters.count; i++) {
        const model_column_t *column = &sample->parameters.items[i];
        const parameter_t *parameter = project_parameter(r->project, column->name);
        bool varies = column->range.low < column->range.high ||
                      (parameter && parameter->kind != PARAMETER_CONSTANT);
        if (!varies || streq(column->name, name_of(t, 0)) || drawn++ >= MAX_PARAMETER_FIGURES)
            continue;
        plot_t plot = {
            .out = out,
            .x = {.label = name_of(t, 0), .range = range_for_objective(sample->objective.range)},
            .y = figure_parameter_axis(r->project, column, sample->count)};
        char *title = xprintf("%s along the front", column->name);
        plot_begin(&plot, title);
        plot_dots(&plot, sample->count > MANY ? "front fine" : "front", sample->objective.values,
                  column->values, sample->count);
        figure_end(out, NULL, NULL);
        free(title);
    }
    if (drawn > MAX_PARAMETER_FIGURES)
        buf_printf(out, "<p class=note>These are the first %d parameters.</p>",
                   MAX_PARAMETER_FIGURES);
    model_sample_destroy(sample);
    return rc;
}

int section_front(const report_t *r, buf_t *answer, buf_t *figures) {
    if (!project_has_front(r->project))
        return 0;
    trade_t trade;
    int rc = trade_find(&trade, r->view, r->project, r->err);
    if (rc == 0 && trade.front_count) {
        add_ends(&trade, answer);
        for (int a = 0, pairs = 0; a < r->project->model.objective_count; a++)
            for (int b = a + 1; b < r->project->model.objective_count && pairs < MAX_PAIRS;
                 b++, pairs++)
                draw_pair(&trade, a, b, figures);
        rc = draw_parameters(r, &trade, figures);
    } else {
        buf_puts(answer, "<p>No model is feasible, so there is no front.</p>");
    }
    trade_clear(&trade);
    return rc;
}
