#include "search/numeric/svd.h"

#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

svd_t svd_decompose(int rows, int columns, const double *matrix, const double *factors) {
    size_t m = (size_t)rows;
    size_t n = (size_t)columns;
    size_t padded = m > n ? m : n;
    svd_t svd = {
        .left = xcalloc(padded * n, sizeof(double)),
        .right = xcalloc(n * n, sizeof(double)),
        .values = xcalloc(n, sizeof(double)),
    };
    for (size_t column = 0; column < n; column++) {
        for (size_t row = 0; row < m; row++) {
            double value = matrix[column * m + row] * factors[column];
            svd.left[row * n + column] = isfinite(value) ? value : 0;
        }
    }

    gsl_matrix_view left = gsl_matrix_view_array(svd.left, padded, n);
    gsl_matrix_view right = gsl_matrix_view_array(svd.right, n, n);
    gsl_vector_view values = gsl_vector_view_array(svd.values, n);
    gsl_vector *work = gsl_vector_alloc(n);
    if (gsl_linalg_SV_decomp(&left.matrix, &right.matrix, &values.vector, work) != 0)
        gsl_vector_set_zero(&values.vector);
    gsl_vector_free(work);
    return svd;
}

void svd_free(svd_t *svd) {
    free(svd->left);
    free(svd->right);
    free(svd->values);
}
