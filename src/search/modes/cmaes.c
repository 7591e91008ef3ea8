/* Mode cmaes: the covariance matrix adaptation evolution strategy, with the active update and
 * orthogonal samples. It restarts with a doubled population until two runs end at the same place.
 */
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_randist.h>
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#include "search/batch.h"
#include "search/numeric/trust.h"
#include "search/restarts.h"

static const double FIRST_SIGMA = 0.2, MARGIN = 0.05, TOLERANCE_X = 1e-9, TOLERANCE_F = 1e-11;

typedef struct {
    batch_t batch;
    int n, lambda, generation, idle, flat;
    double sigma, mueff, cs, ds, cc, c1, cmu;
    double *mean, *ps, *pc, *covariance, *axes, *lengths, *work;
    double *weights, *z, *y; /* per sample */
    double *run_point, run_best;
    double run_median; /* the lowest median of a generation */
    restarts_t restarts;
} cmaes_t;

/* The strategy is unbounded; this folds its space into the unit cube, flat at the faces, so that a
 * minimum on a bound looks like any other. */
static double fold(double x) {
    double width = 1 + 2 * MARGIN, t = fabs(remainder(x + MARGIN, 2 * width)),
           edge = fmin(t, width - t);
    double inside = edge < 2 * MARGIN ? edge * edge / (4 * MARGIN) : edge - MARGIN;
    return t <= width / 2 ? inside : 1 - inside;
}

static double unfold(double u) {
    double edge = fmin(u, 1 - u), t = edge < MARGIN ? sqrt(4 * MARGIN * edge) - MARGIN : edge;
    return u <= 0.5 ? t : 1 - t;
}

static void set_weights(cmaes_t *c) {
    double n = c->n, sum[2] = {0}, squares[2] = {0};
    for (int i = 0; i < c->lambda; i++) {
        double w = c->weights[i] = log((c->lambda + 1) / 2.0) - log(i + 1);
        sum[w < 0] += fabs(w);
        squares[w < 0] += w * w;
    }
    double mueff = c->mueff = sum[0] * sum[0] / squares[0],
           negative_mueff = sum[1] * sum[1] / squares[1];
    c->cs = (mueff + 2) / (n + mueff + 3);
    c->ds = 1 + 2 * fmax(0, sqrt((mueff - 1) / (n + 1)) - 1) + c->cs;
    c->cc = (4 + mueff / n) / (n + 4 + 2 * mueff / n);
    c->c1 = 2 / ((n + 1.3) * (n + 1.3) + mueff);
    c->cmu = fmin(1 - c->c1, 2 * (mueff - 1.75 + 1 / mueff) / ((n + 2) * (n + 2) + mueff));
    double negative = fmin(fmin(1 + c->c1 / c->cmu, 1 + 2 * negative_mueff / (mueff + 2)),
                           (1 - c->c1 - c->cmu) / (n * c->cmu));
    for (int i = 0; i < c->lambda; i++)
        c->weights[i] *= c->weights[i] < 0 ? negative / sum[1] : 1 / sum[0];
}

static void begin_run(cmaes_t *c) {
    batch_t *b = &c->batch;
    int n = c->n;
    c->weights = batch_array(b, c->lambda, 1);
    c->z = batch_array(b, c->lambda, n);
    c->y = batch_array(b, c->lambda, n);
    set_weights(c);
    space_unit_start(&b->context->space, c->mean);
    for (int i = 0; i < n; i++) {
        c->mean[i] =
            c->restarts.count ? 0.1 + 0.8 * gsl_rng_uniform(b->context->rng) : unfold(c->mean[i]);
        c->ps[i] = c->pc[i] = 0;
        c->lengths[i] = 1;
        for (int j = 0; j < n; j++)
            c->covariance[i * n + j] = c->axes[i * n + j] = i == j;
    }
    c->sigma = FIRST_SIGMA;
    c->generation = c->idle = c->flat = 0;
    c->run_best = c->run_median = INFINITY;
}

static double *row(const cmaes_t *c, double *matrix, size_t index) {
    return matrix + index * (size_t)c->n;
}

