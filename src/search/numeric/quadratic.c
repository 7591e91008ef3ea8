/* The unknowns of the interpolation system are a weight for each point's share of the curvature,
 * then the constant, then the gradient. */
#include "search/numeric/quadratic.h"

#include <gsl/gsl_cblas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "search/numeric/vector.h"

/* More points save models, but the time of a fit grows as their cube. */
enum { MOST_POINTS = 120 };

/* A point is added, and replaces none, if at least this share of it is news to the set. Less would
 * make the system nearly singular. */
static const double MIN_NOVELTY = 1e-3;

/* How much distance counts in choosing a point to replace. A higher power keeps the set nearer, and
 * a lower one keeps it better spread. */
static const double DISTANCE_POWER = 6;

/* How many points fix a quadratic. */
static int full_count(int dimensions) {
    return (dimensions + 1) * (dimensions + 2) / 2;
}

static int capacity_for(int dimensions) {
    if (full_count(dimensions) <= MOST_POINTS)
        return full_count(dimensions);
    int two_per_axis = 2 * dimensions + 1;
    return two_per_axis > MOST_POINTS ? two_per_axis : MOST_POINTS;
}

void quadratic_init(quadratic_t *q, int dimensions, arena_t *arena) {
    size_t n = (size_t)dimensions;
    size_t capacity = (size_t)capacity_for(dimensions);
    size_t order = capacity + 1 + n;
    *q = (quadratic_t){
        .dimensions = dimensions,
        .capacity = (int)capacity,
        .points = arena_calloc(arena, capacity * n, sizeof(double)),
        .values = arena_calloc(arena, capacity, sizeof(double)),
        .gradient = arena_calloc(arena, n, sizeof(double)),
        .hessian = arena_calloc(arena, n * n, sizeof(double)),
        .offsets = arena_calloc(arena, capacity * n, sizeof(double)),
        .inverse = arena_calloc(arena, order * order, sizeof(double)),
    };
}

static double *row(const quadratic_t *q, double *matrix, int index) {
    return matrix + (size_t)index * (size_t)q->dimensions;
}

static void clear_hessian(const quadratic_t *q, double *hessian) {
    memset(hessian, 0, (size_t)q->dimensions * (size_t)q->dimensions * sizeof *hessian);
}

static int system_order(const quadratic_t *q) {
    return q->count + 1 + q->dimensions;
}

void quadratic_reset(quadratic_t *q) {
    q->count = 0;
    q->best = 0;
    clear_hessian(q, q->hessian);
}

const double *quadratic_point(const quadratic_t *q, int index) {
    return row(q, q->points, index);
}

void quadratic_put(quadratic_t *q, int index, const double *point, double value) {
    vector_copy(q->dimensions, point, row(q, q->points, index));
    q->values[index] = value;
    if (value < q->values[q->best])
        q->best = index;
    if (index == q->count)
        q->count++;
}

int quadratic_farthest(const quadratic_t *q, double *distance) {
    const double *best = quadratic_point(q, q->best);
    int farthest = 0;
    *distance = 0;
    for (int k = 0; k < q->count; k++) {
        double from_best = vector_distance(q->dimensions, quadratic_point(q, k), best);
        if (from_best > *distance) {
            *distance = from_best;
            farthest = k;
        }
    }
    return farthest;
}

static void to_offset(const quadratic_t *q, const double *point, double *offset) {
    const double *best = quadratic_point(q, q->best);
    for (int i = 0; i < q->dimensions; i++)
        offset[i] = (point[i] - best[i]) / q->reach;
}

/* The row that a point has in the system. */
static void fill_equation(const quadratic_t *q, const double *offset, double *equation) {
    for (int k = 0; k < q->count; k++)
        equation[k] = 0.5 * pow(vector_dot(q->dimensions, offset, row(q, q->offsets, k)), 2);
    equation[q->count] = 1;
    vector_copy(q->dimensions, offset, equation + q->count + 1);
}

/* The system is symmetric, and zero where neither row nor column is a point's. */
static void fill_system(const quadratic_t *q, double *system) {
    size_t order = (size_t)system_order(q);
    size_t count = (size_t)q->count;
    for (size_t k = 0; k < count; k++) {
        fill_equation(q, row(q, q->offsets, (int)k), system + k * order);
        for (size_t j = count; j < order; j++)
            system[j * order + k] = system[k * order + j];
    }
}

/* What the present curvature leaves unexplained at each point. */
static void fill_misfit(const quadratic_t *q, double *misfit) {
    for (int k = 0; k < q->count; k++) {
        const double *offset = row(q, q->offsets, k);
        misfit[k] = q->values[k] - q->values[q->best];
        for (int i = 0; i < q->dimensions; i++)
            misfit[k] -= 0.5 * q->reach * q->reach * offset[i] *
                         vector_dot(q->dimensions, row(q, q->hessian, i), offset);
    }
}

