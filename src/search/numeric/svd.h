/* The singular value decomposition of a matrix with scaled columns, by GSL's implementation of
 * Golub and Reinsch's method. A matrix with fewer rows than columns is padded with zeros. */
#ifndef TASKFARM_SEARCH_NUMERIC_SVD_H
#define TASKFARM_SEARCH_NUMERIC_SVD_H

/* The matrix is left * diag(values) * right'. Both factors are stored row by row. */
typedef struct {
    double *left, *right;
    double *values; /* largest first; all 0 if the method has failed */
} svd_t;

/* `matrix` is stored column by column, and each column is multiplied by its factor. Entries that
 * are not finite count as 0. */
svd_t svd_decompose(int rows, int columns, const double *matrix, const double *factors);
void svd_free(svd_t *svd);

#endif
