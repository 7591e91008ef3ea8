/* The table of models, best first if one is best. Of a large study it has the best of the sample,
 * and others by lot. */
#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/figures.h"
#include "report/html.h"

/* The table has at most so many rows, and about so many bytes. */
enum { MAX_ROWS = 1000, BEST_ROWS = 50, MAX_BYTES = 400 << 10, CELL_BYTES = 16 };
enum { MAX_COLUMNS = 2 * MODEL_SAMPLE_COLUMNS + 4 };

typedef struct {
    const report_t *report;
    const model_column_t *columns[MAX_COLUMNS];
    int column_count;
} table_view_t;

static void choose_columns(table_view_t *t) {
    const model_sample_t *sample = t->report->sample;
    t->columns[t->column_count++] = &sample->ids;
    if (cJSON_IsObject(t->report->best))
        t->columns[t->column_count++] = &sample->objective;
    for (int i = 0; i < sample->parameters.count; i++)
        t->columns[t->column_count++] = &sample->parameters.items[i];
    for (int i = 0; i < sample->outputs.count; i++)
        t->columns[t->column_count++] = &sample->outputs.items[i];
    t->columns[t->column_count++] = &sample->seconds;
    t->columns[t->column_count++] = &sample->status;
}

/* Models without an objective come last, in order of id. */
static int compare_rows(const void *left, const void *right, void *context) {
    const report_t *report = context;
    const model_sample_t *sample = report->sample;
    size_t a = *(const size_t *)left, b = *(const size_t *)right;
    if (!cJSON_IsObject(report->best))
        return (a > b) - (a < b);
    if (a == sample->best || b == sample->best)
        return (b == sample->best) - (a == sample->best);
    double sign = report->view->study->maximize ? -1 : 1;
    double x = fmin(sign * sample->objective.values[a], INFINITY);
    double y = fmin(sign * sample->objective.values[b], INFINITY);
    return x != y ? (x > y) - (x < y) : (a > b) - (a < b);
}

static void add_head(const table_view_t *t, buf_t *out) {
    const model_sample_t *sample = t->report->sample;
    buf_puts(out, "<div class=scroll><table id=models><thead><tr>");
    for (int i = 0; i < t->column_count; i++) {
        const model_column_t *column = t->columns[i];
        bool is_parameter = column >= sample->parameters.items &&
                            column < sample->parameters.items + MODEL_SAMPLE_COLUMNS;
        const char *tag = is_parameter ? "th data-parameter" : "th";
        if (is_parameter && project_is_logarithmic(t->report->project, column->name))
            tag = "th data-parameter=log";
        html_element(out, tag, column->name);
    }
    buf_puts(out, "<tbody>");
}

static void add_row(const table_view_t *t, size_t row, buf_t *out) {
    buf_puts(out, "<tr>");
    for (int i = 0; i < t->column_count; i++) {
        const model_column_t *column = t->columns[i];
        double value = column->values[row];
        buf_puts(out, "<td>");
        if (!isnan(value))
            html_text(out, column->categories.count ? column->categories.items[(int)value]
                                                    : number_brief(value, NAN).text);
    }
    buf_putc(out, '\n');
}

/* Returns how many rows it has added. */
static size_t add_rows(const table_view_t *t, buf_t *out) {
    const model_sample_t *sample = t->report->sample;
    size_t *order = xcalloc(sample->count, sizeof *order);
    for (size_t i = 0; i < sample->count; i++)
        order[i] = i;
    qsort_r(order, sample->count, sizeof *order, compare_rows, (void *)t->report);

    double room = fmin(MAX_ROWS, (double)MAX_BYTES / CELL_BYTES / t->column_count);
    double share = (double)sample->count <= room ? 1 : (room - BEST_ROWS) / (double)sample->count;
    size_t shown = 0, start = out->len;
    for (size_t i = 0; i < sample->count && out->len < start + MAX_BYTES; i++) {
        /* The lot of another number, since the sample holds those whose own lots are low. */
        if (i >= BEST_ROWS && model_sample_lot(-1 - (long)sample->ids.values[order[i]]) >= share)
            continue;
        add_row(t, order[i], out);
        shown++;
    }
    free(order);
    return shown;
}

void section_models(const report_t *report, buf_t *out) {
    const model_sample_t *sample = report->sample;
    if (sample->count == 0)
        return;
    table_view_t table = {.report = report};
    choose_columns(&table);
    add_head(&table, out);
    size_t shown = add_rows(&table, out);
    buf_puts(out, "</table></div><p class=note>");

    long all = tally_models(&report->view->study->tally);
    if ((long)shown < all)
        buf_printf(out,
                   "The table and its plot show %zu of the %ld models: the %s, and others by lot. ",
                   shown, all, cJSON_IsObject(report->best) ? "best" : "first");
    if (sample->parameters.is_cut || sample->outputs.is_cut)
        buf_printf(out, "It has only the first %d parameters and outputs. ", MODEL_SAMPLE_COLUMNS);
    buf_puts(out, "<code>models.csv</code> has every model, with all digits.</p>");
}
