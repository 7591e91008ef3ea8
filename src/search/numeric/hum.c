#include "search/numeric/hum.h"

#include <float.h>
#include <math.h>

#include "search/numeric/estimate.h"

/* Responses in units of the expected one: what any parameter may give, and what no rough one does.
 */
static const double PLAUSIBLE = 30;
static const double IMPLAUSIBLE = 300;
/* Rounding explains a response of up to so many times itself. */
static const double OVER_ROUNDING = 5;
/* A response is rough if neighbouring points correlate less than this, among enough of them. */
static const double SMOOTH = 0.3;
enum { ENOUGH_ROWS = 8 };
/* The two sides of a smooth response cancel to within this share. */
static const double LOPSIDED = 0.3;

void hum_propose(batch_t *b) {
    line_axis_t line = space_line(&b->context->space, 0);
    double size = space_parameter(&b->context->space, 0)->log ? 1 : estimate_first_scale(line);
    double step = DIFFERENCES_FINEST *
                  fmax(size, space_parameter(&b->context->space, 0)->log ? 0 : fabs(line.start));
    double *point = batch_add(b);
    memcpy(point, batch_point(b, 0), (size_t)b->dimensions * sizeof *point);
    point[0] += line.start + step <= line.high ? step : -step;
}

static double change_at(const batch_t *b, int index, size_t row) {
    return b->outcomes[index].residuals.fit[row] - b->outcomes[0].residuals.fit[row];
}

double hum_judge(batch_t *b) {
    for (int k = 0; k < b->count; k++)
        if (!batch_succeeded(b, k))
            return 0;
    const outcome_t *start = &b->outcomes[0];
    size_t rows = start->residuals.count - start->residuals.passengers;
    double squares = 0, products = 0, uncancelled = 0;
    for (size_t row = 0; row < rows; row++) {
        squares += pow(change_at(b, 1, row), 2);
        products += row > 0 ? change_at(b, 1, row) * change_at(b, 1, row - 1) : 0;
        uncancelled += b->count > 2 ? pow(change_at(b, 1, row) + change_at(b, 2, row), 2) : 0;
    }

    double size = start->residuals.size;
    double response = sqrt(squares) / size;
    double expected = DIFFERENCES_FINEST * fmax(1, sqrt(start->objective) / size);
    double rounding = fmin(start->noise, b->outcomes[1].noise);
    if (!(response > PLAUSIBLE * expected) || response < OVER_ROUNDING * rounding ||
        isinf(response))
        return 0;
    if (b->count > 2)
        return uncancelled > LOPSIDED * LOPSIDED * squares
                   ? sqrt((squares + uncancelled) / 8) / size
                   : 0;
    if (response > IMPLAUSIBLE * expected && rows >= ENOUGH_ROWS && products < SMOOTH * squares)
        return response / M_SQRT2;

    double *point = batch_add(b);
    memcpy(point, batch_point(b, 0), (size_t)b->dimensions * sizeof *point);
    line_axis_t line = space_line(&b->context->space, 0);
    point[0] = 2 * point[0] - batch_point(b, 1)[0];
    if (point[0] < line.low || point[0] > line.high) {
        b->count--;
        return response / M_SQRT2;
    }
    return 0;
}
