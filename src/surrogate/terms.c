#include "surrogate/terms.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/rows.h"
#include "linalg/vector.h"
#include "util/mem.h"

/* The factors of an axis, whose coordinate is taken from -1 to 1. */
static const double GROWTHS[] = {-6, -3, -1.5, 1.5, 3, 6};
enum { PLAIN, SQUARE, FIRST_GROWTH, FIRST_KNOT = FIRST_GROWTH + COUNT_OF(GROWTHS) };
enum { KNOTS = 9, FACTORS = FIRST_KNOT + KNOTS };
static const double LAST_KNOT = 0.8;
enum { POINTS_PER_TERM = 3, MOST_POINTS = 1024, MOST_CANDIDATES = 6000 };
/* A term must gain so many times the variance that is left, which the best of some thousands does
 * not do by chance. */
static const double SIGNIFICANT = 16;
/* Shares of a sum of squares: of an output that is fitted, and of a term that adds nothing new. */
static const double FITTED = 1e-9, DEPENDENT = 1e-7;

/* `parent` may be NULL for ones. */
static void multiply(matrix_t points, int factor, const double *parent, double *term) {
    const double *x = matrix_column(points, factor / FACTORS);
    int kind = factor % FACTORS;
    double knot = LAST_KNOT * (2.0 * (kind - FIRST_KNOT) / (KNOTS - 1) - 1);
    double side = knot < 0 ? -1 : 1;
    for (int i = 0; i < points.rows; i++) {
        double u = 2 * x[i] - 1, beyond = side * (u - knot);
        if (kind >= FIRST_KNOT)
            term[i] = beyond > 0 ? beyond : 0;
        else if (kind >= FIRST_GROWTH)
            term[i] = exp(GROWTHS[kind - FIRST_GROWTH] * u);
        else
            term[i] = kind == SQUARE ? u * u : u;
        if (parent)
            term[i] *= parent[i];
    }
}

terms_t terms_make(int points, int dimensions) {
    terms_t b = {.count = 1, .room = (int)fmin((double)points / POINTS_PER_TERM, TERMS_MOST)};
    for (int axis = 0; axis < dimensions && dimensions < b.room; axis++)
        b.items[b.count++].factor = axis * FACTORS + PLAIN;
    return b;
}

matrix_t terms_evaluate(const terms_t *b, matrix_t points) {
    matrix_t values = matrix_new(points.rows, b->count);
    vec_fill(points.rows, 1, values.entries);
    for (int j = 1; j < b->count; j++)
        multiply(points, b->items[j].factor, matrix_column(values, b->items[j].parent),
                 matrix_column(values, j));
    return values;
}

/* Forward selection, at the wanted points. A candidate is a factor times one of the first terms. */
typedef struct {
    matrix_t factors, terms;
    matrix_t directions; /* the terms, made orthonormal; zeros for one that adds nothing */
    matrix_t residuals;  /* of the outputs */
    /* A row for each factor and a column for each parent: the candidate's sum of squares, and that
     * of its part across the directions. */
    matrix_t squares, across;
    int count;
} selection_t;

/* The sums over the points of each factor times each of the columns times a vector. */
static matrix_t factor_sums(const selection_t *s, matrix_t a, int columns, const double *vector) {
    matrix_t products = matrix_clone(matrix_view(a.rows, columns, a.entries));
    for (int j = 0; j < columns; j++)
        for (int i = 0; i < a.rows; i++)
            MATRIX_AT(products, i, j) *= vector[i];
    matrix_t sums = matrix_product(s->factors, TRANSPOSED, products, AS_IS);
    matrix_free(&products);
    return sums;
}

static int parents_of(const selection_t *s) {
    return s->count < s->squares.columns ? s->count : s->squares.columns;
}

