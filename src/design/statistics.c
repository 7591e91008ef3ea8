#include "design/statistics.h"

#include <gsl/gsl_cdf.h>
#include <gsl/gsl_sort_double.h>
#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

/* With more, the widening is below 5 %. */
enum { FEW_BEARERS = 10 };

statistics_t statistics_of(size_t count, const double *values) {
    double *known = xcalloc(count, sizeof *known);
    size_t n = 0;
    for (size_t i = 0; i < count; i++)
        if (!isnan(values[i]))
            known[n++] = values[i];

    statistics_t s = {NAN, NAN, NAN, NAN, NAN, NAN, n, NAN};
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
    if (s.s > 0) { /* as Satterthwaite counts them */
        double fourths = 0;
        for (size_t i = 0; i < n; i++)
            fourths += pow((known[i] - s.mean) / s.s, 4);
        s.bearers = pow((double)n - 1, 2) / fourths;
        if (s.bearers < FEW_BEARERS)
            s.error *= gsl_cdf_tdist_Pinv(gsl_cdf_ugaussian_P(1), s.bearers);
    }
    free(known);
    return s;
}
