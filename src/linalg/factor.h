/* Factorisations of dense matrices, by LAPACK. Each one fails on entries that are not finite.
 * None can be interrupted: the slowest, the SVD, takes a second at 3,000 by 1,000. */
#ifndef TASKFARM_LINALG_FACTOR_H
#define TASKFARM_LINALG_FACTOR_H

#include "linalg/matrix.h"

/* Replaces a symmetric A, of which the lower triangle is read, by the lower triangular L with
 * A = L L'. False unless A is positive definite; its entries are then lost. */
bool cholesky_factor(matrix_t a);
/* The same in steps, for an A that takes long: once the columns before `first` have been done, it
 * does `count` more. The upper triangle stays as it is. */
bool cholesky_continue(matrix_t a, int first, int count);
/* Replaces B by the solution of A X = B. */
void cholesky_solve(matrix_t l, matrix_t b);
/* Replaces B by the solution of L X = B, which whitens it, or of L' X = B. */
void cholesky_solve_half(matrix_t l, transpose_t how, matrix_t b);
/* The inverse of A, and the logarithm of its determinant. */
matrix_t cholesky_inverse(matrix_t l);
double cholesky_log_determinant(matrix_t l);

/* Replaces B by the solution of A X = B for any square A. False if A is singular. */
bool lu_solve(matrix_t a, matrix_t b);

/* The upper triangular R of A = Q R, with min(rows, columns) rows. As |R x| = |A x| for every x, it
 * stands for A in least squares. Of zeros if A is not finite. */
matrix_t qr_triangle(matrix_t a);

/* The shortest X that minimises |A X - B|, by QR with pivoting. Directions that are weaker than
 * `cutoff` times the strongest count as absent. `rank` may be NULL; on failure it and X are 0. */
matrix_t qr_least_squares(matrix_t a, matrix_t b, double cutoff, int *rank);

/* A = U diag(values) V', with `count` = min(rows, columns) columns in U and in V. */
typedef struct {
    int count;
    double *values; /* largest first */
    matrix_t u, v;
} svd_t;

/* On failure all of it is 0. */
svd_t svd_of(matrix_t a);
/* How many singular values exceed `cutoff` times the largest. */
int svd_rank(const svd_t *svd, double cutoff);
void svd_clear(svd_t *svd);

/* Replaces a symmetric A, of which the lower triangle is read, by its eigenvectors as columns, and
 * gives the eigenvalues, smallest first. On failure these are the axes and 0. */
bool eigen_decompose(matrix_t a, double *values);

#endif
