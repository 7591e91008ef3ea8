/* The surrogate of one named output around a minimum.
 *
 * The surface of the curves serves if it foretells each model's output from the others. An output
 * that bends where the curves do not gets a surface of its own, or one of its logarithm. */
#ifndef TASKFARM_SEARCH_ERRORS_FORECAST_H
#define TASKFARM_SEARCH_ERRORS_FORECAST_H

#include "search/numeric/surface.h"

typedef enum { FORECAST_SHARED, FORECAST_CONSTANT, FORECAST_OWN, FORECAST_LOG } forecast_kind_t;

/* Zeroed, it is empty. */
typedef struct {
    forecast_kind_t kind;
    surface_t own;
    double origin; /* a surface gives the change from this */
    double miss;   /* its usual error, over the shorter side of the output's interval */
} forecast_t;

typedef struct {
    samples_t samples;       /* with the one output; the first model is the minimum */
    const bool *is_typical;  /* per model: the posterior could have drawn it */
    const surface_t *shared; /* has been fitted to these points */
    int shared_output;
} forecast_data_t;

void forecast_fit(forecast_t *forecast, const forecast_data_t *data);
void forecast_clear(forecast_t *forecast);
/* `shared` is what the shared surface gives at the point. */
double forecast_at(const forecast_t *forecast, const double *point, double shared);

#endif
