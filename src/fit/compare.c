#include "fit/compare.h"

#include <math.h>
#include <stdlib.h>

#include "fit/fourier.h"
#include "fit/linear.h"
#include "fit/modulation.h"
#include "fit/pendry.h"
#include "fit/rfactor.h"

static int fit_scale(const scan_t *scan, bool for_search, comparison_t *c, err_t *err) {
    size_t size = scan->positions.count * sizeof(double);
    double *unscaled = scan->scale == SCALE_POSITIVE ? xmemdup(c->curve, size) : NULL;
    c->scale = scan->scale == SCALE_ONE ? 1 : NAN;
    int rc = linear_fit(scan, c->curve, &c->scale, err);

    if (rc == 0 && unscaled && c->scale < 0) {
        c->inverted = true;
        c->scale = for_search ? -c->scale : 0;
        memcpy(c->curve, unscaled, size);
        rc = linear_fit(scan, c->curve, &c->scale, err);
    }
    free(unscaled);
    return rc;
}

static void transform(const scan_t *scan, comparison_t *c) {
    if (!scan->fourier.matrix && scan->rfactor != RFACTOR_PENDRY)
        return;
    c->values = xcalloc(scan->data.count, sizeof *c->values);
    if (scan->fourier.matrix)
        fourier_apply(scan, c->curve, c->values);
    else
        pendry_apply(scan, c->curve, c->values);
}

static int run_steps(const scan_t *scan, bool for_search, comparison_t *c, err_t *err) {
    if (modulation_apply(&scan->modulation, &scan->positions, c->curve, NULL, err) < 0)
        return -1;
    if (!scan->intensity)
        return 0;

    bool has_linear_terms = scan->scale != SCALE_ONE || scan->background_terms;
    if (has_linear_terms && for_search && scan->data.measured == scan->points.measured)
        c->shapes = xmemdup(c->curve, scan->positions.count * sizeof(double));
    if (has_linear_terms && fit_scale(scan, for_search, c, err) < 0)
        return -1;
    transform(scan, c);
    return rfactor_compute(scan->rfactor, &scan->data, c->values, &c->rfactor, &c->denominator,
                           err);
}

static int compare(const scan_t *scan, const double *calculated, bool for_search, comparison_t *c,
                   err_t *err) {
    double *curve = xmemdup(calculated, scan->positions.count * sizeof(double));
    *c = (comparison_t){.curve = curve, .values = curve, .scale = 1, .rfactor = NAN};
    if (run_steps(scan, for_search, c, err) < 0)
        return errf(err, "scan '%s': %s", scan->entry.name, err->text);
    return 0;
}

int compare_scan(const scan_t *scan, const double *calculated, comparison_t *comparison,
                 err_t *err) {
    return compare(scan, calculated, false, comparison, err);
}

int compare_scan_for_search(const scan_t *scan, const double *calculated, comparison_t *comparison,
                            err_t *err) {
    return compare(scan, calculated, true, comparison, err);
}

void comparison_clear(comparison_t *c) {
    if (c->values != c->curve)
        free(c->values);
    free(c->curve);
    free(c->shapes);
    *c = (comparison_t){0};
}
