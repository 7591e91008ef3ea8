/* Noise e in the weighted differences moves the parameters by M U' e, where U S V' is the
 * decomposition of J with the terms projected out, and M = V / S. It moves a block's terms by
 * T (Q' e - Q' J dx), where Q and T are the same for its own columns. So all that is needed of the
 * noise is the covariance of U' e, and for each block that of Q' e and between the two. */
#include "infer/covariance.h"

#include <math.h>
#include <stdlib.h>

#include "linalg/factor.h"
#include "linalg/vector.h"
#include "util/cancel.h"
#include "util/mem.h"

/* The relative error of a column that is exact. */
static const double ROUNDING = 1e-12;
/* A quantity is undetermined if this share of its gradient lies in such directions, since less may
 * be the gradient's own error; and if it could be off along them by this share of its error, since
 * less may be the error of the directions, and would add little to it. */
static const double LOOSE_SHARE = 0.01;
static const double LOOSE_ERRORS = 0.3;

/* The determined part of a matrix whose columns have been scaled to unit length. */
typedef struct {
    double *lengths; /* of the columns as given, but no less than their errors */
    double *errors;  /* over those */
    int idle;        /* columns that are no more than their errors */
    matrix_t u, v;
    matrix_t response; /* M or T: of the unknowns, unscaled, to each column of u */
} factors_t;

typedef struct {
    int first, count;
    factors_t terms;
    matrix_t overlap; /* Q' J */
    matrix_t own;     /* the covariance of Q' e */
    matrix_t cross;   /* that of the parameters with it */
} block_part_t;

struct covariance {
    factors_t parameters;
    int block_count;
    block_part_t *blocks;
    matrix_t triangle; /* R, with R'R the covariance of U' e */
    matrix_t root;     /* M R' */
    double mean_rise;
};

/* Changes the matrix. */
static factors_t factorize(matrix_t a, const double *errors) {
    int n = a.columns;
    factors_t f = {.lengths = vec_new(n), .errors = vec_new(n)};
    for (int j = 0; j < n; j++) {
        double length = vec_norm(a.rows, matrix_column(a, j));
        double error = fmax(errors ? errors[j] : 0, ROUNDING * length);
        if (length > error && isfinite(length)) {
            f.lengths[j] = length;
            f.errors[j] = error / length;
            vec_scale(a.rows, 1 / length, matrix_column(a, j));
        } else {
            f.lengths[j] = fmax(error, 1e-100);
            f.errors[j] = 1;
            f.idle++;
            vec_fill(a.rows, 0, matrix_column(a, j));
        }
    }

    /* A direction is determined if it changes the rows by more than the columns' errors could. */
    svd_t svd = svd_of(a);
    int rank = 0;
    f.response = matrix_new(n, svd.count);
    for (int k = 0; k < svd.count; k++) {
        double squares = 0;
        for (int j = 0; j < n; j++)
            squares += pow(f.errors[j] * MATRIX_AT(svd.v, j, k), 2);
        if (!(svd.values[k] > sqrt(squares)))
            continue;
        for (int i = 0; i < a.rows; i++)
            MATRIX_AT(svd.u, i, rank) = MATRIX_AT(svd.u, i, k);
        for (int j = 0; j < n; j++) {
            MATRIX_AT(svd.v, j, rank) = MATRIX_AT(svd.v, j, k);
            MATRIX_AT(f.response, j, rank) = MATRIX_AT(svd.v, j, k) / svd.values[k] / f.lengths[j];
        }
        rank++;
    }
    f.u = svd.u;
    f.v = svd.v;
    f.u.columns = f.v.columns = f.response.columns = rank;
    free(svd.values);
    return f;
}

static void factors_clear(factors_t *f) {
    free(f->lengths);
    free(f->errors);
    matrix_free(&f->u);
    matrix_free(&f->v);
    matrix_free(&f->response);
}

static matrix_t copy_rows(matrix_t a, int first, int count) {
    matrix_t part = matrix_new(count, a.columns);
    for (int j = 0; j < a.columns; j++)
        vec_copy(count, matrix_column(a, j) + first, matrix_column(part, j));
    return part;
}

/* Takes the part that lies along orthonormal columns out of a vector, and gives its components. */
static void project_out(matrix_t basis, double *x, double *components) {
    matrix_apply(basis, TRANSPOSED, x, components);
    for (int k = 0; k < basis.columns; k++)
        vec_add(basis.rows, -components[k], matrix_column(basis, k), x);
}

