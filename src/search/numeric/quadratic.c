#include "search/numeric/quadratic.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/numeric/trust.h"

enum { MOST_POINTS = 120 };

void quadratic_init(quadratic_t *q, int n, arena_t *arena) {
    int full = (n + 1) * (n + 2) / 2, capacity = full <= MOST_POINTS       ? full
                                                 : 2 * n + 1 > MOST_POINTS ? 2 * n + 1
                                                                           : MOST_POINTS;
    size_t size = (size_t)n, m = (size_t)capacity;
    *q = (quadratic_t){.n = n,
                       .capacity = capacity,
                       .points = arena_calloc(arena, m * size, sizeof(double)),
                       .values = arena_calloc(arena, m, sizeof(double)),
                       .gradient = arena_calloc(arena, size, sizeof(double)),
                       .hessian = arena_calloc(arena, size * size, sizeof(double)),
                       .inverse =
                           arena_calloc(arena, (m + size + 1) * (m + size + 1), sizeof(double)),
                       .offsets = arena_calloc(arena, m * size, sizeof(double))};
}

double *quadratic_point(const quadratic_t *q, int index) {
    return q->points + (size_t)index * (size_t)q->n;
}

static double *offset(const quadratic_t *q, int index) {
    return q->offsets + (size_t)index * (size_t)q->n;
}

static int order_of(const quadratic_t *q) {
    return q->count + q->n + 1;
}

void quadratic_put(quadratic_t *q, int index, const double *point, double value) {
    memcpy(quadratic_point(q, index), point, (size_t)q->n * sizeof *point);
    q->values[index] = value;
    if (value < q->values[q->best])
        q->best = index;
    q->count += index == q->count;
}

int quadratic_farthest(const quadratic_t *q, double *distance) {
    int farthest = 0;
    *distance = 0;
    for (int k = 0; k < q->count; k++) {
        double d = vector_distance(q->n, quadratic_point(q, k), quadratic_point(q, q->best));
        if (d > *distance) {
            *distance = d;
            farthest = k;
        }
    }
    return farthest;
}

/* A point's row of the interpolation system. */
static void basis(const quadratic_t *q, const double *s, double *w) {
    for (int k = 0; k < q->count; k++)
        w[k] = 0.5 * pow(vector_dot(q->n, s, offset(q, k)), 2);
    w[q->count] = 1;
    memcpy(w + q->count + 1, s, (size_t)q->n * sizeof *s);
}

static void scale_offset(const quadratic_t *q, const double *point, double *s) {
    for (int i = 0; i < q->n; i++)
        s[i] = (point[i] - quadratic_point(q, q->best)[i]) / q->reach;
}

/* Turns a solution of the system into a gradient, and adds its curvature to `hessian`. */
static void unpack(const quadratic_t *q, const double *solution, double *gradient,
                   double *hessian) {
    int n = q->n;
    for (int i = 0; i < n; i++)
        gradient[i] = solution[q->count + 1 + i] / q->reach;
    for (int k = 0; k < q->count; k++)
        cblas_dger(CblasRowMajor, n, n, solution[k] / (q->reach * q->reach), offset(q, k), 1,
                   offset(q, k), 1, hessian, n);
}

/* What the present curvature leaves unexplained at each point. */
static void misfit(const quadratic_t *q, double *rest) {
    for (int k = 0; k < q->count; k++) {
        rest[k] = q->values[k] - q->values[q->best];
        for (int i = 0; i < q->n; i++)
            rest[k] -= 0.5 * q->reach * q->reach * offset(q, k)[i] *
                       vector_dot(q->n, q->hessian + (size_t)i * (size_t)q->n, offset(q, k));
    }
}

bool quadratic_fit(quadratic_t *q) {
    size_t order = (size_t)order_of(q), m = (size_t)q->count;
    double *system = xcalloc(order * (order + 1), sizeof *system),
           *solution = system + order * order;
    quadratic_farthest(q, &q->reach);
    for (int k = 0; k < q->count; k++)
        scale_offset(q, quadratic_point(q, k), offset(q, k));
    for (size_t k = 0; k < m; k++) {
        basis(q, offset(q, (int)k), system + k * order);
        for (size_t j = m; j < order; j++)
            system[j * order + k] = system[k * order + j];
    }
    misfit(q, solution);
    gsl_matrix_view a = gsl_matrix_view_array(system, order, order),
                    inverse = gsl_matrix_view_array(q->inverse, order, order);
    gsl_vector_view x = gsl_vector_view_array(solution, order);
    gsl_permutation *pivots = gsl_permutation_alloc(order);
    int sign;
    bool ok = gsl_linalg_LU_decomp(&a.matrix, pivots, &sign) == 0 &&
              gsl_linalg_LU_svx(&a.matrix, pivots, &x.vector) == 0 &&
              isfinite(cblas_dasum((int)order, solution, 1)) &&
              gsl_linalg_LU_invert(&a.matrix, pivots, &inverse.matrix) == 0;
    if (ok)
        unpack(q, solution, q->gradient, q->hessian);
    gsl_permutation_free(pivots);
    free(system);
    return ok;
}

int quadratic_place(const quadratic_t *q, const double *point, double value, double radius) {
    int order = order_of(q), location = -1;
    double *w = xcalloc(2 * (size_t)order + (size_t)q->n, sizeof *w), *lagrange = w + order,
           *s = lagrange + order, best_gain = -1;
    scale_offset(q, point, s);
    basis(q, s, w);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, order, order, 1, q->inverse, order, w, 1, 0, lagrange,
                1);
    /* Adding the point multiplies the system's determinant by `novelty`. */
    double own = 0.5 * pow(vector_dot(q->n, s, s), 2),
           novelty = own - vector_dot(order, w, lagrange);
    bool better = value < q->values[q->best];
    if (q->count < q->capacity && novelty > 1e-3 * own)
        location = q->count;
    for (int k = 0; location != q->count && k < q->count; k++) {
        double far = fmax(1, vector_distance(q->n, quadratic_point(q, k),
                                             better ? point : quadratic_point(q, q->best)) /
                                 radius);
        double gain = fabs(q->inverse[k * order + k] *
                               (q->count < (q->n + 1) * (q->n + 2) / 2 ? novelty : 0) +
                           lagrange[k] * lagrange[k]) *
                      pow(far, 6);
        if ((better || k != q->best) && (location < 0 || gain > best_gain)) {
            best_gain = gain;
            location = k;
        }
    }
    free(w);
    return location;
}

void quadratic_lagrange(const quadratic_t *q, int index, double *gradient, double *hessian) {
    memset(hessian, 0, (size_t)q->n * (size_t)q->n * sizeof *hessian);
    unpack(q, q->inverse + (size_t)index * (size_t)order_of(q), gradient, hessian);
}
