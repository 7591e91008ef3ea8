#include "calc/output/noise.h"

#include <math.h>

/* A long curve is sampled at about this many points, which is plenty for an estimate. */
enum { SAMPLES = 256 };

double noise_of_curve(const precision_t *precision, const double *curve, size_t count) {
    size_t stride = 1 + count / SAMPLES;
    double noise = 0;
    double size = 0;
    for (size_t i = 0; i < count; i += stride) {
        noise = hypot(noise, precision_error(precision, curve[i]));
        size = hypot(size, curve[i]);
    }
    return size > 0 ? noise / size : 0;
}
