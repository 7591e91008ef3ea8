#include "report/range.h"

#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

/* An objective whose highest value is this many times its lowest would, on a linear scale, have all
 * its good values in one line of pixels. */
static const double LOG_RATIO = 100;
/* A logarithmic range that is narrower than this has the ticks of a linear one. */
static const double NARROW_RATIO = 8;

/* Positions suit a logarithmic axis if the highest is this many times the lowest, and this many
 * times the median. Evenly spaced ones that merely start near zero fail the second test. */
static const double LOG_POSITIONS_RATIO = 50;
static const double LOG_MEDIAN_RATIO = 5;
/* The margin, as a share of the span; around a lone value, as a share of that value. */
static const double MARGIN = 0.04;
static const double LONE_VALUE_MARGIN = 0.1;
/* A span below this share of its values is only rounding, and counts as a lone value. */
static const double ROUNDING = 1e-12;
/* A difference from the offset that is this many times smaller than the span is labelled 0. */
static const double LABEL_RESOLUTION = 1000;

enum {
    LOG_DIGITS = 4,
    SPAN_DIGITS = 3,      /* beyond those that all values of a range share */
    MAX_LABEL_DIGITS = 7, /* longer labels would run into each other */
    MAX_DIGITS = 14,      /* further ones show rounding */
};

range_t range_empty(void) {
    return (range_t){.low = INFINITY, .high = -INFINITY};
}

void range_take(range_t *r, double value) {
    r->low = fmin(r->low, value);
    r->high = fmax(r->high, value);
}

range_t range_for_objective(range_t r) {
    r.log = r.low > 0 && r.high > LOG_RATIO * r.low;
    return r;
}

bool range_suits_log(const double *positions, size_t count) {
    double lowest = positions[0];
    double median = positions[(count - 1) / 2];
    double highest = positions[count - 1];
    bool spans_decades = lowest > 0 && highest > LOG_POSITIONS_RATIO * lowest;
    return spans_decades && median < highest / LOG_MEDIAN_RATIO;
}

static double magnitude_of(range_t r) {
    return fmax(fabs(r.low), fabs(r.high));
}

static double linear_margin(range_t r) {
    double span = r.high - r.low;
    double magnitude = magnitude_of(r);
    if (span > ROUNDING * magnitude)
        return MARGIN * span;
    if (magnitude > 0 && !r.whole)
        return LONE_VALUE_MARGIN * magnitude;
    return 1;
}

range_t range_padded(range_t r) {
    bool has_values = r.low <= r.high;
    if (!has_values)
        return (range_t){.low = 0, .high = 1};

    if (r.log) {
        double margin = r.high > r.low ? MARGIN * (log(r.high) - log(r.low)) : LONE_VALUE_MARGIN;
        r.low *= exp(-margin);
        r.high *= exp(margin);
    } else {
        double margin = linear_margin(r);
        r.low -= margin;
        r.high += margin;
    }
    return r;
}

double range_share(range_t r, double value) {
    double share;
    if (r.log)
        share = (log(value) - log(r.low)) / (log(r.high) - log(r.low));
    else /* Differences of halves cannot overflow. */
        share = (value / 2 - r.low / 2) / (r.high / 2 - r.low / 2);

    if (r.log && value <= 0)
        return 0;
    if (!isfinite(share))
        return 0.5;
    return fmin(1, fmax(0, share));
}

double range_middle(range_t r) {
    if (r.log)
        return sqrt(r.low) * sqrt(r.high);
    return r.low / 2 + r.high / 2;
}

/* The least of 1, 2 and 5 times a power of ten that is not below `rough`. */
static double round_step(double rough) {
    double power = pow(10, floor(log10(rough)));
    if (rough > 5 * power)
        return power * 10;
    if (rough > 2 * power)
        return power * 5;
    if (rough > power)
        return power * 2;
    return power;
}

/* For a logarithmic range that holds few powers of ten. */
static int ticks_within_decades(range_t r, double ticks[RANGE_MAX_TICKS]) {
    static const double multiples[] = {1, 2, 5};
    int count = 0;
    for (int power = (int)floor(log10(r.low)); power <= (int)floor(log10(r.high)); power++) {
        for (int i = 0; i < COUNT_OF(multiples); i++) {
            double tick = multiples[i] * pow(10, power);
            if (tick >= r.low && tick <= r.high)
                ticks[count++] = tick;
        }
    }
    return count;
}

int range_ticks(range_t r, int wanted, double ticks[RANGE_MAX_TICKS]) {
    if (r.log && r.high < NARROW_RATIO * r.low)
        r.log = false;
    if (r.log && r.high < LOG_RATIO * r.low)
        return ticks_within_decades(r, ticks);

    double low = r.log ? log10(r.low) : r.low;
    double high = r.log ? log10(r.high) : r.high;
    double step = round_step((high - low) / wanted);
    if (r.log || r.whole)
        step = fmax(1, step);

    double first = ceil(low / step);
    for (int count = 0; count < RANGE_MAX_TICKS; count++) {
        double tick = (first + count) * step;
        bool inside = tick <= high; /* not if a range without extent has made it NaN */
        if (!inside)
            return count;
        ticks[count] = r.log ? pow(10, tick) : tick;
    }
    return RANGE_MAX_TICKS;
}

int range_digits(range_t r) {
    if (r.log && r.high >= NARROW_RATIO * r.low)
        return LOG_DIGITS;

    double to_avoid_exponent = fmin(MAX_LABEL_DIGITS, log10(fabs(r.high) + 1) + 1);
    double to_tell_apart = SPAN_DIGITS + log10(magnitude_of(r) / (r.high - r.low));
    return (int)fmin(MAX_DIGITS, fmax(to_avoid_exponent, to_tell_apart));
}

double range_offset(range_t r) {
    bool labels_fit = r.whole || range_digits(r) <= MAX_LABEL_DIGITS;
    if (labels_fit)
        return 0;

    /* The coarsest ticks are the roundest values in the range. */
    double ticks[RANGE_MAX_TICKS];
    if (range_ticks(r, 2, ticks) == 0)
        return 0;
    return ticks[0];
}

/* With 10000 for 1e+04, and 1e6 for 1e+06. */
static void add_number(double value, int digits, buf_t *out) {
    char text[40];
    snprintf(text, sizeof text, "%.*g", digits, value);
    const char *letter = strchr(text, 'e');
    if (!letter)
        buf_puts(out, text);
    else if (fabs(value) >= 1 && fabs(value) < 1e5)
        buf_printf(out, "%.0f", strtod(text, NULL));
    else
        buf_printf(out, "%.*se%ld", (int)(letter - text), text, strtol(letter + 1, NULL, 10));
}

void range_label(range_t r, double value, buf_t *out) {
    double offset = range_offset(r);
    if (offset == 0) {
        add_number(value, range_digits(r), out);
        return;
    }

    double difference = value - offset;
    if (fabs(difference) < (r.high - r.low) / LABEL_RESOLUTION)
        difference = 0;
    add_number(difference, SPAN_DIGITS, out);
}
