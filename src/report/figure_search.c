/* The figures of a search or sweep: how its objective and its outputs go with the models' numbers
 * and parameters. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "report/figures.h"
#include "report/heat_map.h"
#include "report/html.h"
#include "report/series.h"
#include "search/search.h"
#include "tree/replicas.h"
#include "util/text.h"

/* Figures are drawn until there are so many, or they have so many bytes. */
enum { MAX_FIGURES = 16, MAX_BYTES = 500 << 10 };
/* With more models, error bars would hide each other. */
enum { MAX_BARS = 300 };

/* A column of a table gets a logarithmic axis if its highest value is this many times its lowest,
 * and this many times that of the middle model. Lower ratios would also catch linear sweeps from
 * near 0. */
static const double LOG_COLUMN_RATIO = 300;
static const double LOG_MIDDLE_RATIO = 10;

typedef struct {
    const report_t *report;
    const model_sample_t *sample;
    const model_column_t *varied[MODEL_SAMPLE_COLUMNS]; /* of the parameters */
    int varied_count;
    const model_column_t *gave_up; /* NULL if no task has */
    int figures, left_out;
    buf_t *out;
} drawing_t;

static bool has_values(const model_column_t *column) {
    return column->range.low <= column->range.high;
}

static plot_axis_t quantity_axis(const model_column_t *quantity) {
    return (plot_axis_t){.label = quantity->name, .range = range_for_objective(quantity->range)};
}

plot_axis_t figure_parameter_axis(const project_t *project, const model_column_t *column,
                                  size_t rows) {
    plot_axis_t axis = {.label = column->name, .range = column->range};
    const parameter_t *parameter = project_parameter(project, column->name);
    if (column->categories.count > 0) {
        axis.categories = &column->categories;
        axis.range = (range_t){axis.range.low - 0.4, axis.range.high + 0.4, .whole = true};
    } else if (parameter && parameter->kind == PARAMETER_RANGE) {
        axis.range.log = parameter->log;
    } else if (axis.range.low > 0 && axis.range.high > LOG_COLUMN_RATIO * axis.range.low) {
        axis.range.log = column->values[rows / 2] < axis.range.high / LOG_MIDDLE_RATIO;
    }
    return axis;
}

static plot_axis_t parameter_axis(const drawing_t *d, const model_column_t *column) {
    return figure_parameter_axis(d->report->project, column, d->sample->count);
}

static bool has_room(drawing_t *d) {
    bool room = d->figures < MAX_FIGURES && d->out->len < MAX_BYTES;
    d->figures += room;
    d->left_out += !room;
    return room;
}

static void draw_models(const drawing_t *d, const plot_t *plot, const model_column_t *x,
                        const model_column_t *y) {
    enum { MANY = 150 };
    const model_sample_t *sample = d->sample;
    double *whole = xmemdup(y->values, sample->count * sizeof *whole);
    double *partial = xmemdup(y->values, sample->count * sizeof *partial);
    for (size_t i = 0; d->gave_up && i < sample->count; i++)
        (isnan(d->gave_up->values[i]) ? partial : whole)[i] = NAN;
    if (d->gave_up)
        plot_dots(plot, "faint", x->values, partial, sample->count);
    plot_dots(plot, sample->count > MANY ? "data fine" : "data", x->values, whole, sample->count);
    free(partial);
    free(whole);
    if (cJSON_IsObject(d->report->best))
        plot_dots(plot, "mark", &x->values[sample->best], &y->values[sample->best], 1);
}

static void draw_convergence(drawing_t *d) {
    const model_sample_t *sample = d->sample;
    plot_t plot = {.out = d->out,
                   .x = {.label = "model", .range = sample->ids.range},
                   .y = quantity_axis(&sample->objective)};
    plot.x.range.whole = true;
    d->figures++;
    plot_begin(&plot, "The best so far");
    plot_line(&plot, "mark", sample->ids.values, sample->records.values, sample->count);
    draw_models(d, &plot, &sample->ids, &sample->objective);
    figure_end(d->out, NULL, NULL);
}

