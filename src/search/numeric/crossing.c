#include "search/numeric/crossing.h"

#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/vector.h"

/* More of each find narrower minima, and cost time at every model. */
enum { COARSE_POINTS = 24, FINE_POINTS = 400, DESCENTS_PER_AXIS = 3, MAX_PASSES = 4 };
/* With so many dips an axis counts as rippled. */
enum { RIPPLES = 3 };

static double place_of(const descent_t *d, int axis, size_t point, size_t points) {
    return d->low[axis] + ((double)point + 0.5) / (double)points * (d->high[axis] - d->low[axis]);
}

/* Gives the value at each point that is lower than its neighbours, and infinity at the others.
 * Returns the number of such dips. */
static size_t find_dips(const descent_t *d, const double *through, int axis, size_t points,
                        double *dips) {
    double *x = xmemdup(through, (size_t)d->count * sizeof *x);
    double values[FINE_POINTS];
    for (size_t k = 0; k < points; k++) {
        x[axis] = place_of(d, axis, k, points);
        values[k] = descent_value(d, x);
    }
    free(x);

    size_t count = 0;
    for (size_t k = 0; k < points; k++) {
        double before = k > 0 ? values[k - 1] : INFINITY;
        double after = k + 1 < points ? values[k + 1] : INFINITY;
        bool is_dip = values[k] + CROSSING_CLEARLY_LOWER * fabs(values[k]) < fmin(before, after);
        dips[k] = is_dip ? values[k] : INFINITY;
        count += is_dip;
    }
    return count;
}

static double search_axis(const descent_t *d, int axis, double *x, double value) {
    double dips[FINE_POINTS];
    if (find_dips(d, x, axis, COARSE_POINTS, dips) < RIPPLES)
        return value;
    size_t count = find_dips(d, x, axis, FINE_POINTS, dips);
    size_t order[FINE_POINTS];
    gsl_sort_index(order, dips, 1, FINE_POINTS);

    double *through = xmemdup(x, (size_t)d->count * sizeof *x);
    double *trial = xcalloc((size_t)d->count, sizeof *trial);
    for (size_t k = 0; k < count && k < DESCENTS_PER_AXIS; k++) {
        vector_copy(d->count, through, trial);
        trial[axis] = place_of(d, axis, order[k], FINE_POINTS);
        double reached = descent_go_down(d, trial);
        if (reached + CROSSING_CLEARLY_LOWER * fabs(reached) < value) {
            vector_copy(d->count, trial, x);
            value = reached;
        }
    }
    free(trial);
    free(through);
    return value;
}

double crossing_search(const descent_t *d, const bool *chosen, double *x, double value) {
    for (int pass = 0; pass < MAX_PASSES; pass++) {
        double before = value;
        for (int axis = 0; axis < d->count; axis++)
            if (chosen[axis])
                value = search_axis(d, axis, x, value);
        if (value == before)
            break;
    }
    return value;
}
