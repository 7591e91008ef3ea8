/* Tells a few values of a parameter apart in a figure, by colours that a legend names. */
#ifndef TASKFARM_REPORT_SERIES_H
#define TASKFARM_REPORT_SERIES_H

#include "report/model_sample.h"

/* Texts have no colour bar to fall back on, so more of them are told apart than of numbers. */
enum { MAX_SERIES_OF_NUMBERS = 8, MAX_SERIES = 24 };

typedef struct {
    const model_column_t *column;
    double values[MAX_SERIES]; /* ascending */
    int count;                 /* 0 if there are too many */
} series_t;

/* `values` are some or all of the column's. */
series_t series_find(const model_column_t *column, const double *values, size_t count);
unsigned series_colour(const series_t *series, double value);
void series_legend(const series_t *series, buf_t *legend);

#endif
