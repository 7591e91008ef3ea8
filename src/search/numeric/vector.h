/* Small dense algebra, mostly BLAS by plainer names. Vectors have n numbers. Matrices are n by n
 * and stored row by row. */
#ifndef TASKFARM_SEARCH_NUMERIC_VECTOR_H
#define TASKFARM_SEARCH_NUMERIC_VECTOR_H

double vector_dot(int n, const double *a, const double *b);
double vector_length(int n, const double *x);
double vector_distance(int n, const double *a, const double *b);

void vector_copy(int n, const double *from, double *to);
void vector_scale(int n, double factor, double *x);
/* sum += factor x */
void vector_add(int n, double factor, const double *x, double *sum);

/* matrix += factor x x' */
void vector_add_outer(int n, double factor, const double *x, double *matrix);
void vector_identity(int n, double *matrix);
/* result = matrix x. If the columns are axes, this turns components along them into a vector. */
void vector_turn(int n, const double *matrix, const double *x, double *result);
/* result = matrix' x, which gives the components of a vector along those axes. */
void vector_turn_back(int n, const double *matrix, const double *x, double *result);

#endif
