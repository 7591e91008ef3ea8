/* A sweep's finished models as a table of numbers, for its statistics and its sensitivities. The
 * start of a sample was not drawn, and so is left out. */
#ifndef TASKFARM_REPORT_SWEEP_H
#define TASKFARM_REPORT_SWEEP_H

#include "linalg/matrix.h"
#include "report/view.h"
#include "search/marginal.h"

typedef enum { SWEEP_NAMED, SWEEP_DERIVED, SWEEP_OBJECTIVE } sweep_kind_t;

typedef struct {
    char *name;
    sweep_kind_t kind;
    double *values; /* per model; NaN where it has none */
} sweep_column_t;

typedef struct {
    const project_t *project;
    space_t space;
    marginals_t *marginals; /* NULL unless it is a sample */
    size_t count;
    long feasible, failed, skipped, gave_up;
    sweep_column_t *columns;
    int column_count;
    /* These have a row for each model of a sample that is not huge, and none for another sweep. */
    matrix_t points;   /* in the coordinates of marginal.h */
    matrix_t excesses; /* of the constraints on outputs; of the first models only; NaN unless one
                          has succeeded */
    bool *is_allowed, *has_failed; /* the first, by the constraints on parameters */
} sweep_t;

/* Unless it is NULL, `watch` sees each model that has a row of `excesses`, with its curves. Clear
 * the sweep in any case. */
int sweep_read(sweep_t *sweep, const view_t *view, const project_t *project, model_fn *watch,
               void *context, err_t *err);
void sweep_clear(sweep_t *sweep);
/* Says so if models that have succeeded lack a value, or have only a partial one. */
void sweep_warn_of_gaps(const sweep_t *sweep, const char *consequence, strings_t *warnings);
/* The first column that has the same values as this one, which may be itself. */
int sweep_original(const sweep_t *sweep, int column);

#endif
