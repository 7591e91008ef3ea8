#include "search/uncertainty/report.h"

#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/measure.h"
#include "search/repeats.h"
#include "search/uncertainty/draws.h"
#include "search/uncertainty/evidence.h"
#include "util/cancel.h"

enum { WORST_ROWS = 3 };
/* A gain counts only if it is this many times what the calculator's noise does to the objective. */
static const double OVER_BLUR = 10;

/* Writes a member for each quantity, and one for each array. An element that is held is null. */
static void write_members(const quantities_t *list, int count,
                          void (*write)(const quantities_t *list, int index, buf_t *out),
                          buf_t *out) {
    const space_t *space = &list->space;
    for (int i = 0; i < count;) {
        const array_t *array = i < space->count ? space_parameter(space, i)->array : NULL;
        if (!array) {
            json_key(out, list->evidence[i].name);
            write(list, i++, out);
            continue;
        }
        json_put_raw(out, array->name, "[");
        for (int k = 0; k < array->count; k++) {
            buf_puts(out, k ? "," : "");
            if (i < space->count && space->varied[i] == array->first + k)
                write(list, i++, out);
            else
                buf_puts(out, "null");
        }
        buf_putc(out, ']');
    }
}

static void write_error(const quantities_t *list, int index, buf_t *out) {
    json_number(out, list->linear_errors[index]);
}

static void write_estimate(const quantities_t *list, int index, buf_t *out) {
    const estimate_t *e = &list->estimates[index];
    buf_putc(out, '{');
    json_put_number(out, "value", e->value);
    json_put_number(out, "error", e->error);
    json_key(out, "interval");
    if (isnan(e->low))
        buf_puts(out, "null");
    else
        json_numbers(out, (double[]){e->low, e->high}, 2);
    buf_putc(out, '}');
}

/* The elements of large arrays are left out. */
static void write_correlations(const analysis_t *a, const quantities_t *list, buf_t *out) {
    matrix_t gradients = matrix_new(a->unknowns, list->space.count);
    const char **names = xcalloc((size_t)list->space.count, sizeof *names);
    int count = 0;
    for (int axis = 0; axis < list->space.count; axis++) {
        const parameter_t *p = space_parameter(&list->space, axis);
        if (p->array && p->array->count > FIRST_MODES)
            continue;
        vec_copy(a->unknowns, matrix_column(list->gradients, axis),
                 matrix_column(gradients, count));
        names[count++] = p->name;
    }
    gradients.columns = count;

    /* Where the noise is not known, or is none, the weights alone still give the correlations. */
    matrix_t root = covariance_root(a->covariance, !(covariance_mean_rise(a->covariance) > 0));
    matrix_t moves = matrix_product(root, TRANSPOSED, gradients, AS_IS);
    matrix_t covariance = matrix_gram(moves);
    double *errors = vec_new(count);
    for (int i = 0; i < count; i++) {
        gradient_t gradient = {.by_parameters = matrix_column(gradients, i)};
        bool is_determined = covariance_determines(a->covariance, gradient);
        errors[i] = is_determined ? sqrt(MATRIX_AT(covariance, i, i)) : NAN;
    }
    for (int i = 0; i < count && !cancel_requested(); i++) {
        json_put_raw(out, names[i], "{");
        for (int j = 0; j < count; j++) {
            double product = errors[i] * errors[j];
            json_put_number(out, names[j],
                            (i == j ? product : MATRIX_AT(covariance, i, j)) / product);
        }
        buf_putc(out, '}');
    }
    free(errors);
    matrix_free(&covariance);
    matrix_free(&moves);
    matrix_free(&gradients);
    free(names);
}

static void write_place(const block_t *b, size_t row, buf_t *out) {
    json_put_string(out, b->scan ? "scan" : b->is_prior ? "prior" : "observation", b->name);
    if (!b->scan)
        return;
    const positions_t *at = &b->scan->positions;
    json_put_raw(out, "at", "{");
    for (int axis = 0; block_has_positions(b) && axis < at->axes; axis++)
        json_put_number(out, at->names[axis], at->values[axis][b->points[row - b->first]]);
    buf_putc(out, '}');
}

static void write_worst(const analysis_t *a, buf_t *out) {
    const block_t *end = a->blocks.items + a->blocks.count;
    double *scores = vec_clone((int)a->blocks.rows, a->noise.scores);
    json_put_raw(out, "worst", "[");
    for (int listed = 0; listed < WORST_ROWS; listed++) {
        const block_t *block = NULL;
        size_t worst = 0;
        for (const block_t *b = a->blocks.items;
             b < end && !(b->is_prior && a->linear->subspace.fields); b++) {
            for (size_t row = b->first; row < b->first + b->count; row++) {
                if (isfinite(scores[row]) && (!block || fabs(scores[row]) > fabs(scores[worst]))) {
                    block = b;
                    worst = row;
                }
            }
        }
        if (!block)
            break;
        buf_puts(out, listed ? ",{" : "{");
        write_place(block, worst, out);
        json_put_number(out, "residual", scores[worst]);
        buf_putc(out, '}');
        scores[worst] = NAN;
    }
    buf_putc(out, ']');
    free(scores);
}

