#include "search/global/misfit.h"

#include <math.h>

#include "problem/noise.h"

/* A model is near the noise, or mostly noise, if its squares are below so many times what the noise
 * gives, and below this share of the curves' own. */
static const double NEAR_NOISE = 10;
static const double MOSTLY_NOISE = 2.5;
static const double SMALL_MISFIT = 0.25;
/* The noise's part is known only roughly, so this share of it is counted. */
static const double SURE_SHARE = 0.9;
/* Of the curves' norm: a misfit that is none. */
static const double EXACT = 1e-4;
enum { LEAST_ROWS = 20 }; /* for a misfit to be seen to be smooth */

/* Whether the rows follow curves, as they do not if they are shuffled or each is a thing of its
 * own. Random values turn at two rows in three. */
static bool is_ordered(const residuals_t *r) {
    size_t turns = 0;
    for (size_t row = 1; row + 1 < r->count; row++)
        turns += (r->values[row] - r->values[row - 1]) * (r->values[row + 1] - r->values[row]) < 0;
    return 2 * turns < r->count;
}

/* Along a curve, neighbouring residuals differ by their noise, whatever else is wrong with them.
 * This gives the share of the squares that their second differences put down to it. */
static double share_of_noise(const residuals_t *r) {
    double squares = 0;
    double roughness = 0;
    for (size_t row = 1; row + 1 < r->count; row++) {
        double second = r->fit[row - 1] - 2 * r->fit[row] + r->fit[row + 1];
        squares += r->fit[row] * r->fit[row];
        roughness += second * second / 6;
    }
    return squares > 0 ? fmin(roughness / squares, 1) : 0;
}

static bool is_within(const outcome_t *outcome, double times_noise) {
    const residuals_t *r = &outcome->residuals;
    bool is_small = outcome->objective < SMALL_MISFIT * r->size * r->size;
    return is_small && is_ordered(r) && times_noise * share_of_noise(r) > 1;
}

double misfit_floor(const outcome_t *outcome) {
    const residuals_t *r = &outcome->residuals;
    return is_ordered(r) ? SURE_SHARE * share_of_noise(r) * outcome->objective : 0;
}

bool misfit_is_near_noise(const outcome_t *outcome) {
    return is_within(outcome, NEAR_NOISE);
}

bool misfit_is_mostly_noise(const outcome_t *outcome) {
    return is_within(outcome, MOSTLY_NOISE);
}

/* Deviations that are far too large would explain anything, but not a smooth misfit. */
bool misfit_is_noise(const project_t *project, const outcome_t *outcome) {
    const residuals_t *r = &outcome->residuals;
    bool is_smooth = r->count >= LEAST_ROWS && NEAR_NOISE * share_of_noise(r) < 1;
    bool is_exact = sqrt(outcome->objective) < EXACT * r->size;
    return outcome->breach == 0 && (is_exact || (!is_smooth && noise_explains(project, r)));
}
