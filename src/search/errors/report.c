#include "search/errors/report.h"

#include <math.h>
#include <stdlib.h>

#include "search/errors/verdict.h"
#include "search/numeric/vector.h"

enum { WORST_ROWS = 3 };
/* A gain counts only if it is this many times what the calculator's noise does to the objective. */
static const double OVER_BLUR = 10;

/* What a full step within the bounds would gain. */
static double remaining_gain(const linear_t *linear) {
    size_t n = (size_t)linear->space.count;
    if (n == 0)
        return 0;
    double *step = xcalloc(3 * n, sizeof *step);
    double *low = step + n;
    double *high = low + n;
    for (int axis = 0; axis < linear->space.count; axis++) {
        line_axis_t line = space_line(&linear->space, axis);
        low[axis] = fmin(0, line.low - line.start);
        high[axis] = fmax(0, line.high - line.start);
    }
    double gain = jacobian_large_step(&linear->jacobian, linear->at.residuals.fit, linear->spans, 1,
                                      low, high, step);
    free(step);
    return gain;
}

static progress_t find_progress(const project_t *project, const findings_t *findings, bool ended) {
    const linear_t *linear = &findings->linear;
    if (!linear->known || findings->at_edge)
        return ended && !findings->cut_short ? PROGRESS_UNMEASURED : PROGRESS_SHORT;

    covariance_t c;
    covariance_init(&c, project, linear);
    double matters = fmax(covariance_mean_rise(&c), OVER_BLUR * linear->blur);
    covariance_clear(&c);
    double gain = linear->at.objective - findings->best.outcome.objective;
    if (!linear->settled)
        gain = fmax(gain, remaining_gain(linear));
    return gain > matters ? PROGRESS_SHORT : PROGRESS_CONVERGED;
}

static goodness_t find_goodness(const covariance_t *c, bool has_errors) {
    const scatter_t *s = &c->scatter;
    double values = (double)(s->rows.count - s->rows.first_value);
    goodness_t g = {.points = values, .independent = values, .freedom = values};
    for (size_t row = s->rows.first_value; row < s->rows.count; row++)
        g.chi2 += pow(s->scores[row], 2);
    for (int i = 0; i < s->rows.scan_count; i++) {
        const measurement_t *points = &s->rows.scans[i].scan->points;
        for (size_t k = 0; k < points->count; k++)
            g.points += points->weight[k] != 0;
        g.independent += s->scans[i].independent;
        g.freedom += s->scans[i].chi2_points;
        g.chi2 += s->scans[i].chi2;
    }
    g.freedom -= has_errors ? c->rank : c->count;
    return g;
}

static void write_errors(const fit_facts_t *f, buf_t *out) {
    const covariance_t *c = f->covariance;
    const quantity_t *items = f->quantities.items;
    int count = f->quantities.parameter_count;
    json_put_raw(out, "errors", "{");
    for (int a = 0; a < count; a++)
        json_put_number(out, items[a].name, items[a].linear_error);
    buf_putc(out, '}');

    /* Where the noise is not known, or is none, A alone still gives the correlations. */
    const double *matrix = covariance_mean_rise(c) > 0 ? c->matrix : c->inverse;
    double *errors = xcalloc((size_t)count, sizeof *errors);
    for (int a = 0; a < count; a++)
        errors[a] = items[a].undetermined
                        ? NAN
                        : sqrt(covariance_between(c, matrix, items[a].gradient, items[a].gradient));
    json_put_raw(out, "correlations", "{");
    for (int a = 0; a < count; a++) {
        json_put_raw(out, items[a].name, "{");
        for (int b = 0; b < count; b++) {
            double product = errors[a] * errors[b];
            double both = a == b
                              ? product
                              : covariance_between(c, matrix, items[a].gradient, items[b].gradient);
            json_put_number(out, items[b].name, both / product);
        }
        buf_putc(out, '}');
    }
    buf_putc(out, '}');
    free(errors);
}

static void write_estimates(const quantities_t *list, buf_t *out) {
    json_put_raw(out, "estimates", "{");
    for (const quantity_t *q = list->items; q < list->items + list->count; q++) {
        json_put_raw(out, q->name, "{");
        json_put_number(out, "value", q->value);
        json_put_number(out, "error", q->error);
        json_key(out, "interval");
        if (isnan(q->low))
            buf_puts(out, "null");
        else
            json_numbers(out, (double[]){q->low, q->high}, 2);
        buf_putc(out, '}');
    }
    buf_putc(out, '}');
}

static void write_place(const covariance_t *c, size_t row, buf_t *out) {
    const rows_t *rows = &c->scatter.rows;
    if (row >= rows->first_value) {
        json_put_string(out, "observation", c->project->observations[row - rows->first_value].name);
        return;
    }
    const scan_rows_t *of_scan = rows->scans;
    while (row >= of_scan->first + of_scan->count)
        of_scan++;
    const positions_t *positions = &of_scan->scan->positions;
    json_put_string(out, "scan", of_scan->scan->entry.name);
    json_put_raw(out, "at", "{");
    for (int axis = 0; !of_scan->scan->fourier.matrix && axis < positions->axes; axis++)
        json_put_number(out, positions->names[axis],
                        positions->values[axis][of_scan->points[row - of_scan->first]]);
    buf_putc(out, '}');
}

