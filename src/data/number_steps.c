/* Evenly spaced values that come out as a person would write them. Declared in number.h.
 *
 * Method: scale the given numbers by a power of ten that makes them whole, calculate with those
 * whole numbers, which is exact, and divide once. The result is then the double nearest to the
 * decimal answer. Where no such scale exists, or the whole numbers would grow too large, calculate
 * directly and round to 15 digits, which removes most of the binary noise.
 */
#include <float.h>
#include <math.h>

#include "data/number.h"

/* 1e22 is the largest power of ten that a double holds exactly. */
enum { MAX_DECIMALS = 22 };

/* A scaled number stays below this, so that it has at most 15 digits. */
static const double SCALED_LIMIT = 1e15;
/* Just below 2^53, up to which a double holds every whole number. */
static const double EXACT_WHOLE_LIMIT = 9e15;
/* Relative. Far above the rounding of doubles, and far below any spacing that is meant to vary. */
static const double SPACING_TOLERANCE = 1e-6;

static bool becomes_whole(double value, double scale) {
    return round(value * scale) / scale == value;
}

/* A power of ten that makes both numbers small whole numbers, or 0 if there is none. */
static double decimal_scale(double a, double b) {
    double larger = fmax(fabs(a), fabs(b));
    double scale = 1;
    for (int decimals = 0; decimals <= MAX_DECIMALS && larger * scale < SCALED_LIMIT; decimals++) {
        if (becomes_whole(a, scale) && becomes_whole(b, scale))
            return scale;
        scale *= 10;
    }
    return 0;
}

/* A zero with a sign would be printed as -0. */
static double without_negative_zero(double value) {
    return value + 0.0;
}

double number_step(double first, double step, double steps) {
    double scale = decimal_scale(first, step);
    double units = round(first * scale) + steps * round(step * scale);
    if (scale > 0 && fabs(units) < EXACT_WHOLE_LIMIT)
        return without_negative_zero(units / scale);

    if (steps == 0)
        return first;
    return number_round(first + steps * step, DBL_DIG);
}

double number_between(double first, double last, double index, double count) {
    double intervals = count - 1;
    if (index == 0)
        return first;
    if (index == intervals)
        return last;

    double scale = decimal_scale(first, last);
    double from_first = round(first * scale) * (intervals - index);
    double from_last = round(last * scale) * index;
    bool exact_sum = fabs(from_first) + fabs(from_last) < EXACT_WHOLE_LIMIT;
    bool exact_divisor = scale > 0 && scale * count < EXACT_WHOLE_LIMIT;
    if (exact_sum && exact_divisor)
        return without_negative_zero((from_first + from_last) / (scale * intervals));

    return number_round(first + (last - first) * index / intervals, DBL_DIG);
}

bool number_spacing_differs(double gap, double usual) {
    return fabs(gap - usual) > SPACING_TOLERANCE * usual;
}
