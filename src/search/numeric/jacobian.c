#include "search/numeric/jacobian.h"

#include <float.h>
#include <gsl/gsl_cblas.h>
#include <gsl/gsl_linalg.h>
#include <math.h>
#include <stdlib.h>

#include "search/numeric/trust.h"

enum { MAX_TRIES = 6, MAX_STRETCH = 100 };
static const double CLEAR = 100; /* the response that a probe aims for, over the rounding */

static double *column(const jacobian_t *j, double *matrix, int index) {
    return matrix + (size_t)index * (size_t)j->m;
}

void jacobian_init(jacobian_t *j, batch_t *b, int residuals) {
    size_t n = (size_t)b->n;
    *j = (jacobian_t){.n = b->n,
                      .m = residuals,
                      .fit = batch_array(b, b->n, residuals),
                      .plain = batch_array(b, b->n, residuals),
                      .steps = batch_array(b, 1, b->n),
                      .taken = batch_array(b, 1, b->n),
                      .forward = batch_array(b, 1, b->n),
                      .tries = arena_calloc(&b->arena, n, sizeof(int)),
                      .dead = arena_calloc(&b->arena, n, sizeof(bool)),
                      .columns = arena_calloc(&b->arena, 2 * n, sizeof(int))};
}

/* The cap is no square, so that steps are not round numbers, and make a calculator show its digits.
 */
static double floored(double noise) {
    return fmin(0.011, fmax(noise, 4 * DBL_EPSILON));
}

/* The relative step at which rounding and curvature spoil a difference equally. */
static double ideal(const jacobian_t *j, double noise) {
    return j->central ? cbrt(floored(noise)) / 2 : 2 * sqrt(floored(noise));
}

void jacobian_begin(jacobian_t *j, const batch_t *b, const double *x, const double *scale,
                    double noise, bool here) {
    j->stretch = 1;
    j->drift = 0;
    for (int i = 0; i < j->n; i++) {
        const parameter_t *p = space_parameter(&b->context->space, i);
        /* steps[] holds how far the parameter must go to change the curve by its own size. */
        double reach =
            fmin(j->steps[i] > 0 ? j->steps[i] : INFINITY, p->log ? 1 : fmax(fabs(x[i]), scale[i]));
        j->steps[i] = p->delta > 0 ? (p->log ? log1p(p->delta / exp(x[i])) : p->delta)
                                   : fmax(ideal(j, noise) * reach, 1e-12 * fabs(x[i]));
        line_axis_t line = space_line(&b->context->space, i);
        double mirror = x[i] - j->forward[i];
        if (here && j->central && 2 * fabs(j->forward[i]) > j->steps[i] && mirror >= line.low &&
            mirror <= line.high)
            j->steps[i] = -j->forward[i];
        else
            j->forward[i] = 0;
        j->tries[i] = 0;
    }
}

static void add_point(jacobian_t *j, batch_t *b, const double *x, int i, double value) {
    j->columns[b->count] = i;
    double *point = batch_add(b);
    cblas_dcopy(j->n, x, 1, point, 1);
    point[i] = value;
}

bool jacobian_propose(jacobian_t *j, batch_t *b, const double *x) {
    for (int i = 0; i < j->n; i++) {
        if (j->tries[i] < 0)
            continue;
        line_axis_t line = space_line(&b->context->space, i);
        double h = j->steps[i], room = h > 0 ? line.high - x[i] : x[i] - line.low,
               behind = h > 0 ? x[i] - line.low : line.high - x[i];
        if (room < fabs(h) && behind > room)
            h = -h;
        add_point(j, b, x, i, fmin(line.high, fmax(line.low, x[i] + h)));
        if (j->central && j->forward[i] == 0 && fmin(room, behind) >= fabs(h))
            add_point(j, b, x, i, x[i] - h);
    }
    return b->count;
}

