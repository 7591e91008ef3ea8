#include "fit/misfit.h"

#include <math.h>
#include <stdlib.h>

typedef struct {
    const prediction_t *prediction;
    comparison_t *comparisons; /* per scan */
    residuals_t *residuals;    /* NULL unless it is for a search */
    double total_weight;       /* of the measured scans; 1 if there is none */
    double sum, last;          /* of the terms, and the last scan's R */
    int terms;
} tally_t;

size_t misfit_size(const project_t *project) {
    size_t size = (size_t)project->observation_count;
    for (int i = 0; i < project->scan_count; i++)
        size += project->scans[i].positions.count;
    return size;
}

bool misfit_is_squares(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].intensity && project->scans[i].rfactor == RFACTOR_ABSOLUTE)
            return false;
    return project->measured;
}

bool misfit_may_be_inverted(const project_t *project) {
    for (int i = 0; i < project->scan_count; i++)
        if (project->scans[i].scale == SCALE_POSITIVE)
            return true;
    return false;
}

static int compare_scans(tally_t *t, double *rfactors, err_t *err) {
    const project_t *project = t->prediction->project;
    const double *curve = t->prediction->predicted;
    bool any = false;
    for (int i = 0; i < project->scan_count; curve += project->scans[i++].positions.count) {
        const scan_t *scan = &project->scans[i];
        comparison_t *c = &t->comparisons[i];
        if (!scan->intensity)
            continue;
        int rc = t->residuals ? compare_scan_for_search(scan, curve, c, err)
                              : compare_scan(scan, curve, c, err);
        if (rc < 0)
            return -1;
        if (rfactors)
            rfactors[i] = c->rfactor;
        t->total_weight += t->prediction->weights[i];
        any = true;
    }
    if (!any)
        t->total_weight = 1;
    return 0;
}

/* With the mean of their denominators for each, the mean of the R-factors is the joint one. */
static void join_pendry(tally_t *t) {
    const project_t *project = t->prediction->project;
    double sum = 0;
    double weight = 0;
    for (int i = 0; i < project->scan_count; i++) {
        if (project->scans[i].rfactor != RFACTOR_PENDRY)
            continue;
        sum += t->prediction->weights[i] * t->comparisons[i].denominator;
        weight += t->prediction->weights[i];
    }
    for (int i = 0; weight > 0 && i < project->scan_count; i++) {
        comparison_t *c = &t->comparisons[i];
        if (project->scans[i].rfactor != RFACTOR_PENDRY)
            continue;
        c->rfactor *= c->denominator / (sum / weight);
        c->denominator = sum / weight;
    }
}

static void add_scans(tally_t *t) {
    const project_t *project = t->prediction->project;
    for (int i = 0; i < project->scan_count; i++) {
        if (!project->scans[i].intensity)
            continue;
        double weight = t->prediction->weights[i];
        t->last = t->comparisons[i].rfactor;
        t->sum += weight * t->last;
        t->terms++;
        if (!t->residuals)
            continue;
        const comparison_t *c = &t->comparisons[i];
        t->residuals->sizes[i] =
            residuals_add(t->residuals, &project->scans[i], c, weight, t->total_weight);
        t->residuals->gains[i] = sqrt(weight / (t->total_weight * c->denominator));
        t->residuals->scales[i] = c->inverted ? -c->scale : c->scale;
    }
    if (t->residuals)
        t->residuals->gains[project->scan_count] = 1 / sqrt(t->total_weight);
}

static void add_value(tally_t *t, double calculated, double known, double s) {
    double residual = (calculated - known) / s;
    t->sum += residual * residual;
    t->last = t->sum / t->total_weight;
    t->terms++;
    if (t->residuals)
        residuals_add_value(t->residuals, calculated / s, residual, t->total_weight);
}

static void add_observations_and_priors(tally_t *t) {
    const project_t *project = t->prediction->project;
    const double *observed = t->prediction->predicted + misfit_size(project);
    observed -= project->observation_count;
    for (int i = 0; i < project->observation_count; i++)
        add_value(t, observed[i], project->observations[i].value, project->observations[i].s);

    for (int i = 0; i < project->model.parameter_count; i++) {
        const prior_t *prior = &project->model.parameters[i].prior;
        double value = t->prediction->parameters[i].value.number;
        if (prior->log)
            add_value(t, log(value), log(prior->mean), prior->s);
        else if (prior->s > 0)
            add_value(t, value, prior->mean, prior->s);
    }
}

static int add_up(const prediction_t *prediction, residuals_t *residuals, double *misfit,
                  double *rfactors, err_t *err) {
    int scans = prediction->project->scan_count;
    tally_t t = {.prediction = prediction, .residuals = residuals};
    t.comparisons = xcalloc((size_t)scans, sizeof *t.comparisons);
    int rc = compare_scans(&t, rfactors, err);
    if (rc == 0) {
        join_pendry(&t);
        add_scans(&t);
        add_observations_and_priors(&t);
        /* The mean of one term is that term exactly, whatever its weight. */
        *misfit = t.terms == 1 ? t.last : t.sum / t.total_weight;
        if (t.total_weight <= 0 || !isfinite(*misfit))
            rc = errf(err, "the weights of the measured scans add up to zero, or overflow");
    }
    for (int i = 0; i < scans; i++)
        comparison_clear(&t.comparisons[i]);
    free(t.comparisons);
    return rc;
}

int misfit_compute(const prediction_t *prediction, double *misfit, double *rfactors, err_t *err) {
    return add_up(prediction, NULL, misfit, rfactors, err);
}

int misfit_for_search(const prediction_t *prediction, double *misfit, residuals_t *residuals,
                      err_t *err) {
    residuals_init(residuals, prediction->project);
    return add_up(prediction, residuals, misfit, NULL, err);
}