/* A normal vector, turned to be orthogonal to the earlier ones of its group of n. */
static void draw(cmaes_t *c, int k) {
    int n = c->n;
    double *z = row(c, c->z, (size_t)k);
    for (int i = 0; i < n; i++)
        z[i] = gsl_ran_gaussian_ziggurat(c->batch.context->rng, 1);
    double length = cblas_dnrm2(n, z, 1);
    for (int j = k - k % n; j < k; j++) {
        const double *other = row(c, c->z, (size_t)j);
        cblas_daxpy(n, -vector_dot(n, z, other) / vector_dot(n, other, other), other, 1, z, 1);
    }
    cblas_dscal(n, length / cblas_dnrm2(n, z, 1), z, 1);
}

static void sample(cmaes_t *c) {
    int n = c->n;
    for (int k = 0; k < c->lambda; k++) {
        double *y = row(c, c->y, (size_t)k), *point = batch_add(&c->batch);
        draw(c, k);
        for (int i = 0; i < n; i++)
            c->work[i] = c->lengths[i] * row(c, c->z, (size_t)k)[i];
        cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, 1, c->axes, n, c->work, 1, 0, y, 1);
        for (int i = 0; i < n; i++)
            point[i] = fold(c->mean[i] + c->sigma * y[i]);
    }
}

/* Moves the mean and the two evolution paths. Returns whether the step size is not racing up. */
static bool move_mean(cmaes_t *c, const size_t *order) {
    int n = c->n;
    double *z = c->work, *y = c->work + n,
           expected = sqrt(n) * (1 - 1 / (4.0 * n) + 1 / (21.0 * n * n));
    memset(c->work, 0, 2 * (size_t)n * sizeof(double));
    for (int k = 0; c->weights[k] > 0; k++) {
        cblas_daxpy(n, c->weights[k], row(c, c->z, order[k]), 1, z, 1);
        cblas_daxpy(n, c->weights[k], row(c, c->y, order[k]), 1, y, 1);
    }
    cblas_daxpy(n, c->sigma, y, 1, c->mean, 1);
    cblas_dgemv(CblasRowMajor, CblasNoTrans, n, n, sqrt(c->cs * (2 - c->cs) * c->mueff), c->axes, n,
                z, 1, 1 - c->cs, c->ps, 1);
    double path = cblas_dnrm2(n, c->ps, 1);
    bool steady =
        path / sqrt(1 - pow(1 - c->cs, 2.0 * c->generation)) < (1.4 + 2.0 / (n + 1)) * expected;
    for (int i = 0; i < n; i++)
        c->pc[i] = (1 - c->cc) * c->pc[i] + steady * sqrt(c->cc * (2 - c->cc) * c->mueff) * y[i];
    c->sigma *= exp(fmin(1, c->cs / c->ds * (path / expected - 1)));
    return steady;
}

static void adapt_covariance(cmaes_t *c, const size_t *order, bool steady) {
    int n = c->n;
    double total = 0, widest = 0;
    for (int k = 0; k < c->lambda; k++)
        total += c->weights[k];
    cblas_dscal(n * n, 1 - c->c1 * (1 - !steady * c->cc * (2 - c->cc)) - c->cmu * total,
                c->covariance, 1);
    cblas_dger(CblasRowMajor, n, n, c->c1, c->pc, 1, c->pc, 1, c->covariance, n);
    for (int k = 0; k < c->lambda; k++) {
        const double *y = row(c, c->y, order[k]), *z = row(c, c->z, order[k]);
        cblas_dger(CblasRowMajor, n, n,
                   c->cmu * c->weights[k] * (c->weights[k] < 0 ? n / vector_dot(n, z, z) : 1), y, 1,
                   y, 1, c->covariance, n);
    }
    for (int i = 0; i < n; i++) {
        /* An integer must keep a chance of changing, or it freezes at its first good value. */
        const parameter_t *p = space_parameter(&c->batch.context->space, i);
        double least = p->integer ? 0.5 / sqrt(n + 1) / (p->max - p->min + 1) / c->sigma : 0;
        c->covariance[i * n + i] = fmax(c->covariance[i * n + i], least * least);
        widest = fmax(widest, c->covariance[i * n + i]);
    }
    c->sigma = fmin(c->sigma, 0.5 / sqrt(widest));
    if (c->generation % (1 + n / 50))
        return;
    symmetric_eigen(n, c->covariance, c->lengths, c->axes);
    for (int i = 0; i < n; i++)
        c->lengths[i] = sqrt(fmax(c->lengths[i], 1e-20 * widest));
}

