/* A study's models as columns of numbers, to plot and to list. A large study is thinned to about a
 * fixed number of models, to which the best one is added, and early on each that was the best of
 * its time. */
#ifndef TASKFARM_REPORT_MODEL_SAMPLE_H
#define TASKFARM_REPORT_MODEL_SAMPLE_H

#include "report/range.h"
#include "report/view.h"
#include "util/dict.h"

/* Further parameters, and further outputs, are left out. */
enum { MODEL_SAMPLE_COLUMNS = 40 };

typedef struct {
    char *name;     /* raw JSON, without quotes */
    double *values; /* per model; for a text, its index among the categories; NaN if it has none */
    range_t range;
    strings_t categories;
    dict_t by_text; /* their indices, plus one */
} model_column_t;

typedef struct {
    model_column_t items[MODEL_SAMPLE_COLUMNS];
    int count;
    bool is_cut;
} model_columns_t;

typedef struct {
    const study_t *study;
    double share;  /* of the models to take */
    double record; /* the best objective so far; NaN before the first */

    size_t count;
    bool thinned;
    size_t best; /* the row of the study's best model, if it has one */
    model_column_t ids, objective, seconds;
    model_column_t records; /* the best objective up to each model */
    model_column_t status;  /* with the errors of failed models */
    model_columns_t parameters, outputs;
} model_sample_t;

model_sample_t *model_sample_create(const study_t *study);
/* The two callbacks of store_each_chosen_model, whose context is a sample. */
bool model_sample_wants(void *context, const model_outline_t *model);
int model_sample_add(void *context, const model_record_t *model);
void model_sample_destroy(model_sample_t *sample);

/* A number from 0 up to 1 that depends on a model's id alone, so that a report is the same each
 * time. */
double model_sample_lot(long model);

#endif
