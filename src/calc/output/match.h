/* Matches the rows of a calculator's table to the positions that it was asked for. */
#ifndef TASKFARM_CALC_OUTPUT_MATCH_H
#define TASKFARM_CALC_OUTPUT_MATCH_H

#include "data/number.h"
#include "data/positions.h"
#include "util/err.h"

typedef struct {
    positions_t at;                  /* the axes that were printed; perhaps none */
    precision_t precision[MAX_AXES]; /* of each of them */
    const double *intensity;
    precision_t intensity_precision;
    bool own_grid; /* the calculator is told a range, not the positions */
    bool may_miss; /* as in output_spec_t */
} printed_curve_t;

/* Fills `out` with an intensity per wanted position. Rows are matched by their axis values, within
 * the printed precision, or interpolated where one axis varies; never extrapolated. If any is
 * interpolated, `corrected` gets a new array, as result_t has it, which the caller frees in any
 * case. */
int match_curve(const printed_curve_t *printed, const positions_t *wanted, double *out,
                double **corrected, err_t *err);

#endif
