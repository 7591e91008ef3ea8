/* The curves of a sweep's models, together in one figure for each scan. */
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/figures.h"
#include "report/html.h"
#include "report/scan_view.h"
#include "report/series.h"
#include "search/search.h"
#include "tree/score.h"
#include "util/text.h"

enum { MAX_CURVES = 24, MAX_SCANS = 4 };
static const char *const dashes[] = {"", "dashed", "dotted"};

typedef struct {
    const report_t *report;
    const model_column_t *coloured; /* the parameter that the colours follow, or else the ids */
    const model_column_t *dashed;   /* another, if it has so few values as there are dashes */
    double dashed_values[COUNT_OF(dashes)];
    int dash_count;
    size_t rows[MAX_CURVES]; /* of the sample */
    int count;
    scan_view_t views[MAX_SCANS];
    int scan_count;
    double *curves[MAX_SCANS][MAX_CURVES]; /* each view's arena owns its own */
    int next;                              /* the curve that is being read */
} family_t;

static void choose_models(family_t *f) {
    const model_sample_t *sample = f->report->sample;
    size_t *good = xcalloc(sample->count, sizeof *good), count = 0;
    for (size_t row = 0; row < sample->count; row++)
        if (streq(sample->status.categories.items[(int)sample->status.values[row]], "ok"))
            good[count++] = row;
    f->count = count < MAX_CURVES ? (int)count : MAX_CURVES;
    for (int i = 0; f->count > 1 && i < f->count; i++)
        f->rows[i] = good[(size_t)i * (count - 1) / (size_t)(f->count - 1)];
    free(good);
}

/* Returns the index of a value's dashes, or -1 if there are none left for it. */
static int dash_of(family_t *f, double value) {
    int dash = 0;
    while (dash < f->dash_count && f->dashed_values[dash] != value)
        dash++;
    if (dash >= COUNT_OF(dashes) || isnan(value))
        return -1;
    f->dashed_values[dash] = value;
    f->dash_count += dash == f->dash_count;
    return dash;
}

static bool has_few_values(family_t *f, const model_column_t *column) {
    f->dash_count = 0;
    for (int i = 0; i < f->count; i++)
        if (dash_of(f, column->values[f->rows[i]]) < 0)
            return false;
    return true;
}

/* The first two parameters that vary tell the curves apart. */
static void choose_styles(family_t *f) {
    const model_sample_t *sample = f->report->sample;
    const model_column_t *varied[2] = {0};
    for (int i = 0, count = 0; i < sample->parameters.count && count < COUNT_OF(varied); i++) {
        const model_column_t *column = &sample->parameters.items[i];
        if (column->range.low < column->range.high &&
            project_parameter(f->report->project, column->name))
            varied[count++] = column;
    }
    f->coloured = varied[0] ? varied[0] : &sample->ids;
    for (int i = 1; varied[1] && i >= 0 && !f->dashed; i--) {
        if (has_few_values(f, varied[i])) {
            f->dashed = varied[i];
            f->coloured = varied[1 - i];
        }
    }
}

static void add_dashes_to_legend(const family_t *f, buf_t *legend) {
    for (int i = 0; f->dashed && i < f->dash_count && i < COUNT_OF(dashes); i++) {
        double value = f->dashed_values[i];
        const strings_t *names = &f->dashed->categories;
        char *style = xprintf("line %s", dashes[i]);
        char *text =
            xprintf("%s = %s", f->dashed->name,
                    names->count ? names->items[(int)value] : number_brief(value, NAN).text);
        figure_legend(legend, style, text);
        free(text);
        free(style);
    }
}

static void choose_scans(family_t *f) {
    const project_t *project = f->report->project;
    for (int i = 0; i < project->scan_count && f->scan_count < MAX_SCANS; i++) {
        if (project->scans[i].positions.count < 2)
            continue;
        scan_view_t view = scan_view_make(&project->scans[i]);
        if (view.varying == 1)
            f->views[f->scan_count++] = view;
        else
            arena_clear(&view.arena);
    }
}

