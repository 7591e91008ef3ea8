#include "search/numeric/vector.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>

double vector_dot(int n, const double *a, const double *b) {
    return cblas_ddot(n, a, 1, b, 1);
}

double vector_length(int n, const double *x) {
    return cblas_dnrm2(n, x, 1);
}

double vector_distance(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

void vector_copy(int n, const double *from, double *to) {
    cblas_dcopy(n, from, 1, to, 1);
}

void vector_scale(int n, double factor, double *x) {
    cblas_dscal(n, factor, x, 1);
}

void vector_add(int n, double factor, const double *x, double *sum) {
    cblas_daxpy(n, factor, x, 1, sum, 1);
}

void vector_add_outer(int n, double factor, const double *x, double *matrix) {
    cblas_dger(CblasRowMajor, n, n, factor, x, 1, x, 1, matrix, n);
}

void vector_identity(int n, double *matrix) {
    for (int row = 0; row < n; row++)
        for (int column = 0; column < n; column++)
            matrix[row * n + column] = row == column ? 1 : 0;
}

void vector_turn(int n, const double *matrix, const double *x, double *result) {
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, matrix, n, x, 1, 0, result, 1);
}

void vector_turn_back(int n, const double *matrix, const double *x, double *result) {
    cblas_dgemv(CblasRowMajor, CblasTrans, n, n, 1, matrix, n, x, 1, 0, result, 1);
}

/* Separate sums do not wait for each other. */
double vector_quick_dot(int n, const double *a, const double *b) {
    double sum0 = 0, sum1 = 0, sum2 = 0, sum3 = 0;
    int i = 0;
    for (; i + 4 <= n; i += 4) {
        sum0 += a[i] * b[i];
        sum1 += a[i + 1] * b[i + 1];
        sum2 += a[i + 2] * b[i + 2];
        sum3 += a[i + 3] * b[i + 3];
    }
    for (; i < n; i++)
        sum0 += a[i] * b[i];
    return (sum0 + sum2) + (sum1 + sum3);
}

bool vector_factor(int n, double *matrix) {
    gsl_matrix_view view = gsl_matrix_view_array(matrix, (size_t)n, (size_t)n);
    return gsl_linalg_cholesky_decomp1(&view.matrix) == 0 && isfinite(matrix[n * n - 1]);
}

void vector_solve(int n, const double *factor, double *x) {
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasNoTrans, CblasNonUnit, n, factor, n, x, 1);
    cblas_dtrsv(CblasRowMajor, CblasLower, CblasTrans, CblasNonUnit, n, factor, n, x, 1);
}

void vector_gram(int rows, int n, const double *columns, double *gram) {
    size_t stride = (size_t)rows;
    for (int a = 0; a < n; a++)
        for (int b = 0; b <= a; b++)
            gram[a * n + b] = gram[b * n + a] =
                vector_quick_dot(rows, columns + (size_t)a * stride, columns + (size_t)b * stride);
}
