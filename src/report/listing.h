/* What `taskfarm results` prints, and models.csv. All of it streams. */
#ifndef TASKFARM_REPORT_LISTING_H
#define TASKFARM_REPORT_LISTING_H

#include "report/tabulate.h"
#include "report/view.h"

/* In order of id, or if `best` is not 0, that many of the best first. */
int list_models(const view_t *view, long best, format_t format, FILE *out, err_t *err);

/* A file is begun with the columns of this many models, which nearly always serve for all. */
enum { LIST_FIRST_MODELS = 1000 };
/* Where in a file the rows of the first `models` end. */
typedef struct {
    long models, bytes;
} list_place_t;
/* All models as CSV, as a rule in one pass. `out` already has the rows of those before `from`. This
 * fills in `place->bytes`, with 0 if later models have needed more columns than the first. */
int list_models_to_file(const view_t *view, FILE *out, long from, list_place_t *place, err_t *err);

int list_tasks(const view_t *view, long best, format_t format, FILE *out, err_t *err);
/* These three choose their models instead. */
int list_minima(const view_t *view, format_t format, FILE *out, err_t *err);
int list_front(const view_t *view, format_t format, FILE *out, err_t *err);
int list_failed(const view_t *view, format_t format, FILE *out, err_t *err);
/* A row per draw from the posterior. */
int list_samples(const view_t *view, format_t format, FILE *out, err_t *err);
/* A row per compared value, with its slope along each parameter. */
int list_jacobian(const view_t *view, format_t format, FILE *out, err_t *err);
/* A row per value of a sweep; and one per output and parameter. */
int list_statistics(const view_t *view, format_t format, FILE *out, strings_t *warnings,
                    err_t *err);
int list_sensitivity(const view_t *view, format_t format, FILE *out, strings_t *warnings,
                     err_t *err);
/* A row per point of each scan. */
enum { ALL_MODELS = -1 };
int list_curves(const view_t *view, long model, format_t format, FILE *out, err_t *err);
/* A row per study. `running` is the one that a run has open, or 0. */
int list_studies(store_t *store, const char *out_dir, long running, format_t format, FILE *out,
                 err_t *err);

#endif
