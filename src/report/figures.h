/* The parts of report.html. Each has a size that does not grow with the study, and says what it
 * leaves out. Those named figure_ append only figures and notes; page.c arranges them. */
#ifndef TASKFARM_REPORT_FIGURES_H
#define TASKFARM_REPORT_FIGURES_H

#include "data/json.h"
#include "report/model_sample.h"
#include "report/plot.h"

/* Borrows what it points to. */
typedef struct {
    const view_t *view;
    const project_t *project;
    const cJSON *best; /* as in best.json; no object if there is none */
    const model_sample_t *sample;
    err_t *err;
} report_t;

/* The verdict, the warnings and the best model's values, after what the next three have added. */
void section_answer(const report_t *report, const buf_t *of_design, buf_t *out);
/* For several objectives, for a sample, and for mode sensitivity. */
int section_front(const report_t *report, buf_t *answer, buf_t *figures);
int section_tolerance(const report_t *report, buf_t *answer, buf_t *figures);
int section_sensitivity(const report_t *report, buf_t *answer, buf_t *figures);

/* With many scans or observations, all of them together. `misfits` then gets an array with that of
 * each scan, for the caller to free; else NULL. */
int figure_agreement(const report_t *report, double **misfits, buf_t *out);
/* The best model's curves against the measured ones. Of too many scans it shows those with the
 * highest `misfits`, unless that is NULL. */
int figure_curves(const report_t *report, const double *misfits, buf_t *out);
/* The curves of a sweep's models together. Returns of how many scans, or -1. */
int figure_family(const report_t *report, buf_t *out);

/* Each array of the best model, and its errors. */
void figure_arrays(const report_t *report, buf_t *out);
void figure_correlations(const report_t *report, buf_t *out);
int figure_profiles(const report_t *report, buf_t *out);
/* The posterior's draws, for each parameter and each pair. */
int figure_corner(const report_t *report, buf_t *out);

/* The distinct minima, if there are several: a table, and their curves. */
int section_minima(const report_t *report, buf_t *out);

/* Convergence, the objective and the outputs against each parameter, and the map of a grid. */
void figure_search(const report_t *report, buf_t *out);

/* The axis for a column of parameters that has so many rows. */
plot_axis_t figure_parameter_axis(const project_t *project, const model_column_t *column,
                                  size_t rows);

/* The table of models, which page.js lets the reader sort, filter and plot. */
void section_models(const report_t *report, buf_t *out);

int section_failures(const report_t *report, buf_t *out);
int section_methods(const report_t *report, buf_t *out);

/* When each rank was busy. */
int figure_timeline(const report_t *report, buf_t *out);

#endif
