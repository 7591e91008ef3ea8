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
/* A narrow feature is rough too, but moves less than this share of the rows. */
static const double WIDESPREAD = 0.2;
/* The third model's step is shorter by the first factor, and a smooth response by the second at
 * least. */
static const double SHORTER = 4096;
static const double WEAKER = 20;

void hum_propose(batch_t *b) {
    line_axis_t line = space_line(&b->context->space, 0);
    double size = space_parameter(&b->context->space, 0)->log ? 1 : estimate_first_scale(line);
    double step = fmax(DIFFERENCES_FINEST * size, DIFFERENCES_MIN_STEP * fabs(line.start));
    double *point = batch_add(b);
    memcpy(point, batch_point(b, 0), (size_t)b->dimensions * sizeof *point);
    point[0] += line.start + step <= line.high ? step : -step;
}

static double change_at(const batch_t *b, int index, size_t row) {
    return b->outcomes[index].residuals.fit[row] - b->outcomes[0].residuals.fit[row];
}

typedef struct {
    double strength; /* relative to the curves */
    bool is_rough;
} response_t;

static response_t response_of(const batch_t *b, int index) {
    const residuals_t *start = &b->outcomes[0].residuals;
    size_t rows = start->count - start->passengers;
    double sum = 0, squares = 0, products = 0;
    for (size_t row = 0; row < rows; row++) {
        double change = change_at(b, index, row);
        sum += fabs(change);
        squares += change * change;
        products += row > 0 ? change * change_at(b, index, row - 1) : 0;
    }
    bool is_widespread = rows >= ENOUGH_ROWS && sum * sum > WIDESPREAD * (double)rows * squares;
    return (response_t){.strength = sqrt(squares) / start->size,
                        .is_rough = is_widespread && products < SMOOTH * squares};
}

static void propose_nearer(batch_t *b) {
    double *point = batch_add(b);
    memcpy(point, batch_point(b, 0), (size_t)b->dimensions * sizeof *point);
    double step = batch_point(b, 1)[0] - point[0];
    point[0] = nextafter(point[0] + step / SHORTER, point[0] + step);
}

double hum_judge(batch_t *b) {
    for (int k = 0; k < b->count; k++)
        if (!batch_succeeded(b, k))
            return 0;
    const outcome_t *start = &b->outcomes[0];
    response_t first = response_of(b, 1);
    double expected = DIFFERENCES_FINEST * fmax(1, sqrt(start->objective) / start->residuals.size);
    double rounding = fmin(start->noise, b->outcomes[1].noise);
    bool is_unexplained =
        first.strength > PLAUSIBLE * expected && first.strength >= OVER_ROUNDING * rounding;
    if (!is_unexplained || isinf(first.strength))
        return 0;

    if (b->count > 2) {
        double nearer = response_of(b, 2).strength;
        return WEAKER * nearer > first.strength ? hypot(first.strength, nearer) / 2 : 0;
    }
    if (first.strength > IMPLAUSIBLE * expected && first.is_rough)
        return first.strength / M_SQRT2;
    propose_nearer(b);
    return 0;
}
