/* Minimising a quadratic within a ball, and small dense algebra. Matrices are row by row. */
#ifndef TASKFARM_SEARCH_NUMERIC_TRUST_H
#define TASKFARM_SEARCH_NUMERIC_TRUST_H

double vector_dot(int n, const double *a, const double *b);
double vector_distance(int n, const double *a, const double *b);
/* The eigenvalues of a symmetric matrix, and its eigenvectors as columns. */
void symmetric_eigen(int n, const double *matrix, double *values, double *vectors);

/* Minimises the sum of g y + h y^2 / 2 over |y| <= radius. */
void trust_diagonal(int n, const double *g, const double *h, double radius, double *y);
/* Nearly minimises g.s + s.H.s / 2 over |s| <= radius and low <= s <= high, where low <= 0 <= high.
 * Returns the quadratic's value there. */
double trust_step(int n, const double *g, const double *hessian, double radius, const double *low,
                  const double *high, double *s);

#endif
