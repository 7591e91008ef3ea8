#include "report/series.h"

#include <math.h>
#include <stdlib.h>

#include "data/number.h"
#include "report/colours.h"
#include "report/html.h"

/* The colours beyond are too pale for a line. */
static const double PALEST = 0.9;

series_t series_find(const model_column_t *column, const double *values, size_t count) {
    double *known = xcalloc(count + 1, sizeof *known);
    size_t found = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[found++] = values[i];
    found = found ? numbers_distinct(known, found) : 0;

    series_t series = {.column = column};
    if (found <= (column->categories.count ? MAX_SERIES : MAX_SERIES_OF_NUMBERS)) {
        memcpy(series.values, known, found * sizeof *known);
        series.count = (int)found;
    }
    free(known);
    return series;
}

unsigned series_colour(const series_t *series, double value) {
    size_t rank = numbers_search(series->values, (size_t)series->count, value);
    return colours_pick(COLOURS_RISING, PALEST * (double)rank / fmax(series->count - 1, 1));
}

void series_legend(const series_t *series, buf_t *legend) {
    const strings_t *names = &series->column->categories;
    for (const double *value = series->values; value < series->values + series->count; value++) {
        buf_printf(legend, "<span><i class=line style=color:#%06x></i>",
                   series_colour(series, *value));
        html_text(legend,
                  names->count ? names->items[(int)*value] : number_brief(*value, NAN).text);
        buf_puts(legend, "</span> ");
    }
}
