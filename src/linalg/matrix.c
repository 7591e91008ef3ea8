#include "linalg/matrix.h"

#include <stdlib.h>

#include "linalg/blas.h"
#include "linalg/vector.h"
#include "util/mem.h"

static const double ONE = 1, ZERO = 0;
static const int CONTIGUOUS = 1;

static bool is_empty(matrix_t a) {
    return a.rows == 0 || a.columns == 0;
}

static const char *letter(transpose_t how) {
    return how == TRANSPOSED ? "T" : "N";
}

matrix_t matrix_new(int rows, int columns) {
    return (matrix_t){rows, columns, xcalloc((size_t)rows * (size_t)columns, sizeof(double))};
}

matrix_t matrix_identity(int n) {
    matrix_t identity = matrix_new(n, n);
    for (int i = 0; i < n; i++)
        MATRIX_AT(identity, i, i) = 1;
    return identity;
}

matrix_t matrix_clone(matrix_t a) {
    matrix_t copy = matrix_new(a.rows, a.columns);
    for (int j = 0; j < a.columns; j++)
        vec_copy(a.rows, matrix_column(a, j), matrix_column(copy, j));
    return copy;
}

matrix_t matrix_transposed(matrix_t a) {
    matrix_t transposed = matrix_new(a.columns, a.rows);
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < a.rows; i++)
            MATRIX_AT(transposed, j, i) = MATRIX_AT(a, i, j);
    return transposed;
}

void matrix_free(matrix_t *a) {
    free(a->entries);
    *a = (matrix_t){0};
}

matrix_t matrix_view(int rows, int columns, const double *entries) {
    return (matrix_t){rows, columns, (double *)entries};
}

bool matrix_is_finite(matrix_t a) {
    for (int j = 0; j < a.columns; j++)
        if (!vec_is_finite(a.rows, matrix_column(a, j)))
            return false;
    return true;
}

void matrix_apply(matrix_t a, transpose_t how, const double *x, double *y) {
    vec_fill(how == TRANSPOSED ? a.columns : a.rows, 0, y);
    if (!is_empty(a))
        dgemv_(letter(how), &a.rows, &a.columns, &ONE, a.entries, &a.rows, x, &CONTIGUOUS, &ZERO, y,
               &CONTIGUOUS, 1);
}

void matrix_add_outer(matrix_t a, double factor, const double *x, const double *y) {
    if (!is_empty(a))
        dger_(&a.rows, &a.columns, &factor, x, &CONTIGUOUS, y, &CONTIGUOUS, a.entries, &a.rows);
}

matrix_t matrix_product(matrix_t a, transpose_t how_a, matrix_t b, transpose_t how_b) {
    int rows = how_a == TRANSPOSED ? a.columns : a.rows;
    int inner = how_a == TRANSPOSED ? a.rows : a.columns;
    int columns = how_b == TRANSPOSED ? b.rows : b.columns;
    matrix_t product = matrix_new(rows, columns);
    if (!is_empty(a) && !is_empty(b))
        dgemm_(letter(how_a), letter(how_b), &rows, &columns, &inner, &ONE, a.entries, &a.rows,
               b.entries, &b.rows, &ZERO, product.entries, &rows, 1, 1);
    return product;
}

matrix_t matrix_gram(matrix_t a) {
    int n = a.columns;
    matrix_t gram = matrix_new(n, n);
    if (!is_empty(a))
        dsyrk_("L", "T", &n, &a.rows, &ONE, a.entries, &a.rows, &ZERO, gram.entries, &n, 1, 1);
    for (int j = 0; j < n; j++)
        for (int i = j + 1; i < n; i++)
            MATRIX_AT(gram, j, i) = MATRIX_AT(gram, i, j);
    return gram;
}
