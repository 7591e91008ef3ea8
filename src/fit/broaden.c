#include "fit/broaden.h"

#include <gsl/gsl_fft_halfcomplex.h>
#include <gsl/gsl_fft_real.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "util/mem.h"

enum {
    /* An open line takes up at most this part of the transform, so that little of a tail comes
     * round at the other end. A Lorentzian's reach much farther. */
    GAUSSIAN_ROOM = 3,
    LORENTZIAN_ROOM = 8,
    /* Samples per point: of a closed line at least, and of an uneven one at most. */
    CLOSED_SAMPLES = 4,
    UNEVEN_SAMPLES = 16,
    CUBIC_POINTS = 4,
};

/* Beyond this exponent a wave is gone, to the last digit. */
static const double FADED = 40;

typedef struct {
    double first, step;
    size_t count;     /* of the samples that lie on the line */
    size_t size;      /* of the transform */
    double *spectrum; /* in GSL's half-complex order */
} sampled_t;

static double length_of(const line_t *line) {
    return line->x[line->count - 1] - line->x[0];
}

double broaden_anchor(const line_t *line, int anchor) {
    return line->x[0] + length_of(line) * anchor / (BROADEN_ANCHORS - 1);
}

static size_t power_of_two_from(size_t least) {
    size_t size = 1;
    while (size < least)
        size *= 2;
    return size;
}

static sampled_t lay_out(const line_t *line, bool has_lorentzian) {
    sampled_t s = {.first = line->x[0]};
    if (line->closed) {
        s.size = s.count = power_of_two_from(CLOSED_SAMPLES * line->count);
        s.step = line->period / (double)s.count;
        return s;
    }

    double finest = INFINITY;
    for (size_t i = 1; i < line->count; i++)
        finest = fmin(finest, line->x[i] - line->x[i - 1]);
    double gaps = fmin(round(length_of(line) / finest), UNEVEN_SAMPLES * (double)line->count);
    s.count = (size_t)gaps + 1;
    s.step = length_of(line) / gaps;
    s.size = power_of_two_from(s.count * (has_lorentzian ? LORENTZIAN_ROOM : GAUSSIAN_ROOM));
    return s;
}

static double sample_position(const sampled_t *s, size_t i) {
    return s->first + s->step * (double)i;
}

static void transform(sampled_t *s, const line_t *line) {
    double *y = s->spectrum = xcalloc(s->size, sizeof *y);
    for (size_t i = 0; i < s->count; i++)
        line_value(line, sample_position(s, i), &y[i]);
    size_t halfway = (s->count + s->size) / 2;
    for (size_t i = s->count; i < s->size; i++)
        y[i] = i < halfway ? y[s->count - 1] : y[0];
    gsl_fft_real_radix2_transform(y, 1, s->size);
}

/* `out` has the size of the transform. */
static void convolve(const sampled_t *s, widths_t widths, double *out) {
    memset(out, 0, s->size * sizeof *out);
    out[0] = s->spectrum[0];
    for (size_t k = 1; k <= s->size / 2; k++) {
        double wave = M_PI * (double)k / ((double)s->size * s->step);
        double fading = pow(wave * widths.gaussian, 2) / (4 * M_LN2) + wave * widths.lorentzian;
        if (fading > FADED)
            break;
        double factor = exp(-fading);
        out[k] = factor * s->spectrum[k];
        out[s->size - k] = factor * s->spectrum[s->size - k];
    }
    gsl_fft_halfcomplex_radix2_inverse(out, 1, s->size);
}

/* An anchor's weight in the cubic through the four around `place`, which is counted in anchors. */
static double anchor_share(int anchor, double place) {
    int first = (int)fmin(fmax(floor(place) - 1, 0), BROADEN_ANCHORS - CUBIC_POINTS);
    if (anchor < first || anchor >= first + CUBIC_POINTS)
        return 0;
    double share = 1;
    for (int other = first; other < first + CUBIC_POINTS; other++)
        if (other != anchor)
            share *= (place - other) / (anchor - other);
    return share;
}

void broaden_line(line_t *line, const widths_t *widths, int count) {
    bool has_lorentzian = false;
    for (int anchor = 0; anchor < count; anchor++)
        if (widths[anchor].lorentzian > 0)
            has_lorentzian = true;
    sampled_t s = lay_out(line, has_lorentzian);
    transform(&s, line);

    double *x = xcalloc(2 * s.count + s.size, sizeof *x);
    double *y = x + s.count;
    double *one = y + s.count;
    for (int anchor = 0; anchor < count; anchor++) {
        convolve(&s, widths[anchor], one);
        for (size_t i = 0; i < s.count; i++) {
            x[i] = sample_position(&s, i);
            double place = (x[i] - s.first) / length_of(line) * (BROADEN_ANCHORS - 1);
            y[i] += count == 1 ? one[i] : anchor_share(anchor, place) * one[i];
        }
    }

    double period = line->period;
    line_clear(line);
    line_init(line, x, y, s.count, period);
    free(x);
    free(s.spectrum);
}
