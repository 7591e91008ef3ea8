/* Terms for a regression that must be evaluated at millions of points, for which a Gaussian process
 * is too slow. They are chosen one by one to suit some outputs. Each is an earlier term times a
 * coordinate, its square, an exponential of it, or its part beyond a knot, as in Friedman's
 * "Multivariate Adaptive Regression Splines", 1991. The coordinates should lie between about 0
 * and 1. */
#ifndef TASKFARM_SURROGATE_TERMS_H
#define TASKFARM_SURROGATE_TERMS_H

#include "linalg/matrix.h"

enum { TERMS_MOST = 300 };

typedef struct {
    int count, room;
    struct {
        int parent, factor;
    } items[TERMS_MOST];
} terms_t;

/* It has the constant, and each coordinate if so many points leave room for that. */
terms_t terms_make(int points, int dimensions);
/* Adds the terms that explain more of any output than chance would, at the wanted points. Each
 * matrix has a row for each point. */
void terms_extend(terms_t *terms, matrix_t points, matrix_t outputs, const bool *wanted);
/* A row for each point, and a column for each term. */
matrix_t terms_evaluate(const terms_t *terms, matrix_t points);

#endif
