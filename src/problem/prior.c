#include "problem/prior.h"

#include <math.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/cancel.h"

/* So much of each element's variance is its own. That keeps R positive definite in floating point,
 * where elements lie close together or the field is very smooth. */
static const double NUGGET = 1e-6;
/* Of the factor. With 10,000 elements they take about a second. */
enum { COLUMNS_AT_ONCE = 128 };

/* Rasmussen and Williams, "Gaussian Processes for Machine Learning", 2006, section 4.2. */
static double correlation_of(const array_t *array, int i, int j) {
    double square = 0;
    for (int k = 0; k < array->coordinate_count; k++) {
        const coordinate_t *c = &array->coordinates[k];
        double along = (c->values[i] - c->values[j]) / c->length;
        square += along * along;
    }
    if (array->correlation == CORRELATION_GAUSSIAN)
        return exp(-square / 2);
    if (array->correlation == CORRELATION_MATERN32)
        return (1 + sqrt(3 * square)) * exp(-sqrt(3 * square));
    return exp(-sqrt(square));
}

bool prior_give(array_t *array, matrix_t r) {
    for (int j = 0; j < r.columns; j++) {
        vec_scale(r.rows - j, 1 - NUGGET, &MATRIX_AT(r, j, j));
        MATRIX_AT(r, j, j) = 1;
    }
    array->factor = r.entries;
    array->factored = r.columns;
    return cholesky_factor(r);
}

/* The upper triangle is never touched, and so takes no memory. */
static void factor_further(array_t *array) {
    int n = array->count;
    if (!array->factor) {
        matrix_t r = matrix_new(n, n);
        for (int j = 0; j < n; j++)
            for (int i = j; i < n; i++)
                MATRIX_AT(r, i, j) = i == j ? 1 : (1 - NUGGET) * correlation_of(array, i, j);
        array->factor = r.entries;
    }
    while (array->factored < n && !cancel_requested()) {
        int count = (int)fmin(COLUMNS_AT_ONCE, n - array->factored);
        cholesky_continue(matrix_view(n, n, array->factor), array->factored, count);
        array->factored += count;
    }
}

matrix_t prior_factor(const array_t *array) {
    array_t *changing = (array_t *)array;
    pthread_mutex_lock(&changing->mutex);
    factor_further(changing);
    pthread_mutex_unlock(&changing->mutex);
    return matrix_view(array->count, array->count, array->factor);
}

double *prior_residuals(const model_spec_t *model, const array_t *array,
                        const named_t *parameters) {
    double *residuals = vec_new(array->count);
    for (int k = 0; k < array->count; k++) {
        const prior_t *prior = &model->parameters[array->first + k].prior;
        double value = parameters[array->first + k].value.number;
        residuals[k] = (prior->log ? log(value / prior->mean) : value - prior->mean) / prior->s;
    }
    cholesky_solve_half(prior_factor(array), AS_IS, matrix_view(array->count, 1, residuals));
    return residuals;
}