static bool run_is_over(cmaes_t *c, double best, double median) {
    double widest = 0;
    for (int i = 0; i < c->n; i++)
        widest = fmax(widest, c->sigma * sqrt(c->covariance[i * c->n + i]));
    c->idle = best < c->run_best || median < c->run_median ? 0 : c->idle + 1;
    c->flat = median - best <= TOLERANCE_F * fabs(best) && isfinite(best) ? c->flat + 1 : 0;
    c->run_median = fmin(c->run_median, median);
    return widest < TOLERANCE_X || c->flat >= 5 ||
           c->idle > 20 + 30 * c->n / c->lambda + (widest > SAME_PLACE ? 80 : 0);
}

/* Returns whether another run is worth it. */
static bool end_run(cmaes_t *c) {
    if (isfinite(fmin(c->run_best, c->restarts.best)) || c->restarts.count < 3)
        return restarts_continue(&c->restarts, c->n, c->run_point, c->run_best);
    c->batch.context->gave_up = true;
    err_set(&c->batch.context->reason, "no model had an objective");
    return false;
}

/* Returns whether the run is over. */
static bool learn(cmaes_t *c) {
    batch_t *b = &c->batch;
    size_t lambda = (size_t)c->lambda, *order = xcalloc(lambda, sizeof *order);
    int extra = b->count - c->lambda; /* the start values */
    double *f = xcalloc(lambda, sizeof *f);
    for (int k = 0; k < c->lambda; k++)
        f[k] = batch_objective(b, k + extra);
    gsl_sort_index(order, f, 1, lambda);
    double best = f[order[0]];
    c->generation++;
    if (isfinite(best))
        adapt_covariance(c, order, move_mean(c, order));
    else
        c->sigma *= isfinite(c->run_best) ? 0.8 : c->sigma < 0.5 ? 1.3 : 1;
    if (!isfinite(best) && isfinite(c->run_best))
        for (int i = 0; i < c->n; i++)
            c->mean[i] = unfold(c->run_point[i]);
    bool over = run_is_over(c, best, f[order[lambda / 2]]);
    for (int k = 0; k < b->count; k++)
        if (batch_objective(b, k) < c->run_best) {
            c->run_best = batch_objective(b, k);
            cblas_dcopy(c->n, batch_point(b, k), 1, c->run_point, 1);
        }
    free(order);
    free(f);
    return over;
}

static void advance(void *state) {
    cmaes_t *c = state;
    bool first = c->batch.count == 0, over = !first && learn(c);
    batch_clear(&c->batch);
    if (first)
        space_unit_start(&c->batch.context->space, batch_add(&c->batch));
    if (over && !end_run(c))
        return;
    if (over) {
        c->lambda *= 2;
        begin_run(c);
    }
    sample(c);
}

static long cmaes_population(const project_t *project, int dimensions) {
    (void)project;
    return 4 + (long)(3 * log(fmax(dimensions, 1)));
}

static void *cmaes_create(context_t *context, err_t *err) {
    cmaes_t *c = xcalloc(1, sizeof *c);
    int n = context->space.count;
    (void)err;
    *c = (cmaes_t){.batch = {.context = context, .n = n, .unit = true, .advance = advance},
                   .n = n,
                   .lambda = context->population < 4 ? 4 : (int)context->population,
                   .restarts.best = INFINITY};
    double **vectors[] = {&c->mean, &c->ps, &c->pc, &c->lengths, &c->run_point, &c->restarts.point};
    for (int i = 0; i < COUNT_OF(vectors); i++)
        *vectors[i] = batch_array(&c->batch, 1, n);
    c->work = batch_array(&c->batch, 2, n);
    c->covariance = batch_array(&c->batch, n, n);
    c->axes = batch_array(&c->batch, n, n);
    begin_run(c);
    return c;
}

const method_t cmaes_method = {.name = "cmaes",
                               .traits = METHOD_BOUNDS | METHOD_INTEGERS,
                               .population = cmaes_population,
                               .create = cmaes_create,
                               .ask = batch_ask,
                               .tell = batch_tell,
                               .destroy = batch_destroy};
