/* The course of a search. A large study is thinned to a fixed number of models, among which are all
 * that were the best of their time. */
#include <math.h>
#include <stdlib.h>

#include "report/figures.h"
#include "search/search.h"
#include "util/hash.h"
#include "util/text.h"

enum {
    MAX_SHOWN = 12,
    MAX_VALUES_SHOWN = 4,
    SAMPLE = 20000,
    MAX_CATEGORIES = 64,
    ID = MAX_SHOWN,
    OBJECTIVE,
    RECORD,
    COLUMNS
};

typedef struct {
    const study_t *study;
    int value; /* which of the named values to show; -1 for the objective */
    char *label;
    double share, record; /* of the models to take; the best objective so far */
    strings_t names, categories[MAX_SHOWN];
    double *columns[COLUMNS];
    range_t ranges[COLUMNS];
    size_t count, best;
} sample_t;

static double category_of(strings_t *categories, const member_t *m) {
    buf_t text = {0};
    member_unquote(m->value, m->value_size, &text);
    buf_cut(&text, 24);
    if (categories->count < MAX_CATEGORIES)
        strings_add_once(categories, buf_text(&text));
    int index = text_index(buf_text(&text), (const char *const *)categories->items);
    buf_free(&text);
    return index < 0 ? NAN : (double)index;
}

static double value_of(sample_t *s, const model_record_t *m) {
    member_t member = {.next = m->values};
    for (int i = 0; member_next(&member); i++) {
        if (!s->label && i == s->value)
            s->label = xstrndup(member.name, member.name_size);
        if (s->label && strlen(s->label) == member.name_size && starts_with(member.name, s->label))
            return strtod(member.value, NULL);
    }
    return NAN;
}

static int take_model(void *context, const model_record_t *m) {
    sample_t *s = context;
    double y = s->value < 0 ? m->objective : value_of(s, m);
    if (isnan(y))
        return m->status == MODEL_OK && !s->label; /* there are no more values */
    bool record = isnan(s->record) || (s->study->maximize ? y > s->record : y < s->record),
         best = m->model == s->study->tally.best;
    if (record)
        s->record = y;
    if (!best && !(record && s->count < SAMPLE / 10) &&
        (double)(hash_word(&m->model, sizeof m->model, 0) >> 11) * 0x1p-53 >= s->share)
        return 0;
    double row[COLUMNS] = {[ID] = (double)m->model, [OBJECTIVE] = y, [RECORD] = s->record};
    member_t member = {.next = m->parameters};
    for (int i = 0; i < MAX_SHOWN && member_next(&member); i++) {
        if (i == s->names.count)
            strings_push(&s->names, xstrndup(member.name, member.name_size));
        row[i] = *member.value == '"' ? category_of(&s->categories[i], &member)
                                      : strtod(member.value, NULL);
    }
    for (int i = 0; i < COLUMNS; i++) {
        s->columns[i] = xgrow(s->columns[i], s->count, sizeof(double));
        range_take(&s->ranges[i], s->columns[i][s->count] = row[i]);
    }
    if (best)
        s->best = s->count;
    s->count++;
    return 0;
}

static void draw_against(const sample_t *s, int column, const char *title, const char *label,
                         buf_t *out) {
    plot_t plot = {
        .out = out, .x = s->ranges[column], .y = range_for_objective(s->ranges[OBJECTIVE])};
    if (column < MAX_SHOWN && s->categories[column].count)
        plot.categories[0] = &s->categories[column];
    plot.x.whole = plot.categories[0] || column == ID;
    plot.x.log = !plot.x.whole && plot.x.low > 0 && plot.x.high > 300 * plot.x.low &&
                 s->columns[column][s->count / 2] < plot.x.high / 10;
    plot_begin(&plot, title, label, s->label);
    plot_dots(&plot, "data", s->columns[column], s->columns[OBJECTIVE], s->count);
    if (column == ID)
        plot_line(&plot, "mark", s->columns[ID], s->columns[RECORD], s->count);
    if (s->value < 0)
        plot_dots(&plot, "mark", &s->columns[column][s->best], &s->columns[OBJECTIVE][s->best], 1);
    plot_end(&plot);
}

/* How many of the sample are points of a grid. The models of a polish come after them. */
static size_t on_grid(const sample_t *s, const project_t *project) {
    project_t sweep = *project;
    sweep.model.polish = false;
    return streq(project->model.mode, "grid")
               ? numbers_search(s->columns[ID], s->count, (double)search_total(&sweep))
               : 0;
}

static void draw(const sample_t *s, const project_t *project, buf_t *out) {
    int varied[MAX_SHOWN] = {0}, count = 0;
    buf_puts(out, "<h2>");
    html_text(out, s->value < 0 ? "Search" : s->label);
    buf_puts(out, "</h2>");
    if (s->share < 1)
        buf_printf(out, "<p>The figures show a sample of %zu models.</p>", s->count);
    if (s->value < 0)
        draw_against(s, ID, "Convergence: each model, and the best so far", "model", out);
    const char *subject = s->value < 0 ? "Objective" : s->label;
    for (int i = 0; i < s->names.count; i++) {
        if (!(s->ranges[i].low < s->ranges[i].high) || (s->value >= 0 && count == MAX_VALUES_SHOWN))
            continue;
        char *title = xprintf("%s against %s", subject, s->names.items[i]);
        draw_against(s, i, title, s->names.items[i], out);
        free(title);
        if (s->categories[i].count < MAX_CATEGORIES)
            varied[count++] = i;
    }
    if (count < 2 || !on_grid(s, project))
        return;
    const strings_t *categories[2];
    for (int axis = 0; axis < 2; axis++)
        categories[axis] = s->categories[varied[axis]].count ? &s->categories[varied[axis]] : NULL;
    char *title = xprintf("%s over the %s", subject,
                          count > 2 ? "first two parameters (mean over the others)" : "grid");
    figure_map(out, title,
               (const char *const[]){s->names.items[varied[0]], s->names.items[varied[1]]},
               categories, s->columns[varied[0]], s->columns[varied[1]], s->columns[OBJECTIVE],
               on_grid(s, project), range_for_objective(s->ranges[OBJECTIVE]));
    free(title);
}

/* Returns 1 if there is no such value. */
static int draw_value(const view_t *view, const project_t *project, int value, buf_t *out,
                      err_t *err) {
    sample_t s = {.study = view->study,
                  .value = value,
                  .label = value < 0 ? xstrdup("objective") : NULL,
                  .share = SAMPLE / fmax(1, (double)view->study->tally.models[MODEL_OK]),
                  .record = NAN};
    for (int i = 0; i < COLUMNS; i++)
        s.ranges[i] = range_empty();
    int rc = store_each_model(view->store, (model_query_t){.study = view->study->id}, take_model,
                              &s, err);
    if (rc == 0 && s.count > 1)
        draw(&s, project, out);
    for (int i = 0; i < COLUMNS; i++)
        free(s.columns[i]);
    for (int i = 0; i < MAX_SHOWN; i++)
        strings_free(&s.categories[i]);
    strings_free(&s.names);
    free(s.label);
    return rc;
}

int figures_search(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    if (view->study->tally.best >= 0)
        return draw_value(view, project, -1, out, err);
    int rc = 0;
    for (int value = 0; rc == 0 && value < MAX_VALUES_SHOWN && view->study->tally.models[MODEL_OK];
         value++)
        rc = draw_value(view, project, value, out, err);
    return rc < 0 ? -1 : 0;
}