/* The errors from replicas, or NULL. */
static const double *errors_of(const model_sample_t *sample, const model_column_t *quantity) {
    for (const model_column_t *other = sample->outputs.items;
         other < sample->outputs.items + sample->outputs.count; other++)
        if (starts_with(other->name, quantity->name) &&
            streq(other->name + strlen(quantity->name), ERROR_SUFFIX))
            return other->values;
    return NULL;
}

/* How many rows of the sample are points of a grid. The models of a polish come after them. */
static size_t rows_on_grid(const model_sample_t *sample, const project_t *project) {
    if (!streq(project->model.mode, "grid"))
        return 0;
    project_t unpolished = *project;
    unpolished.model.polish = false;
    return numbers_search(sample->ids.values, sample->count, (double)search_total(&unpolished));
}

/* A grid of two parameters gets a line along one for each value of the other, if those are few. */
static series_t find_lines(const drawing_t *d, const model_column_t *along) {
    if (d->varied_count != 2 || along->categories.count || d->sample->thinned)
        return (series_t){0};
    for (size_t row = 0; row < d->sample->count; row++)
        if (isnan(along->values[row]))
            return (series_t){0};
    const model_column_t *other = d->varied[d->varied[0] == along];
    if (!project_parameter(d->report->project, other->name))
        return (series_t){0};
    return series_find(other, other->values, rows_on_grid(d->sample, d->report->project));
}

static void draw_line(const drawing_t *d, const plot_t *plot, const series_t *lines, double value,
                      const model_column_t *along, const model_column_t *quantity) {
    size_t rows = rows_on_grid(d->sample, d->report->project);
    double *x = xmemdup(along->values, rows * sizeof *x);
    size_t count = numbers_distinct(x, rows);
    double *y = xcalloc(count, sizeof *y);
    for (size_t i = 0; i < count; i++)
        y[i] = NAN;
    for (size_t row = 0; row < rows; row++)
        if (lines->column->values[row] == value)
            y[numbers_search(x, count, along->values[row])] = quantity->values[row];
    buf_printf(d->out, "<g color=#%06x>", series_colour(lines, value));
    plot_line(plot, "", x, y, count);
    buf_puts(d->out, "</g>");
    free(y);
    free(x);
}

static void draw_against(const drawing_t *d, const model_column_t *quantity,
                         const model_column_t *parameter) {
    char *title = xprintf("%s against %s", quantity->name, parameter->name);
    plot_t plot = {.out = d->out, .x = parameter_axis(d, parameter), .y = quantity_axis(quantity)};
    const double *errors = d->sample->count <= MAX_BARS ? errors_of(d->sample, quantity) : NULL;
    for (size_t i = 0; errors && i < d->sample->count; i++) {
        range_take(&plot.y.range, quantity->values[i] + errors[i]);
        if (!plot.y.range.log)
            range_take(&plot.y.range, quantity->values[i] - errors[i]);
    }
    plot_begin(&plot, title);
    for (size_t i = 0; errors && i < d->sample->count; i++)
        if (!isnan(errors[i]) && !isnan(parameter->values[i]))
            plot_bars(&plot, &parameter->values[i], &quantity->values[i], &errors[i], 1);

    series_t lines = find_lines(d, parameter);
    buf_t legend = {0};
    for (int i = 0; i < lines.count; i++)
        draw_line(d, &plot, &lines, lines.values[i], parameter, quantity);
    if (lines.count) {
        html_text(&legend, lines.column->name);
        buf_puts(&legend, ": ");
        series_legend(&lines, &legend);
    }
    draw_models(d, &plot, parameter, quantity);
    figure_end(d->out, legend.data,
               errors ? "The bars are standard errors from the replicas." : NULL);
    buf_free(&legend);
    free(title);
}

