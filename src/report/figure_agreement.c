/* All the data of a fit in two figures, for when there are too many scans to look at each: the
 * calculated against the measured values, and the misfit of each scan and observation. */
#include <math.h>
#include <stdlib.h>

#include "problem/compare.h"
#include "report/figures.h"
#include "report/html.h"
#include "report/plot.h"
#include "report/scan_view.h"
#include "tree/score.h"

/* Fewer scans or observations are better seen one by one. */
enum { MANY = 7 };
/* Scans that as a rule cover less than this share of a common axis cannot be seen on it, as when
 * they are in different units. */
static const double LEAST_SHARE = 0.05;

typedef struct {
    const report_t *report;
    buf_t measured, calculated; /* of doubles, for each point and then each observation */
    size_t *ends;               /* per scan: of its points in those */
    double *misfits;            /* per scan, and then per observation; NaN if it has none */
    bool lacks_sigma;
} agreement_t;

static void add(buf_t *values, double value) {
    buf_add(values, &value, sizeof value);
}

static size_t count_of(const buf_t *values) {
    return values->len / sizeof(double);
}

static void add_scan(agreement_t *a, int index, const comparison_t *compared) {
    const measurement_t *points = &a->report->project->scans[index].points;
    const double *sigma = compared->sigma ? compared->sigma : points->sigma;
    double squares = 0;
    size_t count = 0;
    for (size_t i = 0; i < points->count; i++) {
        if (points->weight[i] == 0)
            continue;
        add(&a->measured, points->measured[i]);
        add(&a->calculated, compared->curve[i]);
        double residual = compared->curve[i] - points->measured[i];
        squares += pow(a->lacks_sigma || !sigma ? residual : residual / sigma[i], 2);
        count++;
    }
    a->misfits[index] = sqrt(squares / (double)count);
}

static int add_model(void *context, const model_record_t *model) {
    agreement_t *a = context;
    const project_t *project = a->report->project;
    for (int i = 0; i < project->scan_count; i++)
        a->lacks_sigma |= project->scans[i].intensity && !project->scans[i].points.sigma;

    int rc = 0;
    for (int i = 0; rc == 0 && model->points > 0 && i < project->scan_count; i++) {
        const scan_t *scan = &project->scans[i];
        const double *curve = score_curve(project, model->curves, model->points, i);
        comparison_t compared = {0};
        arena_t arena = {0};
        if (curve && scan->intensity) {
            const vars_t *vars = scan_view_model(scan, project, model->parameters, &arena);
            rc = compare_scan(scan, vars, curve, &compared, a->report->err);
            if (rc == 0)
                add_scan(a, i, &compared);
        }
        a->ends[i] = count_of(&a->measured);
        arena_clear(&arena);
        comparison_clear(&compared);
    }
    return rc;
}

static void add_observations(agreement_t *a) {
    const report_t *r = a->report;
    for (int i = 0; i < r->project->observation_count; i++) {
        const observation_t *seen = &r->project->observations[i];
        double value = json_get_number(json_get(r->best, "parameters"), seen->name, NAN);
        value = json_get_number(json_get(r->best, "values"), seen->name, value);
        add(&a->measured, seen->value);
        add(&a->calculated, value);
        if (!a->lacks_sigma)
            a->misfits[r->project->scan_count + i] = fabs(value - seen->value) / seen->s;
    }
}

static range_t range_of(const double *values, size_t from, size_t to, range_t range) {
    for (size_t i = from; i < to; i++)
        range_take(&range, values[i]);
    return range;
}

static range_t common_range(const agreement_t *a, size_t count) {
    range_t range = range_of((const double *)a->calculated.data, 0, count, range_empty());
    return range_of((const double *)a->measured.data, 0, count, range);
}

static range_t range_of_scan(const agreement_t *a, int scan) {
    return range_of((const double *)a->measured.data, scan ? a->ends[scan - 1] : 0, a->ends[scan],
                    range_empty());
}

static bool are_scans_lost(const agreement_t *a, range_t common) {
    int lost = 0, seen = 0;
    for (int i = 0; i < a->report->project->scan_count; i++) {
        range_t own = range_of_scan(a, i);
        if (own.low >= own.high)
            continue;
        bool is_lost = range_share(common, own.high) - range_share(common, own.low) < LEAST_SHARE;
        lost += is_lost;
        seen += !is_lost;
    }
    return lost > seen;
}

