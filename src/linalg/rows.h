/* Choosing among the rows of a matrix. */
#ifndef TASKFARM_LINALG_ROWS_H
#define TASKFARM_LINALG_ROWS_H

#include "linalg/matrix.h"

/* Copies a row to x, and returns that. */
const double *rows_get(matrix_t a, int row, double *x);
/* The first so many. Where it has fewer, zeros follow. */
matrix_t rows_first(matrix_t a, int count);
/* Those of the first so many that are wanted. */
matrix_t rows_where(matrix_t a, int count, const bool *wanted);

#endif