covariance_t *covariance_create(matrix_t jacobian, const double *errors, int block_count,
                                const row_block_t *blocks) {
    covariance_t *c = xcalloc(1, sizeof *c);
    c->block_count = block_count;
    c->blocks = xcalloc((size_t)block_count, sizeof *c->blocks);
    matrix_t projected = matrix_clone(jacobian);
    for (int i = 0; i < block_count; i++) {
        block_part_t *b = &c->blocks[i];
        *b = (block_part_t){.first = blocks[i].first, .count = blocks[i].count};
        if (blocks[i].terms.columns == 0)
            continue;
        matrix_t terms = matrix_clone(blocks[i].terms);
        b->terms = factorize(terms, NULL);
        matrix_free(&terms);
        b->overlap = matrix_new(b->terms.u.columns, jacobian.columns);
        for (int j = 0; j < jacobian.columns; j++)
            project_out(b->terms.u, matrix_column(projected, j) + b->first,
                        matrix_column(b->overlap, j));
    }

    /* The projection leaves the rounding of the whole column behind. */
    double *all_errors = vec_new(jacobian.columns);
    for (int j = 0; j < jacobian.columns; j++)
        all_errors[j] = fmax(errors ? errors[j] : 0,
                             ROUNDING * vec_norm(jacobian.rows, matrix_column(jacobian, j)));
    c->parameters = factorize(projected, all_errors);
    free(all_errors);
    matrix_free(&projected);
    return c;
}

static void forget_noise(covariance_t *c) {
    matrix_free(&c->triangle);
    matrix_free(&c->root);
    for (int i = 0; i < c->block_count; i++) {
        matrix_free(&c->blocks[i].own);
        matrix_free(&c->blocks[i].cross);
    }
}

void covariance_destroy(covariance_t *c) {
    if (!c)
        return;
    forget_noise(c);
    factors_clear(&c->parameters);
    for (int i = 0; i < c->block_count; i++) {
        factors_clear(&c->blocks[i].terms);
        matrix_free(&c->blocks[i].overlap);
    }
    free(c->blocks);
    free(c);
}

int covariance_unknowns(const covariance_t *c) {
    int count = c->parameters.v.rows;
    for (int i = 0; i < c->block_count; i++)
        count += c->blocks[i].terms.v.rows;
    return count;
}

int covariance_rank(const covariance_t *c) {
    int rank = c->parameters.v.columns;
    for (int i = 0; i < c->block_count; i++)
        rank += c->blocks[i].terms.v.columns;
    return rank;
}

bool covariance_has_valley(const covariance_t *c) {
    return c->parameters.v.columns + c->parameters.idle < c->parameters.v.rows;
}

matrix_t covariance_basis(const covariance_t *c, int block) {
    const block_part_t *b = &c->blocks[block];
    matrix_t own = b->terms.u, shared = c->parameters.u;
    matrix_t basis = matrix_new(b->count, own.columns + shared.columns);
    for (int k = 0; k < basis.columns; k++)
        vec_copy(b->count,
                 k < own.columns ? matrix_column(own, k)
                                 : matrix_column(shared, k - own.columns) + b->first,
                 matrix_column(basis, k));
    return basis;
}

/* A quantity changes by g' dx + h' Q' e, with the terms following the parameters. The caller frees
 * g, in whose memory h lies too. */
typedef struct {
    double *g, *h;
    int h_count;
} reduced_t;

static reduced_t reduce(const covariance_t *c, gradient_t gradient) {
    int n = c->parameters.v.rows;
    const block_part_t *b = gradient.by_terms ? &c->blocks[gradient.block] : NULL;
    reduced_t r = {.h_count = b ? b->terms.u.columns : 0};
    r.g = vec_new(n + r.h_count);
    r.h = r.g + n;
    if (r.h_count > 0) {
        matrix_apply(b->terms.response, TRANSPOSED, gradient.by_terms, r.h);
        matrix_apply(b->overlap, TRANSPOSED, r.h, r.g);
    }
    vec_subtract(n, gradient.by_parameters, r.g, r.g);
    return r;
}

/* The part of a gradient that lies in undetermined directions, by the scaled unknowns; for the
 * caller to free. `length` gets that of the whole. */
