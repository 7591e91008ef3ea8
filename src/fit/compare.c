#include "fit/compare.h"

#include <math.h>

#include "fit/modulation.h"
#include "fit/rfactor.h"

static int run_steps(const scan_t *scan, comparison_t *c, err_t *err) {
    if (modulation_apply(&scan->modulation, &scan->positions, c->curve, NULL, err) < 0)
        return -1;
    if (!scan->intensity)
        return 0;

    if (scan->fit_scale && rfactor_fit_scale(&scan->data, c->curve, &c->scale, err) < 0)
        return -1;
    return rfactor_compute(scan->rfactor, &scan->data, c->curve, &c->rfactor, &c->denominator, err);
}

int compare_scan(const scan_t *scan, const double *calculated, comparison_t *comparison,
                 err_t *err) {
    *comparison = (comparison_t){
        .curve = xmemdup(calculated, scan->positions.count * sizeof(double)),
        .scale = 1,
        .rfactor = NAN,
    };
    if (run_steps(scan, comparison, err) < 0)
        return errf(err, "scan '%s': %s", scan->entry.name, err->text);
    return 0;
}