static void write_noise(const analysis_t *a, buf_t *out) {
    json_put_raw(out, "noise", "{");
    for (int i = 0; i < a->blocks.scan_count; i++) {
        const block_t *b = &a->blocks.items[i];
        const block_noise_t *n = &a->noise.of_blocks[i];
        json_put_raw(out, b->name, "{");
        json_put_number(out, "level", b->data.sigma ? NAN : n->level);
        json_put_number(out, "growth", n->growth.power);
        json_put_number(out, "trend", n->growth.trend > 0 ? n->growth.trend : 1);
        json_put_raw(out, "even", n->growth.is_even ? "true" : "false");
        json_put_number(out, "correlation", n->memory);
        json_put_number(out, "credence", n->credence);
        json_put_raw(out, "scaled", n->is_scaled ? "true" : "false");
        json_put_number(out, "widening", n->widening);
        buf_putc(out, '}');
    }
    buf_putc(out, '}');
}

static void write_outliers(const analysis_t *a, const evidence_t *e, buf_t *out) {
    long count = 0;
    for (int i = 0; i < a->blocks.scan_count; i++)
        count += a->noise.of_blocks[i].outliers;
    if (count == 0)
        return;
    json_put_raw(out, "outliers", "{");
    json_put_long(out, "points", count);
    json_put_number(out, "chi2", e->forgiven);
    buf_putc(out, '}');
}

/* Each scan without deviations has one more unknown, its level. An integer or a choice is one too.
 */
static void write_criteria(const analysis_t *a, const evidence_t *e, buf_t *out) {
    double unknowns = -e->freedom + space_dimensions(&a->project->model, SPACE_ALL) -
                      space_dimensions(&a->project->model, SPACE_REAL);
    double points = 0;
    for (int i = 0; i < a->blocks.count; i++) {
        const block_t *b = &a->blocks.items[i];
        unknowns += a->noise.of_blocks[i].chi2_terms + !b->data.sigma;
        points += b->is_prior ? 0 : a->noise.of_blocks[i].points;
    }
    json_put_number(out, "nll", a->noise.nll);
    json_put_number(out, "aic", 2 * a->noise.nll + 2 * unknowns);
    json_put_number(out, "bic", 2 * a->noise.nll + log(points) * unknowns);
}

static void write_posterior(const findings_t *findings, buf_t *out) {
    const posterior_check_t *p = &findings->posterior;
    json_put_raw(out, "posterior", "{");
    json_put_long(out, "models", p->models);
    json_put_long(out, "checks", p->checks);
    json_put_number(out, "error", p->error);
    json_put_raw(out, "held", p->held ? "true" : "false");
    json_put_raw(out, "minima", "[");
    for (int i = 0; i < p->share_count; i++) {
        buf_puts(out, i ? ",{" : "{");
        json_put_long(out, "model", i ? findings->minima[i].model : findings->best.model);
        json_put_number(out, "share", p->shares[i]);
        buf_putc(out, '}');
    }
    buf_puts(out, "]}");
}

/* The derivatives by each parameter alone, with the scales following. Those of a searched one have
 * the cheap ones following, which is taken out again. */
static void write_jacobian(const analysis_t *a, const space_t *space, buf_t *out) {
    int rows = (int)a->blocks.rows;
    for (int axis = 0; axis < space->count; axis++)
        buf_printf(out, "%s%c", space_parameter(space, axis)->name,
                   axis + 1 < space->count ? ' ' : '\n');

    for (int axis = 0, searched = 0, cheap = a->searched; axis < space->count; axis++) {
        const parameter_t *p = space_parameter(space, axis);
        bool is_cheap = p->kind == PARAMETER_FITTED;
        const double *total = matrix_column(a->jacobian, is_cheap ? cheap++ : searched++);
        double *column = vec_clone(rows, total);
        for (int j = a->searched; !is_cheap && j < a->unknowns; j++)
            vec_add(rows, -total[rows + j - a->searched], matrix_column(a->jacobian, j), column);
        if (!is_cheap && p->log)
            vec_scale(rows, 1 / a->linear->space.start[space->varied[axis]].number, column);
        buf_add(out, column, (size_t)rows * sizeof *column);
        free(column);
    }
}

