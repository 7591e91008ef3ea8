/* W. S. Cleveland, "Robust locally weighted regression and smoothing scatterplots", Journal of the
 * American Statistical Association 74 (1979) 829. Unlike there, no passes follow that weigh
 * outliers down, and a neighbourhood has a least size.
 *
 * Summing each neighbourhood anew takes quadratic time. But on either side of the centre the weight
 * is a polynomial, so the sums follow from the moments of that side, which slide along in constant
 * time. They are taken about an origin that is kept near the centre, or they would cancel.
 */
#include "fit/loess.h"

#include <math.h>
#include <stdbool.h>
#include <string.h>

/* The farthest points of a neighbourhood weigh nothing, so with fewer than this the background
 * would pass through every point. More would override a small span on short lines. */
#define MIN_NEIGHBOURS 4
/* Keeps 0.29 * 100, which is just under 29 in binary, from being rounded down to 28 points. */
#define SPAN_ROUNDING 1e-9
/* Where the weighted variance of the positions, in units of the radius, is below this, a slope
 * would be rounding noise. A larger value would also flatten closely spaced points. */
#define MIN_VARIANCE 1e-12
/* Below this variance, or this share of the points as the sum of weights, moments are too coarse.
 */
#define MIN_FOR_MOMENTS 1e-5
/* How far the centre may move from the origin, in units of the radius. */
#define MAX_DRIFT 0.25

enum {
    MAX_DIRECT_NEIGHBOURS = 500,
    POWERS = 12, /* the weight has degree 9, and the normal equations add 2 */
};

/* The points `left` to `right` are those within `radius` of the centre. */
typedef struct {
    const double *x, *y;
    size_t count;
    size_t left, centre, right;
    double radius;
} window_t;

/* The sums of the normal equations, with weights w and distances u in units of the radius. */
typedef struct {
    double w, wu, wuu, wy, wuy;
} sums_t;

static double determinant(const sums_t *s) {
    return s->w * s->wuu - s->wu * s->wu;
}

static double value_at_centre(const sums_t *s) {
    bool has_slope = determinant(s) > MIN_VARIANCE * s->w * s->w;
    if (!has_slope)
        return s->wy / s->w;
    return (s->wuu * s->wy - s->wu * s->wuy) / determinant(s);
}

static double tricube(double u) {
    double t = 1 - fabs(u * u * u);
    return t * t * t;
}

static size_t first_within_radius(const window_t *at) {
    size_t first = at->centre;
    while (first > 0 && at->x[at->centre] - at->x[first - 1] <= at->radius)
        first--;
    return first;
}

/* For a point from that one on. */
static bool is_within_radius(const window_t *at, size_t i) {
    return i < at->count && at->x[i] - at->x[at->centre] <= at->radius;
}

static double distance_of(const window_t *at, size_t i) {
    return at->radius > 0 ? (at->x[i] - at->x[at->centre]) / at->radius : 0;
}

static sums_t sum_directly(const window_t *at) {
    sums_t s = {0};
    for (size_t i = first_within_radius(at); is_within_radius(at, i); i++) {
        double u = distance_of(at, i);
        double w = tricube(u);
        s.w += w;
        s.wu += w * u;
        s.wuu += w * u * u;
        s.wy += w * at->y[i];
        s.wuy += w * u * at->y[i];
    }
    return s;
}

/* Sums of t^k and of t^k y over the points from `first` to before `end`. */
typedef struct {
    size_t first, end;
    double plain[POWERS], with_y[POWERS];
} side_t;

/* t is (x - origin) / unit. Zeroed, there are none yet. */
typedef struct {
    double origin, unit;
    side_t below, above;
} moments_t;

static void add_point(const moments_t *m, side_t *side, const window_t *at, size_t i, double sign) {
    double t = (at->x[i] - m->origin) / m->unit;
    double power = sign;
    for (int k = 0; k < POWERS; k++) {
        side->plain[k] += power;
        side->with_y[k] += power * at->y[i];
        power *= t;
    }
}

static void slide(const moments_t *m, side_t *side, const window_t *at, size_t first, size_t end) {
    while (side->end < end)
        add_point(m, side, at, side->end++, 1);
    while (side->first < first)
        add_point(m, side, at, side->first++, -1);
}

/* Turns the sums of powers of t into those of (t - shift) * factor. */
static void recentre(const double *sums, double shift, double factor, double *out) {
    memcpy(out, sums, POWERS * sizeof *out);
    for (int pass = 1; pass < POWERS; pass++)
        for (int k = POWERS - 1; k >= pass; k--)
            out[k] -= shift * out[k - 1];
    double power = 1;
    for (int k = 0; k < POWERS; k++) {
        out[k] *= power;
        power *= factor;
    }
}