/* Returns how many points there are without the observations, which have no range. */
static size_t take_own_ranges(agreement_t *a) {
    double *measured = (double *)a->measured.data, *calculated = (double *)a->calculated.data;
    size_t point = 0;
    for (int i = 0; i < a->report->project->scan_count; i++) {
        range_t own = range_of_scan(a, i);
        double span = own.low < own.high ? own.high - own.low : NAN;
        for (; point < a->ends[i]; point++) {
            measured[point] = (measured[point] - own.low) / span;
            calculated[point] = (calculated[point] - own.low) / span;
        }
    }
    return point;
}

static void draw_points(agreement_t *a, buf_t *out) {
    size_t count = count_of(&a->measured);
    range_t range = range_for_objective(common_range(a, count));
    bool has_own_ranges = are_scans_lost(a, range);
    if (has_own_ranges) {
        count = take_own_ranges(a);
        range = common_range(a, count);
    }
    plot_t plot = {.out = out,
                   .x = {.label = "measured", .range = range},
                   .y = {.label = "calculated", .range = range}};
    plot_begin(&plot, "All data");
    double ends[] = {range.low, range.high};
    plot_line(&plot, "mark", ends, ends, COUNT_OF(ends));
    plot_dots(&plot, "data fine", (const double *)a->measured.data,
              (const double *)a->calculated.data, count);
    figure_end(out, NULL,
               has_own_ranges ? "On the line, the two agree. Each scan is scaled so that its "
                                "measured values run from 0 to 1."
                              : "On the line, the two agree.");
}

static void draw_misfits(const agreement_t *a, buf_t *out) {
    const project_t *project = a->report->project;
    int all = project->scan_count + project->observation_count;
    double *numbers = xcalloc((size_t)all, sizeof *numbers);
    double *misfits = xcalloc((size_t)all, sizeof *misfits);
    strings_t names = {0};
    size_t count = 0, scans = 0, worst = 0;
    for (int i = 0; i < all; i++) {
        if (isnan(a->misfits[i]))
            continue;
        bool is_scan = i < project->scan_count;
        scans += is_scan;
        strings_push(&names,
                     xstrdup(is_scan ? project->scans[i].entry.name
                                     : project->observations[i - project->scan_count].name));
        numbers[count] = (double)count;
        misfits[count] = a->misfits[i];
        worst = misfits[count] > misfits[worst] ? count : worst;
        count++;
    }

    plot_t plot = {.out = out,
                   .x = {.label = scans ? "scan" : "observation",
                         .range = {.high = (double)count - 1, .whole = true},
                         .categories = &names},
                   .y = {.label = a->lacks_sigma ? "rms residual" : "rms residual / s",
                         .range = range_of(misfits, 0, count, (range_t){.high = !a->lacks_sigma})}};
    if (!scans)
        plot.y.label = "|residual| / s";
    if (count >= MANY) {
        plot_begin(&plot, scans ? "Misfit of each scan" : "Misfit of each observation");
        if (!a->lacks_sigma)
            plot_level(&plot, 1);
        plot_dots(&plot, "data", numbers, misfits, count);
        buf_t note = {0};
        buf_puts(&note, a->lacks_sigma ? "" : "What fits within its errors is near 1. ");
        buf_puts(&note, "The highest is ");
        html_text(&note, names.items[worst]);
        buf_putc(&note, '.');
        figure_end(out, NULL, note.data);
        buf_free(&note);
    }
    strings_free(&names);
    free(misfits);
    free(numbers);
}

int figure_agreement(const report_t *r, double **misfits, buf_t *out) {
    int all = r->project->scan_count + r->project->observation_count;
    *misfits = NULL;
    if (!r->project->measured || !cJSON_IsObject(r->best) || all < MANY)
        return 0;
    agreement_t a = {.report = r,
                     .ends = xcalloc((size_t)all, sizeof *a.ends),
                     .misfits = xcalloc((size_t)all, sizeof *a.misfits)};
    for (int i = 0; i < all; i++)
        a.misfits[i] = NAN;
    int rc = view_visit_curves(r->view, r->view->study->tally.best, add_model, &a, r->err);
    add_observations(&a);
    if (rc == 0 && a.measured.len) {
        draw_points(&a, out);
        draw_misfits(&a, out);
    }
    *misfits = a.misfits;
    free(a.ends);
    buf_free(&a.measured);
    buf_free(&a.calculated);
    return rc;
}