static double *loose_part(const factors_t *f, const double *gradient, double *length) {
    int n = f->v.rows;
    double *part = vec_new(n + f->v.columns);
    for (int j = 0; j < n; j++)
        part[j] = gradient[j] / f->lengths[j];
    *length = vec_norm(n, part);
    project_out(f->v, part, part + n);
    return part;
}

/* `own` is how far the quantity moves with unit noise, besides through these unknowns. */
static bool is_loose(const factors_t *f, const double *gradient, double own) {
    int n = f->v.rows;
    if (f->v.columns == n)
        return false;
    double length;
    double *part = loose_part(f, gradient, &length);
    double loose = vec_norm(n, part);
    for (int j = 0; j < n; j++)
        part[j] *= f->errors[j];
    /* For each unit that the rows may change unseen, the quantity moves by loose / unseen. */
    double unseen = vec_norm(n, part) / loose;
    matrix_apply(f->response, TRANSPOSED, gradient, part);
    double error = hypot(vec_norm(f->v.columns, part), own);
    free(part);
    return loose > LOOSE_SHARE * hypot(length, own) && loose > LOOSE_ERRORS * unseen * error;
}

bool covariance_determines(const covariance_t *c, gradient_t gradient) {
    if (gradient.by_terms && is_loose(&c->blocks[gradient.block].terms, gradient.by_terms, 0))
        return false;
    reduced_t r = reduce(c, gradient);
    bool loose = is_loose(&c->parameters, r.g, vec_norm(r.h_count, r.h));
    free(r.g);
    return !loose;
}

void covariance_group(const covariance_t *c, matrix_t gradients, int *groups) {
    int count = gradients.columns;
    matrix_t parts = matrix_new(gradients.rows, count);
    for (int a = 0; a < count; a++) {
        double length;
        double *part = loose_part(&c->parameters, matrix_column(gradients, a), &length);
        vec_add(parts.rows, 1 / length, part, matrix_column(parts, a));
        free(part);
    }
    matrix_t overlaps = matrix_gram(parts);
    for (int a = 0; a < count; a++) {
        groups[a] = a;
        for (int b = 0; b < a; b++) {
            if (groups[a] == groups[b] || !(fabs(MATRIX_AT(overlaps, a, b)) > LOOSE_SHARE / 2))
                continue;
            int later = groups[a] > groups[b] ? groups[a] : groups[b];
            int earlier = groups[a] + groups[b] - later;
            for (int other = 0; other <= a; other++)
                if (groups[other] == later)
                    groups[other] = earlier;
        }
    }
    matrix_free(&overlaps);
    matrix_free(&parts);
}

void covariance_absorb(const covariance_t *c, double *change, double *shift) {
    const factors_t *p = &c->parameters;
    double *components = vec_new(p->u.rows);
    for (const block_part_t *b = c->blocks; b < c->blocks + c->block_count; b++)
        if (b->terms.u.columns > 0)
            project_out(b->terms.u, change + b->first, components);
    project_out(p->u, change, components);
    vec_fill(p->v.rows, 0, shift);
    for (int k = 0; k < p->u.columns; k++)
        vec_add(p->v.rows, -components[k], matrix_column(p->response, k), shift);
    free(components);
}

void covariance_influence(const covariance_t *c, const double *gradient, double *of_rows) {
    const factors_t *p = &c->parameters;
    vec_fill(p->u.rows, 0, of_rows);
    for (int k = 0; k < p->u.columns; k++)
        vec_add(p->u.rows, vec_dot(p->v.rows, matrix_column(p->response, k), gradient),
                matrix_column(p->u, k), of_rows);
}

static int source_count(const covariance_t *c, const row_noise_t *noise, int block) {
    return noise->pull_back ? noise->source_count(noise->context, block) : c->blocks[block].count;
}

/* L' D times each of a block's columns, which start at the row `first`. */
static matrix_t to_sources(const covariance_t *c, const row_noise_t *noise, int block,
                           matrix_t columns, int first) {
    const block_part_t *b = &c->blocks[block];
    matrix_t scaled = copy_rows(columns, first, b->count);
    for (int j = 0; noise->deviations && j < scaled.columns; j++)
        for (int i = 0; i < b->count; i++)
            MATRIX_AT(scaled, i, j) *= noise->deviations[b->first + i];
    if (!noise->pull_back)
        return scaled;
    matrix_t sources = matrix_new(source_count(c, noise, block), scaled.columns);
    for (int j = 0; j < scaled.columns; j++)
        noise->pull_back(noise->context, block, matrix_column(scaled, j),
                         matrix_column(sources, j));
    matrix_free(&scaled);
    return sources;
}

