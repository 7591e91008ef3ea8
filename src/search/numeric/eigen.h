/* Eigenvalues of symmetric matrices, by GSL's QR iteration. */
#ifndef TASKFARM_SEARCH_NUMERIC_EIGEN_H
#define TASKFARM_SEARCH_NUMERIC_EIGEN_H

/* Gives the eigenvalues in no order, and the eigenvectors as columns. Entries of the matrix that
 * are not finite count as 0. */
void eigen_symmetric(int n, const double *matrix, double *values, double *vectors);

#endif
