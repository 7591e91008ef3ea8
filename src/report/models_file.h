/* Writing models.csv. A run that adds a few models to a million copies the rows that still hold
 * from the old file, instead of reading and formatting them again. A mark beside the file says
 * which those are: the models from 0 up to the first gap, with a digest of them as they were
 * stored. */
#ifndef TASKFARM_REPORT_MODELS_FILE_H
#define TASKFARM_REPORT_MODELS_FILE_H

#include "report/listing.h"

/* The rows at the start of a file. */
typedef struct {
    list_place_t end;
    uint64_t digest;
} leading_rows_t;

typedef struct {
    const view_t *view;
    const char *out_dir;
    leading_rows_t old, present;
    bool old_rows_hold;
} models_file_t;

models_file_t models_file_begin(const view_t *view, const char *out_dir);
/* It is to see each of the study's models, in order of id, before the file is written. */
void models_file_note(models_file_t *file, const model_outline_t *model);
int models_file_write(models_file_t *file, err_t *err);

#endif
