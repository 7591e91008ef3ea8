/* How much the evenness of a sample lessens the errors of its means.
 *
 * The mean over Sobol points or a Latin hypercube is far better than s / sqrt(n) for a smooth
 * output, and somewhat better for a yield; by how much, one sample cannot show by itself. So each
 * output is fitted by a regression, and that is averaged over many more samples of the same kind,
 * which cost no runs. Their scatter is the error of what the regression explains. The rest counts
 * as random. */
#ifndef TASKFARM_DESIGN_EVENNESS_H
#define TASKFARM_DESIGN_EVENNESS_H

#include "linalg/matrix.h"

/* How a sample was drawn. It borrows all. */
typedef struct {
    size_t count;
    matrix_t points;     /* a row for each of the first, with coordinates between about 0 and 1 */
    const bool *allowed; /* for each of those: it keeps to the constraints on parameters */
    /* Fills in both for a new sample of the same kind, of as many points as there are rows. */
    void (*draw)(void *context, matrix_t points, bool *allowed);
    void *context;
} drawing_t;

/* The regressions learn from so many of the first points, and the rest only check them. */
enum { EVENNESS_LEARNT = 4096 };

/* Each column has an output's value at each of those points, or NaN. The excesses are needed only
 * for the points that are learnt from. */
typedef struct {
    matrix_t values;
    matrix_t excesses;  /* of the constraints, which hold up to 0 */
    const bool *failed; /* per point */
} outputs_of_sample_t;

/* Gives for each of the values, and then for the share of the points that are allowed, have not
 * failed and meet all constraints, the error of the mean over that of independent draws. */
void evenness_error_ratios(const drawing_t *drawing, const outputs_of_sample_t *outputs,
                           double *ratios);

#endif
