#include "design/statistics.h"

#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

statistics_t statistics_of(size_t count, const double *values) {
    double *known = xcalloc(count, sizeof *known);
    size_t n = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[n++] = values[i];

    statistics_t s = {NAN, NAN, NAN, NAN, NAN, NAN};
    if (n > 0) {
        gsl_sort(known, 1, n);
        s.mean = gsl_stats_mean(known, 1, n);
        s.q05 = gsl_stats_quantile_from_sorted_data(known, 1, n, 0.05);
        s.q50 = gsl_stats_quantile_from_sorted_data(known, 1, n, 0.5);
        s.q95 = gsl_stats_quantile_from_sorted_data(known, 1, n, 0.95);
    }
    if (n > 1) {
        s.s = gsl_stats_sd_m(known, 1, n, s.mean);
        s.error = s.s / sqrt((double)n);
    }
    free(known);
    return s;
}
