#include "linalg/rows.h"

#include "linalg/vector.h"

const double *rows_get(matrix_t a, int row, double *x) {
    for (int j = 0; j < a.columns; j++)
        x[j] = MATRIX_AT(a, row, j);
    return x;
}

matrix_t rows_first(matrix_t a, int count) {
    matrix_t part = matrix_new(count, a.columns);
    for (int j = 0; j < a.columns; j++)
        vec_copy(count < a.rows ? count : a.rows, matrix_column(a, j), matrix_column(part, j));
    return part;
}

matrix_t rows_where(matrix_t a, int count, const bool *wanted) {
    int rows = 0;
    for (int i = 0; i < count; i++)
        rows += wanted[i];
    matrix_t part = matrix_new(rows, a.columns);
    for (int j = 0; j < a.columns; j++)
        for (int i = 0, row = 0; i < count; i++)
            if (wanted[i])
                MATRIX_AT(part, row++, j) = MATRIX_AT(a, i, j);
    return part;
}
