#include "report/design_text.h"

#include <math.h>

#include "data/number.h"
#include "design/indices.h"
#include "report/fit_text.h"
#include "report/sensitivity.h"
#include "report/tolerance.h"
#include "report/trade.h"
#include "search/search.h"

enum { SHOWN_OUTPUTS = 12, SHOWN_PARAMETERS = 4, DIGITS = 4 };

static number_text_t brief(double value) {
    return number_brief(number_round(value, DIGITS), NAN);
}

static int count_feasible(void *count, const model_record_t *model) {
    *(long *)count += model->feasibility == FEASIBLE;
    return 0;
}

static int add_feasible(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    const tally_t *tally = &view->study->tally;
    long feasible = project->model.output_constraint_count ? 0 : tally->models[MODEL_OK];
    if (project->model.output_constraint_count &&
        view_each_model(view, 0, count_feasible, &feasible, err) < 0)
        return -1;
    buf_printf(out, "feasible: %ld of %ld models\n", feasible, tally_models(tally));
    return 0;
}

static int add_front(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    trade_t trade;
    int rc = trade_find(&trade, view, project, err);
    if (rc == 0 && trade.front_count == 0)
        buf_puts(
            out,
            "front:  none, since no model is feasible; 'taskfarm results' says what each breaks\n");
    if (trade.front_count)
        buf_printf(out, "front:  %zu model%s, which 'taskfarm results --pareto' lists\n",
                   trade.front_count, trade.front_count == 1 ? "" : "s");
    for (int k = 0; trade.front_count && k < project->model.objective_count; k++) {
        size_t best, worst;
        trade_ends(&trade, k, &best, &worst);
        buf_printf(out, "  %s from %s (model %ld) to %s\n",
                   expr_text(project->model.objectives[k].name),
                   brief(trade_value(&trade, best, k)).text, trade.models[best],
                   brief(trade_value(&trade, worst, k)).text);
    }
    trade_clear(&trade);
    return rc;
}

static int add_yield(const view_t *view, const project_t *project, buf_t *out, err_t *err) {
    tolerance_t t;
    int rc = tolerance_find(&t, view, project, err);
    if (rc == 0 && !isnan(t.yield.mean)) {
        buf_puts(out, "yield:  ");
        tolerance_describe_yield(&t, out);
        buf_puts(out, "\n");
    }
    tolerance_clear(&t);
    return rc;
}

static void add_output(const cJSON *indices, const cJSON *output, buf_t *out) {
    int ranking[SHOWN_PARAMETERS];
    int count = sensitivity_ranking(output, ranking, SHOWN_PARAMETERS);
    bool is_curve = json_get(output, "scan") != NULL;
    buf_printf(out, is_curve ? "  scan %s, at most along it:" : "  %s:",
               json_get_string(output, "output", ""));
    if (count == 0)
        buf_puts(out, json_get_long(output, "verdict", 0) == INDICES_CONSTANT
                          ? " no indices, since it is the same in all runs, to 13 digits"
                          : " no indices; see the warning");
    for (int i = 0; i < count; i++) {
        const cJSON *name = cJSON_GetArrayItem(json_get(indices, "parameters"), ranking[i]);
        double total = 0, error = 0;
        for (const cJSON *at = output, *end = sensitivity_next(output); at != end; at = at->next) {
            if (sensitivity_index(at, "total", ranking[i]) >= total) {
                total = sensitivity_index(at, "total", ranking[i]);
                error = sensitivity_index(at, "total_error", ranking[i]);
            }
        }
        buf_printf(out, "%s %s %.3f +/- %.3f", i ? "," : "", cJSON_GetStringValue(name), total,
                   ceil(1e3 * error) / 1e3);
    }
    buf_putc(out, '\n');
}

static int add_indices(const view_t *view, const project_t *project, buf_t *out,
                       strings_t *warnings, err_t *err) {
    cJSON *indices = sensitivity_find(view, project, true, err);
    if (!indices)
        return -1;
    buf_puts(out, "the largest total indices; 'taskfarm results --sensitivity' lists all:\n");
    int shown = 0;
    for (const cJSON *output = json_first(json_get(indices, "outputs")); output;
         output = sensitivity_next(output))
        if (!json_get(output, "is_copy") && shown++ < SHOWN_OUTPUTS)
            add_output(indices, output, out);
    sensitivity_warnings(indices, warnings);
    cJSON_Delete(indices);
    return 0;
}

void design_text(const view_t *view, const project_t *project, buf_t *out, strings_t *warnings) {
    err_t err;
    int rc =
        view->store && project_is_constrained(project) ? add_feasible(view, project, out, &err) : 0;
    if (!view->store || view->study->tally.models[MODEL_OK] == 0)
        return;
    if (rc == 0 && project_has_front(project))
        rc = add_front(view, project, out, &err);
    if (rc == 0 && search_draws(project) && project_is_constrained(project))
        rc = add_yield(view, project, out, &err);
    if (rc == 0 && search_finds_indices(project) && view->study->complete)
        rc = add_indices(view, project, out, warnings, &err);
    if (rc < 0)
        strings_add_once(warnings, err.text);
}
