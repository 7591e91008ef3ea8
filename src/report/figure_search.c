/* The figures of a search or sweep: how its objective, or without one each of its first named
 * values, goes with the models' numbers and parameters. */
#include <stdlib.h>

#include "data/number.h"
#include "report/figures.h"
#include "report/heat_map.h"
#include "report/html.h"
#include "report/model_sample.h"
#include "report/plot.h"
#include "search/search.h"
#include "util/text.h"

/* Each value is drawn against each parameter, so the page grows as the product of the two. */
enum { MAX_VALUES_SHOWN = 4, MAX_PARAMETERS_PER_VALUE = 4 };

/* A parameter gets a logarithmic axis if its highest value is this many times its lowest, and this
 * many times that of the middle model. Lower ratios would also catch linear sweeps from near 0. */
static const double LOG_PARAMETER_RATIO = 300;
static const double LOG_MIDDLE_RATIO = 10;

typedef struct {
    const model_sample_t *sample;
    const project_t *project;
    bool of_objective;   /* otherwise of a named value */
    const char *subject; /* the quantity's name at the start of a title */
    buf_t *out;
} section_t;

static const strings_t *categories_of(const model_column_t *column) {
    return column->categories.count > 0 ? &column->categories : NULL;
}

static plot_axis_t quantity_axis(const model_sample_t *sample) {
    const model_column_t *quantity = &sample->quantity;
    return (plot_axis_t){.label = quantity->name, .range = range_for_objective(quantity->range)};
}

static plot_axis_t parameter_axis(const model_sample_t *sample, const model_column_t *parameter) {
    range_t range = parameter->range;
    const strings_t *categories = categories_of(parameter);
    if (categories) {
        range.whole = true;
    } else {
        bool spans_decades = range.low > 0 && range.high > LOG_PARAMETER_RATIO * range.low;
        double middle = parameter->values[sample->count / 2];
        range.log = spans_decades && middle < range.high / LOG_MIDDLE_RATIO;
    }
    return (plot_axis_t){.label = parameter->name, .range = range, .categories = categories};
}

static void mark_best(const plot_t *plot, const model_sample_t *sample, const model_column_t *x) {
    plot_dots(plot, "mark", &x->values[sample->best], &sample->quantity.values[sample->best], 1);
}

static void draw_convergence(const model_sample_t *sample, buf_t *out) {
    plot_t plot = {
        .out = out,
        .x = {.label = "model", .range = sample->ids.range},
        .y = quantity_axis(sample),
    };
    plot.x.range.whole = true;

    plot_begin(&plot, "Convergence: each model, and the best so far");
    plot_dots(&plot, "data", sample->ids.values, sample->quantity.values, sample->count);
    plot_line(&plot, "mark", sample->ids.values, sample->records.values, sample->count);
    mark_best(&plot, sample, &sample->ids);
    plot_end(&plot);
}

static void draw_against(const section_t *section, const model_column_t *parameter) {
    const model_sample_t *sample = section->sample;
    char *title = xprintf("%s against %s", section->subject, parameter->name);
    plot_t plot = {
        .out = section->out,
        .x = parameter_axis(sample, parameter),
        .y = quantity_axis(sample),
    };

    plot_begin(&plot, title);
    plot_dots(&plot, "data", parameter->values, sample->quantity.values, sample->count);
    if (section->of_objective)
        mark_best(&plot, sample, parameter);
    plot_end(&plot);
    free(title);
}

/* How many rows of the sample are points of a grid. The models of a polish come after them. */
static size_t rows_on_grid(const model_sample_t *sample, const project_t *project) {
    if (!streq(project->model.mode, "grid"))
        return 0;

    project_t unpolished = *project;
    unpolished.model.polish = false;
    return numbers_search(sample->ids.values, sample->count, (double)search_total(&unpolished));
}

static heat_map_axis_t map_axis(const model_column_t *parameter) {
    return (heat_map_axis_t){
        .label = parameter->name,
        .values = parameter->values,
        .categories = categories_of(parameter),
    };
}

/* Maps a grid over the first two of the `count` parameters. */
static void draw_grid(const section_t *section, const model_column_t *const *parameters,
                      int count) {
    const model_sample_t *sample = section->sample;
    heat_map_t map = {
        .x = map_axis(parameters[0]),
        .y = map_axis(parameters[1]),
        .values = sample->quantity.values,
        .count = rows_on_grid(sample, section->project),
        .colours = range_for_objective(sample->quantity.range),
    };
    if (map.count == 0)
        return;

    const char *plane = "grid";
    if (count > 2)
        plane = "first two parameters (mean over the others)";
    char *title = xprintf("%s over the %s", section->subject, plane);
    heat_map_draw(&map, title, section->out);
    free(title);
}

static void draw_parameters(const section_t *section) {
    const model_sample_t *sample = section->sample;
    const model_column_t *mappable[MODEL_SAMPLE_PARAMETERS];
    int count = 0;
    for (int i = 0; i < sample->parameter_count; i++) {
        const model_column_t *parameter = &sample->parameters[i];
        bool varies = parameter->range.low < parameter->range.high;
        if (!varies)
            continue;
        draw_against(section, parameter);

        /* With more texts than categories, some models have no place on a map's axis. */
        if (parameter->categories.count < MODEL_SAMPLE_CATEGORIES)
            mappable[count++] = parameter;
        if (!section->of_objective && count == MAX_PARAMETERS_PER_VALUE)
            break;
    }
    if (count >= 2)
        draw_grid(section, mappable, count);
}

static void draw_section(const section_t *section, const char *heading) {
    const model_sample_t *sample = section->sample;
    if (sample->count < 2)
        return;

    html_element(section->out, "h2", heading);
    if (sample->thinned)
        buf_printf(section->out, "<p>The figures show a sample of %zu models.</p>", sample->count);
    if (section->of_objective)
        draw_convergence(sample, section->out);
    draw_parameters(section);
}

static int draw_objective(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    model_sample_t sample;
    int rc = model_sample_objective(&sample, view, err);
    if (rc == 0) {
        section_t section = {.sample = &sample,
                             .project = project,
                             .of_objective = true,
                             .subject = "Objective",
                             .out = out};
        draw_section(&section, "Search");
    }
    model_sample_clear(&sample);
    return rc;
}

static int draw_values(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    for (int index = 0; index < MAX_VALUES_SHOWN; index++) {
        model_sample_t sample;
        int rc = model_sample_value(&sample, view, index, err);
        const char *name = sample.quantity.name;
        bool found = rc == 0 && name;
        if (found) {
            section_t section = {
                .sample = &sample, .project = project, .subject = name, .out = out};
            draw_section(&section, name);
        }
        model_sample_clear(&sample);
        if (!found)
            return rc;
    }
    return 0;
}

int figure_search(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    const tally_t *tally = &view->study->tally;
    if (tally->best >= 0)
        return draw_objective(view, project, out, err);
    if (tally->models[MODEL_OK] > 0)
        return draw_values(view, project, out, err);
    return 0;
}
