#include "search/numeric/eigen.h"

#include <gsl/gsl_eigen.h>
#include <math.h>
#include <stdlib.h>

#include "util/mem.h"

void eigen_symmetric(int n, const double *matrix, double *values, double *vectors) {
    /* GSL destroys its input, and would never return from one that is not finite. */
    size_t size = (size_t)n;
    double *copy = xmemdup(matrix, size * size * sizeof(double));
    for (size_t i = 0; i < size * size; i++)
        if (!isfinite(copy[i]))
            copy[i] = 0;

    gsl_matrix_view copy_view = gsl_matrix_view_array(copy, size, size);
    gsl_vector_view values_view = gsl_vector_view_array(values, size);
    gsl_matrix_view vectors_view = gsl_matrix_view_array(vectors, size, size);
    gsl_eigen_symmv_workspace *work = gsl_eigen_symmv_alloc(size);
    gsl_eigen_symmv(&copy_view.matrix, &values_view.vector, &vectors_view.matrix, work);
    gsl_eigen_symmv_free(work);
    free(copy);
}
