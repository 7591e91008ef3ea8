#include "tree/crop.h"

#include <stdlib.h>

#include "data/number.h"

/* Such a scan has one axis, so the curve is the intensities and then the positions. */
void tree_crop(const scan_t *scan, result_t *result) {
    size_t rows = result->points / 2;
    if (!scan->shaping.own_grid || !scan->is_cropped || rows <= CROP_MARGIN)
        return;

    double *x = result->curve + rows;
    size_t count;
    double *levels =
        positions_distinct(&(positions_t){.axes = 1, .count = rows, .values = {x}}, 0, &count);
    size_t first = numbers_search(levels, count, scan->crop.low);
    size_t last = numbers_search(levels, count, scan->crop.high) + CROP_MARGIN;
    double low = levels[first > CROP_MARGIN ? first - CROP_MARGIN : 0];
    double high = levels[last < count ? last : count - 1];
    free(levels);

    size_t kept = 0;
    for (size_t row = 0; row < rows; row++) {
        if (x[row] < low || x[row] > high)
            continue;
        result->curve[kept] = result->curve[row];
        x[kept++] = x[row];
    }
    memmove(result->curve + kept, x, kept * sizeof *x);
    result->points = 2 * kept;
}
