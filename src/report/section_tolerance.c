/* A sample's yield and statistics, and each value's histogram with its limits. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "report/figures.h"
#include "report/fit_text.h"
#include "report/html.h"
#include "report/tolerance.h"
#include "search/search.h"
#include "util/interval.h"
#include "util/text.h"

enum { SHOWN_VALUES = 16, LEAST_DRAWS = 10, MAX_BINS = 40, MAX_LIMITS = 4 };
/* Limits are looked for in so many steps, up to this many times the values' range beyond it. */
enum { LIMIT_STEPS = 300, REACH = 1, BISECTIONS = 40 };

typedef struct {
    const project_t *project;
    const char *name;
    double value;
} trial_t;

static bool look_up(void *context, const char *name, value_t *value) {
    const trial_t *trial = context;
    const parameter_t *parameter = project_parameter(trial->project, name);
    *value = parameter ? parameter->start : (value_t){.number = trial->value};
    return parameter ? parameter->kind == PARAMETER_CONSTANT : streq(name, trial->name);
}

/* -1 if the constraint names other values too. */
static int holds_at(const constraint_t *constraint, trial_t trial, double value) {
    double excess;
    err_t ignored;
    trial.value = value;
    return constraint_judge(constraint, look_up, &trial, &excess, &ignored) < 0 ? -1 : excess <= 0;
}

typedef struct {
    double at[MAX_LIMITS];
    int count;
} limits_t;

static void add_limits(const constraint_t *constraint, trial_t trial, range_t range,
                       limits_t *limits) {
    double span = range.high - range.low, step = (1 + 2 * REACH) * span / LIMIT_STEPS;
    for (int i = 0; i < LIMIT_STEPS && limits->count < MAX_LIMITS; i++) {
        double low = range.low - REACH * span + i * step, high = low + step;
        int below = holds_at(constraint, trial, low);
        if (below < 0 || holds_at(constraint, trial, high) != !below)
            continue;
        for (int k = 0; k < BISECTIONS; k++)
            *(holds_at(constraint, trial, (low + high) / 2) == below ? &low : &high) =
                (low + high) / 2;
        limits->at[limits->count++] = fabs(high) < 1e-9 * step ? 0 : high;
    }
}

static limits_t limits_of(const project_t *project, const char *name, range_t range) {
    const model_spec_t *model = &project->model;
    trial_t trial = {.project = project, .name = name};
    limits_t limits = {0};
    for (int i = 0; i < model->output_constraint_count; i++)
        add_limits(&model->output_constraints[i], trial, range, &limits);
    for (int i = 0; i < model->inequality_count; i++)
        add_limits(&model->inequalities[i], trial, range, &limits);
    return limits;
}

static void draw_histogram(const sweep_t *s, const sweep_column_t *column, statistics_t statistics,
                           buf_t *out) {
    range_t range = range_empty();
    for (size_t i = 0; i < s->count; i++)
        range_take(&range, column->values[i]);
    if (!(range.low < range.high))
        return;
    plot_t plot = {.out = out,
                   .x = {.label = column->name, .range = range},
                   .y = {.label = "models", .range = {.whole = true}}};
    int bins = (int)fmin(MAX_BINS, ceil(sqrt((double)s->count)));
    double counts[MAX_BINS] = {0};
    for (size_t i = 0; i < s->count; i++)
        if (!isnan(column->values[i]))
            range_take(&plot.y.range,
                       ++counts[(int)fmin(bins - 1, bins * range_share(range, column->values[i]))]);
    limits_t limits = limits_of(s->project, column->name, range);
    for (int i = 0; i < limits.count; i++)
        range_take(&plot.x.range, limits.at[i]);

    char *title = xprintf("Histogram of %s", column->name);
    plot_begin(&plot, title);
    buf_printf(out, "<path class=density d='M%.1f %.1f", plot_x(&plot, range.low),
               plot_y(&plot, 0));
    for (int bin = 0; bin < bins; bin++)
        buf_printf(out, "V%.1fH%.1f", plot_y(&plot, counts[bin]),
                   plot_x(&plot, range.low + (range.high - range.low) * (bin + 1) / bins));
    buf_printf(out, "V%.1f'/>", plot_y(&plot, 0));
    buf_t legend = {0};
    for (int i = 0; i < limits.count; i++) {
        buf_printf(out, "<path class='line mark' d='M%.1f %dv%d'/>", plot_x(&plot, limits.at[i]),
                   plot.frame.top, plot.frame.height);
        char *text = xprintf("limit at %.6g", limits.at[i]);
        figure_legend(&legend, "line mark", text);
        free(text);
    }
    double size = fmax(fabs(statistics.q05), fabs(statistics.q95));
    int digits = (int)interval_clamp(3 + log10(size / statistics.s), 3, DBL_DIG);
    char *note = xprintf(
        "The middle 90&nbsp;%% lie <span style=white-space:nowrap>from %.*g to %.*g</span>.",
        digits, statistics.q05, digits, statistics.q95);
    figure_end(out, legend.data, note);
    free(note);
    buf_free(&legend);
    free(title);
}

static void add_row(const char *name, statistics_t s, buf_t *out) {
    buf_t mean = {0};
    fit_text_with_error(s.mean, s.error, &mean);
    buf_puts(out, "<tr>");
    html_element(out, "td", name);
    buf_puts(out, "<td>");
    html_with_signs(out, buf_text(&mean));
    buf_printf(out, "<td>%.3g", s.s);
    buf_free(&mean);
}

static void add_all(const tolerance_t *t, buf_t *answer, buf_t *figures) {
    const sweep_t *s = &t->sweep;
    if (!isnan(t->yield.mean)) {
        buf_t yield = {0};
        tolerance_describe_yield(t, &yield);
        buf_puts(answer, "<p>The yield is ");
        html_with_signs(answer, buf_text(&yield));
        buf_puts(answer, ".</p>");
        buf_free(&yield);
    }
    int shown = 0;
    for (int j = 0; j < s->column_count; j++) {
        const sweep_column_t *column = &s->columns[j];
        bool is_copy = column->kind == SWEEP_OBJECTIVE && sweep_original(s, j) != j;
        if (is_copy || !(t->columns[j].s > 0) || shown++ >= SHOWN_VALUES)
            continue;
        if (shown == 1)
            buf_puts(answer, "<div class=scroll><table><tr><th>Value<th>mean<th>s");
        add_row(column->name, t->columns[j], answer);
        draw_histogram(s, column, t->columns[j], figures);
    }
    if (shown)
        buf_printf(
            answer,
            "</table></div><p class=note>%s<code>taskfarm results --statistics</code> lists all "
            "values.</p>",
            shown > SHOWN_VALUES ? "Some are left out. " : "");
    strings_t warnings = {0};
    tolerance_warnings(t, &warnings);
    for (int i = 0; i < warnings.count; i++) {
        buf_puts(answer, "<p class=note>Note: ");
        html_with_signs(answer, warnings.items[i]);
        buf_puts(answer, ".</p>");
    }
    strings_free(&warnings);
}

int section_tolerance(const report_t *r, buf_t *answer, buf_t *figures) {
    if (!search_draws(r->project) || r->view->study->tally.models[MODEL_OK] < LEAST_DRAWS)
        return 0;
    tolerance_t tolerance;
    int rc = tolerance_find(&tolerance, r->view, r->project, r->err);
    if (rc == 0)
        add_all(&tolerance, answer, figures);
    tolerance_clear(&tolerance);
    return rc;
}
