/* The surrogate of the curves around one minimum, in coordinates that the posterior makes round.
 *
 * The residuals are reduced to the few directions in which they vary, and a surface is laid through
 * each of those. Chi-square is then their squares, which has the right shape however it bends. */
#ifndef TASKFARM_SEARCH_ERRORS_BASIN_H
#define TASKFARM_SEARCH_ERRORS_BASIN_H

#include "search/errors/forecast.h"
#include "search/numeric/surface.h"
#include "search/numeric/walkers.h"
#include "util/buf.h"

typedef struct {
    int dimensions;
    int rows, outputs; /* of a model: residuals in units of their noise, and named values */
    normal_t shape;
    buf_t points, residuals, values; /* of the models */
    int count;

    /* From the last fit. */
    surface_t surface;
    int directions;
    double *origin; /* the first model's residuals along those */
    double reach;   /* of the models, in the round coordinates */
    double *work;
    forecast_t *forecasts; /* per named value, from basin_fit_outputs */
} basin_t;

void basin_init(basin_t *basin, int dimensions, int rows, int outputs, arena_t *arena);
void basin_clear(basin_t *basin);
/* The first must be the minimum. */
void basin_add(basin_t *basin, const double *x, const double *residuals, const double *values);
/* Must follow a change of the shape. Returns false if the models are degenerate. */
bool basin_fit(basin_t *basin);
/* Must follow that, before the named values are asked for. */
void basin_fit_outputs(basin_t *basin);

/* In the round coordinates, in which the posterior's draws are about 1 from their mean. */
double basin_radius(const basin_t *basin, const double *x);
double basin_distance(const basin_t *basin, const double *a, const double *b);
/* Gives the named values too, unless that is NULL. */
double basin_chi2(const basin_t *basin, const double *x, double *values);

#endif