/* Destroys the system, and replaces the right side by the solution. False if it is singular. */
static bool solve_and_invert(size_t order, double *system, double *right_side, double *inverse) {
    gsl_matrix_view lu = gsl_matrix_view_array(system, order, order);
    gsl_vector_view solution = gsl_vector_view_array(right_side, order);
    gsl_matrix_view inverse_view = gsl_matrix_view_array(inverse, order, order);
    gsl_permutation *pivots = gsl_permutation_alloc(order);
    int sign;

    bool solved = gsl_linalg_LU_decomp(&lu.matrix, pivots, &sign) == 0 &&
                  gsl_linalg_LU_svx(&lu.matrix, pivots, &solution.vector) == 0;
    bool finite = solved && isfinite(cblas_dasum((int)order, right_side, 1));
    bool inverted = finite && gsl_linalg_LU_invert(&lu.matrix, pivots, &inverse_view.matrix) == 0;
    gsl_permutation_free(pivots);
    return inverted;
}

/* Turns a solution of the system into a gradient, and adds its curvature to `hessian`. */
static void unpack(const quadratic_t *q, const double *solution, double *gradient,
                   double *hessian) {
    for (int i = 0; i < q->dimensions; i++)
        gradient[i] = solution[q->count + 1 + i] / q->reach;
    for (int k = 0; k < q->count; k++)
        vector_add_outer(q->dimensions, solution[k] / (q->reach * q->reach), row(q, q->offsets, k),
                         hessian);
}

bool quadratic_fit(quadratic_t *q) {
    quadratic_farthest(q, &q->reach);
    for (int k = 0; k < q->count; k++)
        to_offset(q, quadratic_point(q, k), row(q, q->offsets, k));

    size_t order = (size_t)system_order(q);
    double *system = xcalloc(order * (order + 1), sizeof *system);
    double *solution = system + order * order;
    fill_system(q, system);
    fill_misfit(q, solution);

    bool solved = solve_and_invert(order, system, solution, q->inverse);
    if (solved)
        unpack(q, solution, q->gradient, q->hessian);
    free(system);
    return solved;
}

/* A point that is to join the set. */
typedef struct {
    const double *point;
    bool is_best;
    const double *lagrange; /* the value there of each point's Lagrange function */
    double novelty;         /* the factor by which adding it changes the system's determinant */
} newcomer_t;

/* The point whose replacement leaves the largest determinant, with a bonus for being far. */
static int choose_replaced(const quadratic_t *q, const newcomer_t *newcomer, double radius) {
    int order = system_order(q);
    const double *centre = newcomer->is_best ? newcomer->point : quadratic_point(q, q->best);
    /* Nothing is new to a full set, whatever rounding says. */
    double novelty = q->count < full_count(q->dimensions) ? newcomer->novelty : 0;

    int chosen = -1;
    double best_merit = 0;
    for (int k = 0; k < q->count; k++) {
        if (k == q->best && !newcomer->is_best)
            continue;
        double radii = vector_distance(q->dimensions, quadratic_point(q, k), centre) / radius;
        double lagrange = newcomer->lagrange[k];
        double determinant = q->inverse[k * order + k] * novelty + lagrange * lagrange;
        double merit = fabs(determinant) * pow(fmax(1, radii), DISTANCE_POWER);
        if (chosen < 0 || merit > best_merit) {
            best_merit = merit;
            chosen = k;
        }
    }
    return chosen;
}

int quadratic_choose_index(const quadratic_t *q, const double *point, double value, double radius) {
    int order = system_order(q);
    double *equation = xcalloc(2 * (size_t)order + (size_t)q->dimensions, sizeof *equation);
    double *lagrange = equation + order;
    double *offset = lagrange + order;
    to_offset(q, point, offset);
    fill_equation(q, offset, equation);
    vector_turn(order, q->inverse, equation, lagrange);

    double diagonal = 0.5 * pow(vector_dot(q->dimensions, offset, offset), 2);
    newcomer_t newcomer = {
        .point = point,
        .is_best = value < q->values[q->best],
        .lagrange = lagrange,
        .novelty = diagonal - vector_dot(order, equation, lagrange),
    };
    bool append = q->count < q->capacity && newcomer.novelty > MIN_NOVELTY * diagonal;
    int index = q->count;
    if (!append)
        index = choose_replaced(q, &newcomer, radius);
    free(equation);
    return index;
}

void quadratic_lagrange(const quadratic_t *q, int index, double *gradient, double *hessian) {
    clear_hessian(q, hessian);
    unpack(q, q->inverse + (size_t)index * (size_t)system_order(q), gradient, hessian);
}