static void take_column(jacobian_t *j, int i, const outcome_t *a, const outcome_t *b, double h,
                        double scale, const outcome_t *at_x) {
    double *fit = column(j, j->fit, i), *plain = column(j, j->plain, i),
           size = fmax(at_x->residuals.size, sqrt(at_x->objective));
    bool failed = isnan(a->objective), last = ++j->tries[i] == MAX_TRIES;
    double drift = 0, kept = j->forward[i] != 0 && !failed ? 0.5 : 0;
    for (int k = 0; k < j->m; k++) {
        double old = fit[k];
        fit[k] =
            failed ? 0 : kept * old + (1 - kept) * (a->residuals.fit[k] - b->residuals.fit[k]) / h;
        plain[k] = failed ? 0
                          : kept * plain[k] +
                                (1 - kept) * (a->residuals.plain[k] - b->residuals.plain[k]) / h;
        drift += (fit[k] - old) * (fit[k] - old);
    }
    h /= 1 - kept;
    j->forward[i] = 0;
    if (j->tries[i] == 1)
        j->drift = fmax(j->drift, sqrt(drift) * j->taken[i]);
    double slope = cblas_dnrm2(j->m, fit, 1), response = slope * fabs(h),
           noise = floored(at_x->noise);
    double wanted = ideal(j, noise) * at_x->residuals.size,
           enough = fmin(wanted / 10, 3000 * noise * size);
    if (failed && !last)
        j->steps[i] *= j->tries[i] % 2 ? -1 : -0.1;
    else if (!last && response <= enough && fabs(h) < (response > 0 ? 0.05 : 2) * scale)
        j->steps[i] = copysign(fmin(fabs(h) * (response > 0 ? fmin(1000, wanted / response) : 100),
                                    (response > 0 ? 0.1 : 4) * scale),
                               j->steps[i]);
    else {
        j->dead[i] = response == 0;
        j->tries[i] = -1;
        j->taken[i] = fabs(h);
        j->forward[i] = j->central || failed ? 0 : h;
        j->steps[i] = slope > 0 ? size / slope : 0;
    }
}

void jacobian_take(jacobian_t *j, const batch_t *b, const double *x, const double *scale,
                   const outcome_t *at_x) {
    for (int k = 0; k < b->count; k++) {
        int i = j->columns[k], one = k,
            other = k + 1 < b->count && j->columns[k + 1] == i ? ++k : one;
        if (isnan(b->outcomes[one].objective))
            one = other;
        bool pair = one != other && !isnan(b->outcomes[other].objective);
        take_column(j, i, &b->outcomes[one], pair ? &b->outcomes[other] : at_x,
                    batch_point(b, one)[i] - (pair ? batch_point(b, other)[i] : x[i]),
                    fmax(scale[i], fabs(x[i])), at_x);
    }
}

static double *step_back(const jacobian_t *j, double *matrix, const double *step,
                         const double *after) {
    double *origin = xmemdup(after, (size_t)j->m * sizeof(double));
    for (int i = 0; i < j->n; i++)
        cblas_daxpy(j->m, -step[i], column(j, matrix, i), 1, origin, 1);
    return origin;
}

double *jacobian_origin(const jacobian_t *j, const double *step, const double *after) {
    return step_back(j, j->fit, step, after);
}

/* The change of the residuals less the predicted one, for the caller to free. */
static double *surprise(const jacobian_t *j, double *matrix, const double *step,
                        const double *before, const double *after) {
    double *error = step_back(j, matrix, step, after);
    cblas_daxpy(j->m, -1, before, 1, error, 1);
    return error;
}

double jacobian_noise(const jacobian_t *j, const double *step, const double *scale,
                      const outcome_t *before, const outcome_t *after) {
    double *error = surprise(j, j->fit, step, before->residuals.fit, after->residuals.fit),
           size = before->residuals.size;
    double wrong = cblas_dnrm2(j->m, error, 1), change = 0, reach = 0, leverage = 1;
    free(error);
    for (int i = 0; i < j->n; i++) {
        change += fabs(step[i]) * jacobian_slope(j, i);
        reach = fmax(reach, fabs(step[i]) / scale[i]);
        leverage += j->taken[i] > 0 ? fabs(step[i]) / j->taken[i]
                                    : 0; /* noise in a difference is magnified */
    }
    /* Noise can cancel the predicted change, but cannot make a far larger one. */
    bool noisy = reach < 0.1 && wrong > 3 * change * fmax(change / size, 2 * reach) &&
                 wrong < 2 * change + size / 10;
    return noisy ? wrong / leverage / size : 0;
}

static void correct(const jacobian_t *j, double *matrix, const double *step, const double *scale,
                    const double *before, const double *after, double weight) {
    double *error = surprise(j, matrix, step, before, after), norm = 0;
    for (int i = 0; i < j->n; i++)
        norm += pow(step[i] / scale[i], 2);
    for (int i = 0; norm > 0 && i < j->n; i++)
        cblas_daxpy(j->m, weight * step[i] / (scale[i] * scale[i] * norm), error, 1,
                    column(j, matrix, i), 1);
    free(error);
}