static void write_worst(const covariance_t *c, buf_t *out) {
    size_t rows = c->scatter.rows.first_value + (size_t)c->project->observation_count;
    double *scores = xmemdup(c->scatter.scores, rows * sizeof *scores);
    json_put_raw(out, "worst", "[");
    for (int listed = 0; listed < WORST_ROWS && rows > 0; listed++) {
        size_t worst = 0;
        for (size_t row = 0; row < rows; row++)
            if (fabs(scores[row]) > fabs(scores[worst]) || isnan(scores[worst]))
                worst = row;
        if (!isfinite(scores[worst]))
            break;
        buf_puts(out, listed ? ",{" : "{");
        write_place(c, worst, out);
        json_put_number(out, "residual", scores[worst]);
        buf_putc(out, '}');
        scores[worst] = NAN;
    }
    buf_putc(out, ']');
    free(scores);
}

static void write_posterior(const findings_t *findings, buf_t *out) {
    const posterior_check_t *p = &findings->posterior;
    json_put_raw(out, "posterior", "{");
    json_put_long(out, "models", p->runs);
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

static void write_fit(const fit_facts_t *f, buf_t *out) {
    const goodness_t *g = &f->goodness;
    json_put_raw(out, "fit", "{");
    json_put_number(out, "points", g->points);
    json_put_number(out, "independent", g->independent);
    json_put_number(out, "dof", g->freedom);
    json_put_number(out, "chi2", g->chi2);
    json_put_number(out, "reduced_chi2", g->freedom > 0 ? g->chi2 / g->freedom : NAN);
    verdict_write(f, out);
    write_estimates(&f->quantities, out);
    write_worst(f->covariance, out);
    if (f->findings->posterior.runs)
        write_posterior(f->findings, out);
    buf_putc(out, '}');
}

/* The slopes along each parameter alone, with the scales following. Those of a searched one have
 * the cheap ones following, which is taken out again. */
static void write_slopes(const fit_facts_t *f, buf_t *out) {
    const covariance_t *c = f->covariance;
    const quantity_t *items = f->quantities.items;
    int count = f->quantities.parameter_count;
    int searched = c->linear->jacobian.columns;
    size_t rows = c->scatter.rows.count;
    for (int i = 0; i < count; i++)
        buf_printf(out, "%s%c", items[i].name, i + 1 < count ? ' ' : '\n');

    int next_searched = 0;
    int next_cheap = searched;
    for (int i = 0; i < count; i++) {
        bool is_cheap = items[i].parameter->kind == PARAMETER_FITTED;
        const double *total =
            c->slopes + (size_t)(is_cheap ? next_cheap++ : next_searched++) * c->height;
        double *slopes = xmemdup(total, rows * sizeof *slopes);
        for (int k = 0; !is_cheap && k < c->project->model.fitted_count; k++)
            vector_add((int)rows, -total[rows + (size_t)k],
                       c->slopes + (size_t)(searched + k) * c->height, slopes);
        if (!is_cheap && items[i].parameter->log)
            vector_scale(
                (int)rows,
                1 / c->linear->space.start[items[i].parameter - c->project->model.parameters]
                        .number,
                slopes);
        buf_add(out, slopes, rows * sizeof *slopes);
        free(slopes);
    }
}

static void write_band(const covariance_t *c, buf_t *out) {
    double *gradient = xcalloc((size_t)c->count, sizeof *gradient);
    for (size_t row = 0; row < c->scatter.rows.count; row++) {
        covariance_row_gradient(c, row, gradient);
        double error = sqrt(covariance_between(c, c->matrix, gradient, gradient));
        buf_add(out, &error, sizeof error);
    }
    free(gradient);
}

/* The residuals are the best model's. The slopes are those that were taken at it or beside it, or
 * else zeros. */
static void linearise_best(const project_t *project, const findings_t *findings, bool has_slopes,
                           linear_t *at_best) {
    if (!has_slopes) {
        linear_begin(at_best, project, findings->best.values, &findings->best.outcome);
        return;
    }
    const linear_t *linear = &findings->linear;
    *at_best = *linear;
    at_best->at = findings->best.outcome;
    at_best->at.noise = linear->at.noise;
    at_best->at.residuals.slopes = linear->at.residuals.slopes;
}

static void report_fit(const project_t *project, const findings_t *findings, bool ended,
                       artefacts_t *artefacts) {
    covariance_t c;
    progress_t progress = find_progress(project, findings, ended);
    bool has_errors = progress == PROGRESS_CONVERGED;
    linear_t linear = {0};
    linearise_best(project, findings, has_errors, &linear);
    covariance_init(&c, project, &linear);
    fit_facts_t facts = {
        .findings = findings,
        .covariance = &c,
        .quantities = quantities_list(&c, findings, has_errors),
        .goodness = find_goodness(&c, has_errors),
        .progress = progress,
    };

    buf_putc(&artefacts->fit, '{');
    if (has_errors) {
        write_errors(&facts, &artefacts->fit);
        write_slopes(&facts, &artefacts->slopes);
        write_band(&c, &artefacts->band);
    }
    write_fit(&facts, &artefacts->fit);
    buf_putc(&artefacts->fit, '}');
    covariance_clear(&c);
    if (!has_errors)
        linear_clear(&linear);
}

void report_findings(const project_t *project, const findings_t *findings, bool ended,
                     artefacts_t *artefacts) {
    /* A polish has bettered the first minimum's model. */
    buf_add(&artefacts->minima, &findings->best.model, sizeof(long));
    for (int i = 1; i < findings->minimum_count; i++)
        if (findings->minima[i].model != findings->best.model)
            buf_add(&artefacts->minima, &findings->minima[i].model, sizeof(long));
    buf_puts(&artefacts->samples, buf_text(&findings->posterior.samples));
    buf_puts(&artefacts->profiles, buf_text(&findings->profiles));
    if (project->measured)
        report_fit(project, findings, ended, artefacts);
}
