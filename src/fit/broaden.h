/* Convolves a line with a Gaussian and a Lorentzian of unit area.
 *
 * The line is sampled evenly, and its FFT is multiplied by the kernels' exact transforms, so the
 * result is smooth in the widths, also where they are below the spacing. An open line is taken to
 * go on at its end values. Where the widths change along it, it is broadened with those of
 * BROADEN_ANCHORS evenly spaced places, and each point is interpolated among the nearest four. */
#ifndef TASKFARM_FIT_BROADEN_H
#define TASKFARM_FIT_BROADEN_H

#include "fit/line.h"

enum { BROADEN_ANCHORS = 33 };

/* Full widths at half maximum. */
typedef struct {
    double gaussian, lorentzian;
} widths_t;

/* Where the widths are wanted. */
double broaden_anchor(const line_t *line, int anchor);
/* Replaces a line of two or more points. `count` is 1, or BROADEN_ANCHORS for a width at each. */
void broaden_line(line_t *line, const widths_t *widths, int count);

#endif
