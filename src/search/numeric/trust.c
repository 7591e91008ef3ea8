#include "search/numeric/trust.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_eigen.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/mem.h"

double vector_dot(int n, const double *a, const double *b) {
    return cblas_ddot(n, a, 1, b, 1);
}

double vector_distance(int n, const double *a, const double *b) {
    double sum = 0;
    for (int i = 0; i < n; i++)
        sum += (a[i] - b[i]) * (a[i] - b[i]);
    return sqrt(sum);
}

void symmetric_eigen(int n, const double *matrix, double *values, double *vectors) {
    size_t size = (size_t)n;
    double *copy = xmemdup(matrix, size * size * sizeof(double));
    for (size_t i = 0; i < size * size; i++)
        if (!isfinite(copy[i]))
            copy[i] = 0; /* GSL would never return */
    gsl_matrix_view a = gsl_matrix_view_array(copy, size, size),
                    v = gsl_matrix_view_array(vectors, size, size);
    gsl_vector_view w = gsl_vector_view_array(values, size);
    gsl_eigen_symmv_workspace *work = gsl_eigen_symmv_alloc(size);
    gsl_eigen_symmv(&a.matrix, &w.vector, &v.matrix, work);
    gsl_eigen_symmv_free(work);
    free(copy);
}

/* The step for the curvatures h - lowest + shift, and its length. */
static double shifted_step(int n, const double *g, const double *h, double lowest, double shift,
                           double *y) {
    for (int i = 0; i < n; i++)
        y[i] = g[i] == 0 ? 0 : -g[i] / (h[i] - lowest + shift);
    return cblas_dnrm2(n, y, 1);
}

void trust_diagonal(int n, const double *g, const double *h, double radius, double *y) {
    int softest = 0;
    for (int i = 1; i < n; i++)
        if (h[i] < h[softest])
            softest = i;
    double lowest = fmin(h[softest], 0), high = cblas_dnrm2(n, g, 1) / radius, low = 1e-40 * high;
    if (shifted_step(n, g, h, lowest, low, y) > radius) {
        for (int round = 0; round < 40; round++) {
            double middle = sqrt(low) * sqrt(high);
            *(shifted_step(n, g, h, lowest, middle, y) > radius ? &low : &high) = middle;
        }
        shifted_step(n, g, h, lowest, high, y);
    } else if (lowest < 0) /* level along the direction of negative curvature: go along it */
        y[softest] += copysign(sqrt(fmax(0, radius * radius - vector_dot(n, y, y))), y[softest]);
}

/* Solves for the `m` variables listed in `loose`, with the others held at `s`. */
static void solve_loose(int n, const double *g, const double *hessian, double radius,
                        const int *loose, int m, const double *s, double *target) {
    size_t size = (size_t)m;
    double *h = xcalloc(2 * size * size + 4 * size, sizeof *h), *vectors = h + size * size,
           *values = vectors + size * size, *slope = values + m, *turned = slope + m,
           *y = turned + m;
    memcpy(target, s, (size_t)n * sizeof *s);
    for (int i = 0; i < m; i++)
        target[loose[i]] = 0;
    for (int i = 0; i < m; i++) {
        const double *row = hessian + (size_t)loose[i] * (size_t)n;
        slope[i] = g[loose[i]] + vector_dot(n, row, target);
        for (int j = 0; j < m; j++)
            h[i * m + j] = row[loose[j]];
    }
    double left = radius * radius - vector_dot(n, target, target);
    symmetric_eigen(m, h, values, vectors);
    cblas_dgemv(CblasRowMajor, CblasTrans, m, m, 1, vectors, m, slope, 1, 0, turned, 1);
    if (left > 0)
        trust_diagonal(m, turned, values, sqrt(left), y);
    for (int i = 0; i < m; i++)
        target[loose[i]] = vector_dot(m, vectors + (size_t)i * size, y);
    free(h);
}

double trust_step(int n, const double *g, const double *hessian, double radius, const double *low,
                  const double *high, double *s) {
    int *loose = xcalloc((size_t)n, sizeof *loose), m = 0;
    double *target = xcalloc((size_t)n, sizeof *target), value = 0;
    for (int i = 0; i < n; i++) {
        s[i] = 0;
        if (!((low[i] >= 0 && g[i] > 0) || (high[i] <= 0 && g[i] < 0)))
            loose[m++] = i;
    }
    /* Go towards the solution until a bound is in the way, hold that variable, and solve again. */
    while (m) {
        solve_loose(n, g, hessian, radius, loose, m, s, target);
        double share = 1;
        int blocked = -1;
        for (int k = 0; k < m; k++) {
            int i = loose[k];
            double edge = fmin(high[i], fmax(low[i], target[i]));
            if (edge != target[i] && (edge - s[i]) / (target[i] - s[i]) < share) {
                share = (edge - s[i]) / (target[i] - s[i]);
                blocked = k;
            }
        }
        for (int i = 0; i < n; i++)
            s[i] = fmin(high[i], fmax(low[i], s[i] + share * (target[i] - s[i])));
        if (blocked < 0)
            break;
        s[loose[blocked]] = target[loose[blocked]] > high[loose[blocked]] ? high[loose[blocked]]
                                                                          : low[loose[blocked]];
        loose[blocked] = loose[--m];
    }
    for (int i = 0; i < n; i++)
        value += s[i] * (g[i] + 0.5 * vector_dot(n, hessian + (size_t)i * (size_t)n, s));
    free(loose);
    free(target);
    return value;
}