/* Maps a grid over its first two parameters. */
static void draw_grid(drawing_t *d, const model_column_t *quantity) {
    size_t count = rows_on_grid(d->sample, d->report->project);
    if (count == 0 || d->varied_count < 2 ||
        !project_parameter(d->report->project, d->varied[1]->name) || !has_room(d))
        return;
    heat_map_t map = {
        .x = parameter_axis(d, d->varied[0]),
        .y = parameter_axis(d, d->varied[1]),
        .xs = d->varied[0]->values,
        .ys = d->varied[1]->values,
        .values = quantity->values,
        .count = count,
        .range = range_for_objective(quantity->range),
    };
    char *title = xprintf("%s over the grid", quantity->name);
    heat_map_draw(&map, title, d->out);
    free(title);
}

static void draw_quantity(drawing_t *d, const model_column_t *quantity) {
    if (!has_values(quantity) || quantity->categories.count > 0 ||
        replicas_name_is_error(quantity->name))
        return;
    draw_grid(d, quantity);
    for (int i = 0; i < d->varied_count; i++)
        if (has_room(d))
            draw_against(d, quantity, d->varied[i]);
}

/* The only output of a sweep is its objective, and is drawn under its own name. */
static bool is_objective(const model_sample_t *sample, const model_column_t *output) {
    return memcmp(output->values, sample->objective.values, sample->count * sizeof(double)) == 0;
}

static void add_notes(const drawing_t *d) {
    const tally_t *tally = &d->report->view->study->tally;
    long without = tally->models[MODEL_FAILED] + tally->models[MODEL_SKIPPED];
    buf_puts(d->out, "<p class=note>");
    if (cJSON_IsObject(d->report->best))
        buf_puts(d->out, "The red dot is the best model. ");
    if (d->gave_up)
        buf_puts(d->out, "Grey dots are of models that gave up, and so have only partial values. ");
    if (d->sample->thinned)
        buf_printf(d->out, "These figures show a sample of %zu of the %ld models. ",
                   d->sample->count, tally_models(tally));
    if (without)
        buf_printf(d->out, "%ld models have failed or were skipped, and have no place in them. ",
                   without);
    if (d->left_out || d->sample->parameters.is_cut || d->sample->outputs.is_cut)
        buf_puts(d->out, "Further figures are left out; the table of models plots any column "
                         "against any other.");
    buf_puts(d->out, "</p>");
}

void figure_search(const report_t *report, buf_t *out) {
    const model_sample_t *sample = report->sample;
    drawing_t d = {.report = report, .sample = sample, .out = out};
    if (sample->count < 2 ||
        (project_has_front(report->project) && !search_is_sweep(report->project)))
        return;
    for (int i = 0; i < sample->parameters.count; i++) {
        const model_column_t *column = &sample->parameters.items[i];
        if (column->range.low < column->range.high)
            d.varied[d.varied_count++] = column;
    }

    for (int i = 0; i < sample->outputs.count; i++)
        if (streq(sample->outputs.items[i].name, TEXT_GAVE_UP))
            d.gave_up = &sample->outputs.items[i];

    bool is_sweep = search_is_sweep(report->project);
    bool objective_is_output = false;
    for (int i = 0; is_sweep && i < sample->outputs.count; i++)
        objective_is_output =
            objective_is_output || is_objective(sample, &sample->outputs.items[i]);
    if (!is_sweep && has_values(&sample->objective))
        draw_convergence(&d);
    /* Of a search in so many dimensions, a few would be chosen at random, and show little. */
    if (!is_sweep && d.varied_count >= MAX_FIGURES)
        d.left_out++;
    else if (!objective_is_output)
        draw_quantity(&d, &sample->objective);
    for (int i = 0; is_sweep && i < sample->outputs.count; i++)
        draw_quantity(&d, &sample->outputs.items[i]);
    if (d.figures > 0)
        add_notes(&d);
}
