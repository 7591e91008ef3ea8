#include "search/restarts.h"

#include <math.h>
#include <string.h>

#include "search/numeric/trust.h"

enum { MAX_RESTARTS = 9, ENOUGH_AGREEING = 4 };

bool restarts_continue(restarts_t *r, int n, const double *point, double objective) {
    bool found = isfinite(objective) && isfinite(r->best),
         here = found && vector_distance(n, point, r->point) < SAME_PLACE * sqrt(n);
    if (found && fabs(objective - r->best) <= 1e-8 * fabs(r->best) + 1e-14)
        r->agreeing++;
    else if (objective < r->best)
        r->agreeing = 1;
    if (objective < r->best) {
        r->best = objective;
        memcpy(r->point, point, (size_t)n * sizeof *point);
    }
    return !here && r->agreeing < ENOUGH_AGREEING && r->count++ < MAX_RESTARTS;
}