void jacobian_update(jacobian_t *j, const double *step, const double *scale,
                     const outcome_t *before, const outcome_t *after, double weight) {
    correct(j, j->fit, step, scale, before->residuals.fit, after->residuals.fit, weight);
    correct(j, j->plain, step, scale, before->residuals.plain, after->residuals.plain, weight);
}

typedef struct {
    gsl_matrix *u, *v;
    gsl_vector *s;
} svd_t;

/* Of the columns times their factors. */
static svd_t decompose(const jacobian_t *j, double *matrix, const double *factors) {
    size_t n = (size_t)j->n, m = (size_t)j->m;
    svd_t d = {gsl_matrix_calloc(m > n ? m : n, n), gsl_matrix_calloc(n, n), gsl_vector_calloc(n)};
    gsl_vector *work = gsl_vector_alloc(n);
    for (size_t i = 0; i < n; i++)
        for (size_t k = 0; k < m; k++) {
            double value = column(j, matrix, (int)i)[k] * factors[i];
            gsl_matrix_set(d.u, k, i, isfinite(value) ? value : 0);
        }
    if (gsl_linalg_SV_decomp(d.u, d.v, d.s, work) != 0)
        gsl_vector_set_zero(d.s);
    gsl_vector_free(work);
    return d;
}

static void svd_free(svd_t *d) {
    gsl_matrix_free(d->u);
    gsl_matrix_free(d->v);
    gsl_vector_free(d->s);
}

bool jacobian_probe(jacobian_t *j, batch_t *b, const double *x, const double *scale,
                    const outcome_t *at_x) {
    int n = j->n;
    double rounding = floored(at_x->noise) * at_x->residuals.size;
    for (int i = 0; i < n; i++)
        if (j->dead[i])
            return false;
    svd_t d = decompose(j, j->fit, j->taken);
    for (int k = 0; k < n; k++) {
        double stretch = fmin(MAX_STRETCH, CLEAR * rounding / d.s->data[k]);
        for (int i = 0; i < n; i++) {
            line_axis_t line = space_line(&b->context->space, i);
            double room = fmin(0.1 * scale[i], fmin(line.high - x[i], x[i] - line.low));
            stretch = fmin(stretch, room / fabs(d.v->data[i * n + k] * j->taken[i]));
        }
        for (int side = -1; stretch > 3 && side <= 1; side += 2) {
            double *point = batch_add(b);
            for (int i = 0; i < n; i++)
                point[i] = x[i] + side * stretch * d.v->data[i * n + k] * j->taken[i];
        }
        j->stretch = stretch > 3 ? stretch : 1;
    }
    svd_free(&d);
    return b->count;
}

void jacobian_take_probes(jacobian_t *j, const batch_t *b) {
    double *step = xcalloc((size_t)j->n, sizeof *step);
    for (int k = 0; k < b->count; k += 2) {
        for (int i = 0; i < j->n; i++)
            step[i] = batch_point(b, k + 1)[i] - batch_point(b, k)[i];
        if (isfinite(batch_objective(b, k) + batch_objective(b, k + 1)))
            jacobian_update(j, step, j->taken, &b->outcomes[k], &b->outcomes[k + 1], 1);
        else
            j->stretch = 1;
    }
    free(step);
}

/* Steps the variables whose factor is not zero. */
static void step_loose(const jacobian_t *j, const double *residuals, const double *factors,
                       double radius, double *step) {
    int n = j->n;
    svd_t d = decompose(j, j->fit, factors);
    double *g = xcalloc(3 * (size_t)n, sizeof *g), *h = g + n, *y = h + n;
    for (int i = 0; i < n; i++) {
        double s = d.s->data[i] > 1e-15 * d.s->data[0] ? d.s->data[i] : 0;
        g[i] = s * cblas_ddot(j->m, d.u->data + i, n, residuals, 1);
        h[i] = s * s;
    }
    trust_diagonal(n, g, h, radius, y);
    for (int i = 0; i < n; i++)
        if (factors[i] > 0)
            step[i] = factors[i] * vector_dot(n, d.v->data + (size_t)i * (size_t)n, y);
    svd_free(&d);
    free(g);
}

