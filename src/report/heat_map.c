#include "report/heat_map.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/plot.h"

/* Along each axis. More cells show more detail, and the figure's size grows as their square. */
enum { MAX_CELLS = 48 };

/* How an axis is divided into cells. */
typedef struct {
    size_t cells;
    double borders[MAX_CELLS + 1];
    bool log;
} division_t;

/* Gives each cell about as many of the distinct, ascending values, with borders midway between
 * neighbours. The outer cells reach as far beyond their values. */
static void place_borders(division_t *d, const double *values, size_t count) {
    double first_gap = 1;
    double last_gap = 1;
    if (count > 1) {
        first_gap = values[1] - values[0];
        last_gap = values[count - 1] - values[count - 2];
    }
    d->borders[0] = values[0] - first_gap / 2;
    d->borders[d->cells] = values[count - 1] + last_gap / 2;

    for (size_t cell = 1; cell < d->cells; cell++) {
        size_t first = cell * count / d->cells;
        d->borders[cell] = values[first - 1] / 2 + values[first] / 2;
    }
}

static division_t divide(const double *values, size_t points) {
    double *distinct = xmemdup(values, points * sizeof *distinct);
    size_t count = numbers_distinct(distinct, points);
    division_t d = {
        .cells = count < MAX_CELLS ? count : MAX_CELLS,
        .log = range_suits_log(distinct, count),
    };

    if (d.log)
        for (size_t i = 0; i < count; i++)
            distinct[i] = log(distinct[i]);
    place_borders(&d, distinct, count);
    if (d.log)
        for (size_t i = 0; i <= d.cells; i++)
            d.borders[i] = exp(d.borders[i]);

    free(distinct);
    return d;
}

static size_t cell_of(const division_t *d, double value) {
    return numbers_search(d->borders + 1, d->cells - 1, value);
}

static plot_axis_t plot_axis_of(const heat_map_axis_t *axis, const division_t *d) {
    range_t range = {
        .low = d->borders[0],
        .high = d->borders[d->cells],
        .log = d->log,
        .whole = axis->categories != NULL,
    };
    return (plot_axis_t){.label = axis->label, .range = range, .categories = axis->categories};
}

void heat_map_draw(const heat_map_t *map, const char *title, buf_t *out) {
    division_t x = divide(map->x.values, map->count);
    division_t y = divide(map->y.values, map->count);

    double shares[MAX_CELLS][MAX_CELLS] = {{0}};
    double points[MAX_CELLS][MAX_CELLS] = {{0}};
    for (size_t point = 0; point < map->count; point++) {
        size_t i = cell_of(&x, map->x.values[point]);
        size_t j = cell_of(&y, map->y.values[point]);
        shares[i][j] += range_share(map->colours, map->values[point]);
        points[i][j]++;
    }

    plot_t plot = {.out = out, .x = plot_axis_of(&map->x, &x), .y = plot_axis_of(&map->y, &y)};
    plot_begin(&plot, title);
    for (size_t i = 0; i < x.cells; i++)
        for (size_t j = 0; j < y.cells; j++)
            if (points[i][j] > 0)
                plot_cell(&plot, x.borders[i], x.borders[i + 1], y.borders[j], y.borders[j + 1],
                          shares[i][j] / points[i][j]);
    plot_colour_bar(&plot, map->colours);
    plot_end(&plot);
}
