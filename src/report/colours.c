#include "report/colours.h"

#include <math.h>

enum { STOPS = 5, CHANNELS = 3 };

static const double stops[][STOPS][CHANNELS] = {
    [COLOURS_RISING] =
        {{62, 20, 100}, {50, 90, 145}, {35, 148, 140}, {105, 198, 95}, {248, 228, 50}},
    [COLOURS_SIGNED] =
        {{84, 140, 205}, {168, 200, 230}, {245, 245, 245}, {243, 182, 158}, {226, 104, 84}},
};

unsigned colours_pick(colours_t colours, double share) {
    int interval = (int)fmin(STOPS - 2, share * (STOPS - 1));
    double along = share * (STOPS - 1) - interval;
    unsigned rgb = 0;
    for (int channel = 0; channel < CHANNELS; channel++) {
        double from = stops[colours][interval][channel];
        double to = stops[colours][interval + 1][channel];
        rgb = rgb << 8 | (unsigned)(from + along * (to - from));
    }
    return rgb;
}