static void write_band(const analysis_t *a, buf_t *out) {
    double *by_parameters = vec_new(a->unknowns);
    for (int i = 0; i < a->blocks.count; i++) {
        const row_block_t *b = &a->terms[i];
        matrix_t by_terms = matrix_transposed(b->terms);
        for (int k = 0; k < b->count && !cancel_requested(); k++) {
            analysis_row_gradient(a, (size_t)b->first + (size_t)k, by_parameters);
            gradient_t gradient = {by_parameters, matrix_column(by_terms, k), i};
            double error = covariance_deviation(a->covariance, gradient);
            buf_add(out, &error, sizeof error);
        }
        matrix_free(&by_terms);
    }
    free(by_parameters);
}

static void write_fit(const analysis_t *a, const findings_t *findings, bool has_errors,
                      bool is_short, artefacts_t *artefacts) {
    quantities_t list = quantities_list(a, findings, has_errors);
    evidence_t e = evidence_gather(a, findings, &list, has_errors);
    e.is_short_of_minimum = is_short;

    buf_t *out = &artefacts->fit;
    if (has_errors) {
        json_put_raw(out, "errors", "{");
        write_members(&list, list.space.count, write_error, out);
        buf_putc(out, '}');
        json_put_raw(out, "correlations", "{");
        write_correlations(a, &list, out);
        buf_putc(out, '}');
        if (!a->linear->subspace.fields)
            write_jacobian(a, &list.space, &artefacts->slopes);
        else if (a->project->model.uncertainty == UNCERTAINTY_POSTERIOR)
            draws_write(a, &list, &artefacts->samples);
        write_band(a, &artefacts->band);
    }
    json_put_raw(out, "fit", "{");
    json_put_number(out, "points", e.points);
    json_put_number(out, "independent", e.independent);
    json_put_number(out, "dof", e.freedom);
    json_put_number(out, "chi2", e.chi2);
    json_put_number(out, "reduced_chi2", e.freedom > 0 ? e.chi2 / e.freedom : NAN);
    write_outliers(a, &e, out);
    write_criteria(a, &e, out);
    write_noise(a, out);
    verdict_write(&e, out);
    json_put_raw(out, "estimates", "{");
    write_members(&list, list.count, write_estimate, out);
    buf_putc(out, '}');
    if (a->linear->subspace.fields)
        json_put_long(out, "directions", a->searched);
    write_worst(a, out);
    if (list.is_improper)
        buf_free(&artefacts->samples);
    else if (e.has_posterior)
        write_posterior(findings, out);
    buf_putc(out, '}');
    quantities_clear(&list);
}

/* A fit has errors if its Jacobian was taken within an error of the minimum. */
static void report_fit(const project_t *project, findings_t *findings, bool ended,
                       artefacts_t *artefacts) {
    const linearization_t *linear = &findings->linearization;
    const known_model_t *best = &findings->best;
    bool is_short = !ended || findings->cut_short;
    if (linear->known && !findings->beside_failures && best->outcome.breach == 0) {
        analysis_t *a = findings_analysis(findings, project);
        analysis_take_residuals(a, &best->outcome.residuals);
        double gain = linear->at.objective - best->outcome.objective;
        if (!linear->settled)
            gain = fmax(gain, linear->promise);
        is_short = gain > linear->leeway +
                              fmax(covariance_mean_rise(a->covariance), OVER_BLUR * linear->blur);
        if (!is_short) {
            write_fit(a, findings, true, false, artefacts);
            return;
        }
    }
    const linearization_t bare = {.at = best->outcome};
    analysis_t *a = analysis_create(project, &bare);
    write_fit(a, findings, false, is_short, artefacts);
    analysis_destroy(a);
}

void report_findings(const project_t *project, findings_t *findings, bool ended,
                     artefacts_t *artefacts) {
    /* A polish has bettered the first minimum's model. */
    buf_add(&artefacts->minima, &findings->best.model, sizeof(long));
    for (int i = 1; i < findings->minimum_count; i++)
        if (findings->minima[i].model != findings->best.model)
            buf_add(&artefacts->minima, &findings->minima[i].model, sizeof(long));
    buf_puts(&artefacts->samples, buf_text(&findings->samples));
    buf_puts(&artefacts->profiles, buf_text(&findings->profiles));
    artefacts->has_chosen_best = findings->has_chosen_best || findings->leaders.draws > 0;

    buf_t *out = &artefacts->fit;
    buf_putc(out, '{');
    repeats_report(project, &findings->leaders, out);
    if (search_minimizes_misfit(project))
        measure_write(project, &findings->best.outcome.residuals, out);
    if (project->measured)
        report_fit(project, findings, ended, artefacts);
    if (out->len > strlen("{"))
        buf_putc(out, '}');
    else
        buf_cut(out, 0);
}
