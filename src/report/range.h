/* The values that a plot's axis or colour scale spans, and the ticks and labels that mark them. */
#ifndef TASKFARM_REPORT_RANGE_H
#define TASKFARM_REPORT_RANGE_H

#include "util/buf.h"

/* Start with range_empty, and widen with range_take. */
typedef struct {
    double low, high;
    bool log;
    bool whole; /* ticks only at whole numbers */
} range_t;

range_t range_empty(void);
/* NaN changes nothing. */
void range_take(range_t *range, double value);
/* Logarithmic, if the values are positive and span several decades. */
range_t range_for_objective(range_t range);
/* Whether ascending positions are spread evenly over decades, rather than over their range. */
bool range_suits_log(const double *positions, size_t count);
/* With a margin at both ends, so that no point lies on a plot's frame. */
range_t range_padded(range_t range);

/* From 0 at the low end to 1 at the high end; a half if the range cannot place the value. */
double range_share(range_t range, double value);
/* The value whose share is a half. */
double range_middle(range_t range);

enum { RANGE_MAX_TICKS = 14 };
/* Fills in about `wanted` round values, and returns how many. They are multiples of 1, 2 or 5 times
 * a power of ten; in a wide logarithmic range, powers of ten. */
int range_ticks(range_t range, int wanted, double ticks[RANGE_MAX_TICKS]);
/* The significant digits that tell its ticks apart. */
int range_digits(range_t range);
/* Labels that would be too long are given as differences from this value; otherwise it is 0. */
double range_offset(range_t range);
/* Appends a value's label. */
void range_label(range_t range, double value, buf_t *out);

#endif
