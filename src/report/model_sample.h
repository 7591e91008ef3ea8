/* A study's models as columns of numbers to plot. A large study is thinned to about a fixed number
 * of models, to which the best one is added, and early on each that was the best of its time. */
#ifndef TASKFARM_REPORT_MODEL_SAMPLE_H
#define TASKFARM_REPORT_MODEL_SAMPLE_H

#include "report/range.h"
#include "report/view.h"

/* Further parameters are left out, and so are further texts of one parameter. */
enum { MODEL_SAMPLE_PARAMETERS = 12, MODEL_SAMPLE_CATEGORIES = 64 };

typedef struct {
    char *name;
    double *values; /* per model; for a text, its index among the categories, or NaN */
    range_t range;
    strings_t categories;
} model_column_t;

/* Zeroed, it is empty. */
typedef struct {
    size_t count;
    bool thinned;
    size_t best; /* the row of the study's best model, if it has one */
    model_column_t ids;
    model_column_t quantity; /* the objective or a named value; no name if there is no such value */
    model_column_t records;  /* the best quantity up to each model */
    model_column_t parameters[MODEL_SAMPLE_PARAMETERS];
    int parameter_count;
} model_sample_t;

/* Each takes the models that have the quantity, in order of id. Clear the sample in any case. */
int model_sample_objective(model_sample_t *sample, const view_t *view, err_t *err);
/* The quantity is the named value that the first successful model has at this index. */
int model_sample_value(model_sample_t *sample, const view_t *view, int index, err_t *err);
void model_sample_clear(model_sample_t *sample);

#endif