static int take_curves(void *context, const model_record_t *model) {
    family_t *f = context;
    const project_t *project = f->report->project;
    int rc = 0;
    for (int i = 0; rc == 0 && model->points > 0 && i < f->scan_count; i++) {
        const scan_t *scan = f->views[i].scan;
        const double *curve =
            score_curve(project, model->curves, model->points, (int)(scan - project->scans));
        comparison_t compared = {0};
        arena_t arena = {0};
        const vars_t *vars = scan_view_model(scan, f->report->project, model->parameters, &arena);
        rc = curve ? compare_scan(scan, vars, curve, &compared, f->report->err) : 0;
        arena_clear(&arena);
        f->curves[i][f->next] = rc == 0 ? scan_view_order(&f->views[i], compared.curve) : NULL;
        comparison_clear(&compared);
    }
    return rc;
}

static range_t range_of_values(scan_view_t *v, double *const *curves, int count,
                               const double *measured) {
    range_t range = range_empty();
    for (int k = 0; k <= count; k++) {
        const double *values = k < count ? curves[k] : measured;
        for (size_t i = 0; values && i < v->count; i++)
            range_take(&range, values[i]);
    }
    return range;
}

static void draw_family(family_t *f, int index, buf_t *out) {
    scan_view_t *v = &f->views[index];
    const model_column_t *coloured = f->coloured;
    double values[MAX_CURVES] = {0};
    for (int k = 0; k < f->count; k++)
        values[k] = coloured->values[f->rows[k]];
    series_t series = series_find(coloured, values, (size_t)f->count);
    const double *measured = scan_view_order(v, v->scan->points.measured);
    v->is_weighted = false;
    plot_t plot = {.out = out,
                   .x = scan_view_x_axis(v),
                   .y = {.label = scan_view_quantity(v),
                         .range = range_of_values(v, f->curves[index], f->count, measured)},
                   .frame.width = series.count ? 0 : PLOT_WIDTH - PLOT_BAR_ROOM};
    plot_begin(&plot, scan_view_title(v, "the models' curves"));

    buf_t legend = {0}, note = {0};
    for (int k = 0; k < f->count; k++) {
        unsigned colour =
            series.count ? series_colour(&series, values[k])
                         : colours_pick(COLOURS_RISING, range_share(coloured->range, values[k]));
        buf_printf(out, "<g color=#%06x>", colour);
        int dash = f->dashed ? dash_of(f, f->dashed->values[f->rows[k]]) : 0;
        if (f->curves[index][k] && dash >= 0)
            plot_line(&plot, dashes[dash], v->x, f->curves[index][k], v->count);
        buf_puts(out, "</g>");
    }
    series_legend(&series, &legend);
    add_dashes_to_legend(f, &legend);
    if (measured) {
        plot_dots(&plot, "mark fine", v->x, measured, v->count);
        figure_legend(&legend, "dots mark", "measured");
    }
    if (!series.count)
        plot_colour_bar(&plot, COLOURS_RISING, coloured->range);

    buf_puts(&note, "The colour is ");
    html_text(&note, coloured == &f->report->sample->ids ? "the model's number" : coloured->name);
    long models = f->report->view->study->tally.models[MODEL_OK];
    if (models > f->count)
        buf_printf(&note, ". These are %d of the %ld models", f->count, models);
    buf_putc(&note, '.');
    figure_end(out, legend.data, note.data);
    buf_free(&legend);
    buf_free(&note);
}

int figure_family(const report_t *r, buf_t *out) {
    if (!search_is_sweep(r->project))
        return 0;
    family_t f = {.report = r};
    choose_models(&f);
    if (f.count > 1) {
        choose_styles(&f);
        choose_scans(&f);
    }
    int rc = 0;
    for (f.next = 0; rc == 0 && f.scan_count && f.next < f.count; f.next++)
        rc = view_visit_curves(r->view, (long)r->sample->ids.values[f.rows[f.next]], take_curves,
                               &f, r->err);
    for (int i = 0; i < f.scan_count; i++) {
        if (rc == 0)
            draw_family(&f, i, out);
        arena_clear(&f.views[i].arena);
    }
    return rc < 0 ? -1 : f.scan_count;
}