double jacobian_step(const jacobian_t *j, const double *residuals, const double *scale,
                     double radius, const double *low, const double *high, double *step) {
    double *factors = xmemdup(scale, (size_t)j->n * sizeof(double)),
           *rest = xmemdup(residuals, (size_t)j->m * sizeof(double));
    for (int i = 0; i < j->n; i++) {
        double slope = vector_dot(j->m, column(j, j->fit, i), residuals);
        step[i] = 0;
        if ((low[i] >= 0 && slope > 0) || (high[i] <= 0 && slope < 0))
            factors[i] = 0;
    }
    /* The variable that meets its bound first is held there, and the others are solved again. */
    for (int worst = 0; worst >= 0;) {
        double share = 1;
        step_loose(j, rest, factors, radius, step);
        worst = -1;
        for (int i = 0; i < j->n; i++) {
            double edge = fmin(high[i], fmax(low[i], step[i]));
            if (edge != step[i] && edge / step[i] < share)
                share = edge / step[worst = i];
        }
        if (worst < 0)
            break;
        step[worst] = fmin(high[worst], fmax(low[worst], step[worst]));
        factors[worst] = 0;
        cblas_daxpy(j->m, step[worst], column(j, j->fit, worst), 1, rest, 1);
    }
    memset(rest, 0, (size_t)j->m * sizeof *rest);
    for (int i = 0; i < j->n; i++)
        cblas_daxpy(j->m, step[i], column(j, j->fit, i), 1, rest, 1);
    double reduction = -2 * vector_dot(j->m, rest, residuals) - vector_dot(j->m, rest, rest);
    free(factors);
    free(rest);
    return reduction;
}

/* The variance of a residual: 1 if the data have deviations, else the reduced chi-square. */
static double residual_variance(const jacobian_t *j, const project_t *p, const outcome_t *at_x) {
    int freedom = j->m - j->n;
    bool known = true;
    for (int i = 0; i < p->scan_count; i++) {
        freedom -= p->scans[i].fit_scale;
        known &= !p->scans[i].intensity || p->scans[i].sigma;
    }
    return known         ? 1
           : freedom > 0 ? vector_dot(j->m, at_x->residuals.plain, at_x->residuals.plain) / freedom
                         : NAN;
}

double jacobian_slope(const jacobian_t *j, int index) {
    return cblas_dnrm2(j->m, column(j, j->fit, index), 1);
}

/* The inverse of J'J; NaN if the columns are dependent to within the error of their differences. */
static void invert(const jacobian_t *j, double noise, double *inverse) {
    int n = j->n;
    double *factors = xcalloc((size_t)n, sizeof *factors);
    for (int i = 0; i < n; i++)
        factors[i] = j->dead[i] ? 0 : 1 / cblas_dnrm2(j->m, column(j, j->plain, i), 1);
    svd_t d = decompose(j, j->plain, factors);
    bool singular =
        !(d.s->data[n - 1] > 2 * floored(noise) / (j->stretch * ideal(j, noise)) * d.s->data[0]);
    for (int a = 0; a < n; a++)
        for (int b = 0; b < n; b++) {
            double sum = singular ? NAN : 0;
            for (int k = 0; k < n; k++)
                sum += d.v->data[a * n + k] * d.v->data[b * n + k] / pow(d.s->data[k], 2);
            inverse[a * n + b] = sum * factors[a] * factors[b];
        }
    svd_free(&d);
    free(factors);
}

bool jacobian_is_singular(const jacobian_t *j, double noise) {
    double *inverse = xcalloc((size_t)j->n * (size_t)j->n, sizeof *inverse);
    invert(j, noise, inverse);
    bool singular = isnan(inverse[0]);
    free(inverse);
    return singular;
}

void jacobian_report(const jacobian_t *j, context_t *c, const double *x, const outcome_t *at_x) {
    int n = j->n;
    double *inverse = xcalloc((size_t)n * (size_t)n, sizeof *inverse),
           variance = residual_variance(j, c->project, at_x);
    buf_t *out = &c->fit;
    invert(j, at_x->noise, inverse);
    buf_cut(out, 0);
    buf_puts(out, "{\"errors\":{");
    for (int a = 0; a < n; a++) {
        const parameter_t *p = space_parameter(&c->space, a);
        json_put_number(out, p->name,
                        sqrt(variance * inverse[a * n + a]) * (p->log ? exp(x[a]) : 1));
    }
    buf_puts(out, "},\"correlations\":{");
    for (int a = 0; a < n; a++) {
        json_put_raw(out, space_parameter(&c->space, a)->name, "{");
        for (int b = 0; b < n; b++)
            json_put_number(out, space_parameter(&c->space, b)->name,
                            inverse[a * n + b] /
                                (a == b ? inverse[a * n + a]
                                        : sqrt(inverse[a * n + a]) * sqrt(inverse[b * n + b])));
        buf_putc(out, '}');
    }
    buf_puts(out, "}}");
    free(inverse);
}
