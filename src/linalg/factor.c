#include "linalg/factor.h"

#include <lapacke.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/blas.h"
#include "linalg/vector.h"
#include "util/mem.h"

/* LAPACK refuses empty matrices with a message, and may never return from an infinite entry. */
static bool is_usable(matrix_t a) {
    return a.rows > 0 && a.columns > 0 && matrix_is_finite(a);
}

static int shorter_side(matrix_t a) {
    return a.rows < a.columns ? a.rows : a.columns;
}

bool cholesky_factor(matrix_t a) {
    int n = a.rows;
    for (int j = 1; j < n; j++)
        vec_fill(j, 0, matrix_column(a, j));
    return n == 0 ||
           (is_usable(a) && LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', n, a.entries, n) == 0);
}

bool cholesky_continue(matrix_t a, int first, int count) {
    int n = a.rows, rest = n - first - count;
    double *corner = &MATRIX_AT(a, first, first), *below = corner + count;
    if (LAPACKE_dpotrf_work(LAPACK_COL_MAJOR, 'L', count, corner, n) != 0)
        return false;
    if (rest > 0) {
        const double one = 1, minus_one = -1;
        dtrsm_("R", "L", "T", "N", &rest, &count, &one, corner, &n, below, &n, 1, 1, 1, 1);
        dsyrk_("L", "N", &rest, &count, &minus_one, below, &n, &one,
               &MATRIX_AT(a, first + count, first + count), &n, 1, 1);
    }
    return true;
}

void cholesky_solve_half(matrix_t l, transpose_t how, matrix_t b) {
    int n = l.rows;
    if (n > 0 && b.columns > 0)
        LAPACKE_dtrtrs_work(LAPACK_COL_MAJOR, 'L', how == TRANSPOSED ? 'T' : 'N', 'N', n, b.columns,
                            l.entries, n, b.entries, n);
}

void cholesky_solve(matrix_t l, matrix_t b) {
    cholesky_solve_half(l, AS_IS, b);
    cholesky_solve_half(l, TRANSPOSED, b);
}

matrix_t cholesky_inverse(matrix_t l) {
    int n = l.rows;
    matrix_t inverse = matrix_clone(l);
    if (n > 0)
        LAPACKE_dpotri_work(LAPACK_COL_MAJOR, 'L', n, inverse.entries, n);
    for (int j = 0; j < n; j++)
        for (int i = j + 1; i < n; i++)
            MATRIX_AT(inverse, j, i) = MATRIX_AT(inverse, i, j);
    return inverse;
}

double cholesky_log_determinant(matrix_t l) {
    double sum = 0;
    for (int i = 0; i < l.rows; i++)
        sum += 2 * log(MATRIX_AT(l, i, i));
    return sum;
}

bool lu_solve(matrix_t a, matrix_t b) {
    int n = a.rows;
    if (!is_usable(a))
        return n == 0;
    matrix_t copy = matrix_clone(a);
    lapack_int *pivots = xcalloc((size_t)n, sizeof *pivots);
    lapack_int info =
        LAPACKE_dgesv_work(LAPACK_COL_MAJOR, n, b.columns, copy.entries, n, pivots, b.entries, n);
    free(pivots);
    matrix_free(&copy);
    return info == 0;
}

matrix_t qr_triangle(matrix_t a) {
    matrix_t r = matrix_new(shorter_side(a), a.columns);
    if (!is_usable(a))
        return r;
    matrix_t copy = matrix_clone(a);
    double *reflectors = vec_new(r.rows);
    LAPACKE_dgeqrf(LAPACK_COL_MAJOR, a.rows, a.columns, copy.entries, a.rows, reflectors);
    for (int j = 0; j < a.columns; j++)
        vec_copy(j < r.rows ? j + 1 : r.rows, matrix_column(copy, j), matrix_column(r, j));
    free(reflectors);
    matrix_free(&copy);
    return r;
}

matrix_t qr_least_squares(matrix_t a, matrix_t b, double cutoff, int *rank) {
    matrix_t x = matrix_new(a.columns, b.columns);
    lapack_int found = 0;
    if (is_usable(a) && is_usable(b)) {
        /* LAPACK returns X in the place of B, which needs room for either. */
        matrix_t both = matrix_new(a.rows > a.columns ? a.rows : a.columns, b.columns);
        for (int j = 0; j < b.columns; j++)
            vec_copy(b.rows, matrix_column(b, j), matrix_column(both, j));
        matrix_t copy = matrix_clone(a);
        lapack_int *pivots = xcalloc((size_t)a.columns, sizeof *pivots);
        if (LAPACKE_dgelsy(LAPACK_COL_MAJOR, a.rows, a.columns, b.columns, copy.entries, a.rows,
                           both.entries, both.rows, pivots, cutoff, &found) == 0)
            for (int j = 0; j < b.columns; j++)
                vec_copy(x.rows, matrix_column(both, j), matrix_column(x, j));
        free(pivots);
        matrix_free(&copy);
        matrix_free(&both);
    }
    if (rank)
        *rank = found;
    return x;
}

svd_t svd_of(matrix_t a) {
    int count = shorter_side(a);
    svd_t svd = {.count = count, .values = vec_new(count), .u = matrix_new(a.rows, count)};
    matrix_t v_transposed = matrix_new(count, a.columns);
    matrix_t copy = matrix_clone(a);
    if (is_usable(a) &&
        LAPACKE_dgesdd(LAPACK_COL_MAJOR, 'S', a.rows, a.columns, copy.entries, a.rows, svd.values,
                       svd.u.entries, a.rows, v_transposed.entries, count) != 0) {
        vec_fill(count, 0, svd.values);
        vec_fill(a.rows * count, 0, svd.u.entries);
        vec_fill(count * a.columns, 0, v_transposed.entries);
    }
    svd.v = matrix_transposed(v_transposed);
    matrix_free(&copy);
    matrix_free(&v_transposed);
    return svd;
}

int svd_rank(const svd_t *svd, double cutoff) {
    int rank = 0;
    while (rank < svd->count && svd->values[rank] > cutoff * svd->values[0])
        rank++;
    return rank;
}

void svd_clear(svd_t *svd) {
    free(svd->values);
    matrix_free(&svd->u);
    matrix_free(&svd->v);
    *svd = (svd_t){0};
}

bool eigen_decompose(matrix_t a, double *values) {
    int n = a.rows;
    if (is_usable(a) && LAPACKE_dsyevd(LAPACK_COL_MAJOR, 'V', 'L', n, a.entries, n, values) == 0)
        return true;
    vec_fill(n, 0, values);
    for (int j = 0; j < n; j++)
        for (int i = 0; i < n; i++)
            MATRIX_AT(a, i, j) = i == j;
    return n == 0;
}