void covariance_set_noise(covariance_t *c, const row_noise_t *noise) {
    const factors_t *p = &c->parameters;
    int rank = p->u.columns;
    int total = 0;
    forget_noise(c);
    for (int i = 0; i < c->block_count; i++)
        total += source_count(c, noise, i);

    matrix_t all = matrix_new(total > rank ? total : rank, rank);
    for (int i = 0, first = 0; i < c->block_count; i++) {
        block_part_t *b = &c->blocks[i];
        matrix_t sources = to_sources(c, noise, i, p->u, b->first);
        for (int k = 0; k < rank; k++)
            vec_copy(sources.rows, matrix_column(sources, k), matrix_column(all, k) + first);
        first += sources.rows;
        if (b->terms.u.columns > 0) {
            matrix_t own = to_sources(c, noise, i, b->terms.u, 0);
            matrix_t between = matrix_product(sources, TRANSPOSED, own, AS_IS);
            b->own = matrix_gram(own);
            b->cross = matrix_product(p->response, AS_IS, between, AS_IS);
            matrix_free(&between);
            matrix_free(&own);
        }
        matrix_free(&sources);
    }

    c->triangle = qr_triangle(all);
    if (!matrix_is_finite(all))
        vec_fill(rank * rank, NAN, c->triangle.entries);
    c->root = matrix_product(p->response, AS_IS, c->triangle, TRANSPOSED);
    matrix_free(&all);
    if (rank > 0)
        c->mean_rise = pow(vec_norm(rank * rank, c->triangle.entries), 2) / rank;
    else if (noise->deviations)
        c->mean_rise = pow(vec_norm(p->u.rows, noise->deviations), 2) / p->u.rows;
    else
        c->mean_rise = 1;
}

matrix_t covariance_root(const covariance_t *c, bool as_weighted) {
    return as_weighted ? c->parameters.response : c->root;
}

/* The length of F' g, which `along` gets too unless it is NULL. */
static double spread(matrix_t root, const double *gradient, double *along) {
    double *room = along ? along : vec_new(root.columns);
    matrix_apply(root, TRANSPOSED, gradient, room);
    double length = sqrt(vec_dot(root.columns, room, room));
    if (!along)
        free(room);
    return length;
}

double covariance_deviation(const covariance_t *c, gradient_t gradient) {
    reduced_t r = reduce(c, gradient);
    double variance = pow(spread(c->root, r.g, NULL), 2);
    for (int k = 0; k < r.h_count; k++) {
        const block_part_t *b = &c->blocks[gradient.block];
        variance += r.h[k] * (vec_dot(r.h_count, matrix_column(b->own, k), r.h) +
                              2 * vec_dot(c->root.rows, matrix_column(b->cross, k), r.g));
    }
    free(r.g);
    return variance < 0 ? 0 : sqrt(variance);
}

double covariance_error(const covariance_t *c, gradient_t gradient) {
    if (cancel_requested())
        return NAN;
    return covariance_determines(c, gradient) ? covariance_deviation(c, gradient) : NAN;
}

void covariance_follow(const covariance_t *c, const double *gradient, bool as_weighted,
                       double *move) {
    matrix_t root = covariance_root(c, as_weighted);
    double *along = vec_new(root.columns);
    vec_scale(root.columns, 1 / spread(root, gradient, along), along);
    matrix_apply(root, AS_IS, along, move);
    free(along);
}

double covariance_rise(const covariance_t *c, const double *gradient) {
    return pow(spread(c->root, gradient, NULL) / spread(c->parameters.response, gradient, NULL), 2);
}

double covariance_mean_rise(const covariance_t *c) {
    return c->mean_rise;
}

/* Along the right singular vectors of R the components of U' e are independent, and the singular
 * values are their deviations. */
void covariance_calibration(const covariance_t *c, matrix_t *s, matrix_t *u) {
    svd_t svd = svd_of(c->triangle);
    *u = matrix_product(c->parameters.u, AS_IS, svd.v, AS_IS);
    *s = matrix_clone(*u);
    for (int k = 0; k < svd.count; k++)
        vec_scale(s->rows, svd.values[k] > 0 ? 1 / svd.values[k] - 1 : 0, matrix_column(*s, k));
    svd_clear(&svd);
}