static void add_term(selection_t *s, int parent, int factor) {
    int n = s->terms.rows, index = s->count;
    double *term = matrix_column(s->terms, index), *direction = matrix_column(s->directions, index);
    for (int i = 0; i < n; i++)
        term[i] = index ? MATRIX_AT(s->terms, i, parent) * MATRIX_AT(s->factors, i, factor) : 1;
    vec_copy(n, term, direction);
    for (int k = 0; k < index; k++) {
        const double *other = matrix_column(s->directions, k);
        vec_add(n, -vec_dot(n, direction, other), other, direction);
    }
    double length = vec_norm(n, direction);
    vec_scale(n, length > DEPENDENT * vec_norm(n, term) ? 1 / length : 0, direction);
    for (int j = 0; j < s->residuals.columns; j++) {
        double *residual = matrix_column(s->residuals, j);
        vec_add(n, -vec_dot(n, residual, direction), direction, residual);
    }

    matrix_t along = factor_sums(s, s->terms, parents_of(s), direction);
    for (int i = 0; i < along.rows * along.columns; i++)
        s->across.entries[i] -= along.entries[i] * along.entries[i];
    matrix_free(&along);
    if (s->count++ >= s->squares.columns)
        return;
    along = factor_sums(s, s->directions, s->count, term);
    for (int k = 0; k < along.rows; k++) {
        double squares = 0;
        for (int i = 0; i < n; i++)
            squares += pow(term[i] * MATRIX_AT(s->factors, i, k), 2);
        MATRIX_AT(s->squares, k, index) = squares;
        for (int j = 0; j < along.columns; j++)
            squares -= pow(MATRIX_AT(along, k, j), 2);
        MATRIX_AT(s->across, k, index) = squares;
    }
    matrix_free(&along);
}

/* The candidate that gains most for an output, as an index of `squares`; or -1. */
static int best_candidate(const selection_t *s, int output) {
    int n = s->terms.rows, best = -1;
    const double *residual = matrix_column(s->residuals, output);
    double most = SIGNIFICANT * vec_dot(n, residual, residual) / (n - s->count + SIGNIFICANT);
    matrix_t along = factor_sums(s, s->terms, parents_of(s), residual);
    for (int i = 0; i < along.rows * along.columns; i++) {
        double gain = along.entries[i] * along.entries[i] / s->across.entries[i];
        if (s->across.entries[i] > DEPENDENT * s->squares.entries[i] && gain > most) {
            most = gain;
            best = i;
        }
    }
    matrix_free(&along);
    return best;
}

void terms_extend(terms_t *b, matrix_t points, matrix_t outputs, const bool *wanted) {
    int n = 0, rows = 0, factors = FACTORS * points.columns;
    for (; rows < points.rows && n < MOST_POINTS; rows++)
        n += wanted[rows];
    if (b->count >= b->room || n < POINTS_PER_TERM * b->count)
        return;
    int parents = (int)ceil((double)MOST_CANDIDATES / factors);
    matrix_t chosen = rows_where(points, rows, wanted);
    selection_t s = {.factors = matrix_new(n, factors),
                     .terms = matrix_new(n, b->room),
                     .directions = matrix_new(n, b->room),
                     .residuals = rows_where(outputs, rows, wanted),
                     .squares = matrix_new(factors, parents),
                     .across = matrix_new(factors, parents)};
    for (int k = 0; k < factors; k++)
        multiply(chosen, k, NULL, matrix_column(s.factors, k));
    double *enough = vec_new(outputs.columns); /* per output: a residual that needs no more */
    for (int j = 0; j < outputs.columns; j++)
        enough[j] = sqrt(FITTED) * vec_norm(n, matrix_column(s.residuals, j));
    for (int k = 0; k < b->count; k++)
        add_term(&s, b->items[k].parent, b->items[k].factor);

    /* The outputs take turns. */
    for (int before = 0; before < b->count;) {
        before = b->count;
        for (int j = 0; j < outputs.columns && b->count < b->room; j++) {
            bool is_open = vec_norm(n, matrix_column(s.residuals, j)) > enough[j];
            int best = is_open ? best_candidate(&s, j) : -1;
            if (best < 0) {
                enough[j] = INFINITY;
                continue;
            }
            b->items[b->count].parent = best / factors;
            b->items[b->count++].factor = best % factors;
            add_term(&s, best / factors, best % factors);
        }
    }
    matrix_t *matrices[] = {&chosen,      &s.factors, &s.terms, &s.directions,
                            &s.residuals, &s.squares, &s.across};
    for (int i = 0; i < COUNT_OF(matrices); i++)
        matrix_free(matrices[i]);
    free(enough);
}