/* The sum of w u^k, for w = (1 - sign u^3)^3. */
static double weighted(const double *powers, int k, double sign) {
    return powers[k] - 3 * sign * powers[k + 3] + 3 * powers[k + 6] - sign * powers[k + 9];
}

static void add_side(const moments_t *m, const side_t *side, const window_t *at, double sign,
                     sums_t *s) {
    double shift = (at->x[at->centre] - m->origin) / m->unit;
    double plain[POWERS], with_y[POWERS];
    recentre(side->plain, shift, m->unit / at->radius, plain);
    recentre(side->with_y, shift, m->unit / at->radius, with_y);
    s->w += weighted(plain, 0, sign);
    s->wu += weighted(plain, 1, sign);
    s->wuu += weighted(plain, 2, sign);
    s->wy += weighted(with_y, 0, sign);
    s->wuy += weighted(with_y, 1, sign);
}

static sums_t sum_by_moments(moments_t *m, const window_t *at) {
    double centre = at->x[at->centre];
    if (m->unit == 0 || centre - m->origin > MAX_DRIFT * m->unit)
        *m = (moments_t){.origin = centre,
                         .unit = at->radius,
                         .below = {.first = at->left, .end = at->left},
                         .above = {.first = at->centre, .end = at->centre}};
    slide(m, &m->below, at, at->left, at->centre);
    slide(m, &m->above, at, at->centre, at->right + 1);

    sums_t s = {0};
    add_side(m, &m->below, at, -1, &s);
    add_side(m, &m->above, at, 1, &s);
    return s;
}

static double local_fit(moments_t *moments, const window_t *at) {
    size_t neighbours = at->right - at->left + 1;
    bool holds_centre = at->left <= at->centre && at->centre <= at->right;
    if (neighbours > MAX_DIRECT_NEIGHBOURS && at->radius > 0 && holds_centre) {
        sums_t s = sum_by_moments(moments, at);
        bool enough_weight = s.w > MIN_FOR_MOMENTS * (double)neighbours;
        if (enough_weight && determinant(&s) > MIN_FOR_MOMENTS * s.w * s.w)
            return value_at_centre(&s);
    }
    sums_t s = sum_directly(at);
    return value_at_centre(&s);
}

static size_t neighbourhood_size(size_t points, double span) {
    double size = floor(span * (double)points + SPAN_ROUNDING);
    size = fmax(MIN_NEIGHBOURS, size);
    return (size_t)fmin((double)points, size);
}

/* The neighbourhood slides on while that swaps its first point for a nearer one. */
static void centre_on(window_t *at, size_t i) {
    const double *x = at->x;
    while (at->right + 1 < at->count && x[i] - x[at->left] > x[at->right + 1] - x[i]) {
        at->left++;
        at->right++;
    }
    at->centre = i;
    at->radius = fmax(x[i] - x[at->left], x[at->right] - x[i]);
}

void loess_smooth(const double *x, const double *y, size_t count, double span, double *smooth) {
    window_t at = {.x = x, .y = y, .count = count, .right = neighbourhood_size(count, span) - 1};
    moments_t moments = {0};
    for (size_t i = 0; i < count; i++) {
        if (i > 0 && x[i] == x[i - 1]) {
            smooth[i] = smooth[i - 1];
            continue;
        }
        centre_on(&at, i);
        smooth[i] = local_fit(&moments, &at);
    }
}

/* Shares `amount` out among the points, as each counts in the fit at the centre. */
static void share_out(const window_t *at, double amount, double *shares) {
    sums_t s = sum_directly(at);
    for (size_t i = first_within_radius(at); is_within_radius(at, i); i++) {
        double u = distance_of(at, i);
        s.wy = tricube(u);
        s.wuy = u * tricube(u);
        shares[i] += amount * value_at_centre(&s);
    }
}

void loess_transpose(const double *x, const double *amounts, size_t count, double span,
                     double *shares) {
    size_t neighbours = neighbourhood_size(count, span);
    size_t block = 1 + neighbours / MAX_DIRECT_NEIGHBOURS;
    window_t at = {.x = x, .y = amounts, .count = count, .right = neighbours - 1};
    memset(shares, 0, count * sizeof *shares);
    for (size_t first = 0; first < count; first += block) {
        size_t end = first + block < count ? first + block : count;
        double amount = 0;
        for (size_t i = first; i < end; i++)
            amount += amounts[i];
        centre_on(&at, first + (end - first) / 2);
        share_out(&at, amount, shares);
    }
}
