/* How likely a chi-square is by chance. */
#ifndef TASKFARM_INFER_CHI2_H
#define TASKFARM_INFER_CHI2_H

#include <gsl/gsl_cdf.h>
#include <math.h>

/* Of a sum of squares with these degrees of freedom. It scatters more than the textbook's if fewer
 * of its terms are independent, or by an `excess` of its variance, as with few counts. */
typedef struct {
    double sum, freedom, independent, excess;
} chi2_t;

/* That it is this high or higher, by Satterthwaite's approximation. */
static inline double chi2_chance(chi2_t c) {
    double effective = fmax(1, fmin(c.independent, c.freedom / (1 + c.excess / (2 * c.freedom))));
    return gsl_cdf_chisq_Q(c.sum / c.freedom * effective, effective);
}

#endif
