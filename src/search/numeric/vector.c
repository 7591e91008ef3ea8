#include "search/numeric/vector.h"

#include <gsl/gsl_cblas.h>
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
