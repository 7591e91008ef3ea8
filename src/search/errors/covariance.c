#include "search/errors/covariance.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "fit/linear.h"
#include "search/errors/propagation.h"
#include "search/numeric/svd.h"
#include "search/numeric/vector.h"

/* The relative error of the slopes along the cheap parameters, and of exact ones. */
static const double CHEAP_SLOPE_ERROR = 1e-7;
static const double ROUNDING = 1e-12;
/* A slope is mere noise if its difference was below so many times that. */
static const double LEAST_RESPONSE = 2;
/* A quantity is undetermined if this share of its gradient lies in such directions. Less may be the
 * error of the directions themselves. */
static const double UNDETERMINED_SHARE = 0.01;

static double *new_numbers(covariance_t *c, size_t count) {
    return arena_calloc(&c->arena, count, sizeof(double));
}

static double *slopes_of(const covariance_t *c, int unknown) {
    return c->slopes + (size_t)unknown * c->height;
}

static bool has_scale(const scan_t *scan) {
    return scan->scale != SCALE_ONE && scan->rfactor != RFACTOR_PENDRY;
}

static int count_unknowns(const covariance_t *c) {
    int count = c->linear->jacobian.columns + c->project->model.fitted_count;
    for (int i = 0; i < c->scatter.rows.scan_count; i++) {
        const scan_t *scan = c->scatter.rows.scans[i].scan;
        count += has_scale(scan) + scan->background_terms;
    }
    return count;
}

/* Returns the next unknown. */
static int add_linear_terms(covariance_t *c, const scan_rows_t *rows, int unknown) {
    const residuals_t *r = &c->linear->at.residuals;
    if (has_scale(rows->scan)) {
        double *slopes = slopes_of(c, unknown++);
        double scale = r->scales[rows->index];
        for (size_t row = rows->first; scale != 0 && row < rows->first + rows->count; row++)
            slopes[row] = r->values[row] / scale;
        slopes[c->scatter.rows.count + (size_t)(c->project->model.fitted_count + rows->index)] = 1;
    }
    for (int degree = 0; degree < rows->scan->background_terms; degree++) {
        double *slopes = slopes_of(c, unknown++);
        double *term = linear_background_term(rows->scan, degree);
        for (size_t k = 0; k < rows->count; k++)
            slopes[rows->first + k] = term[rows->points[k]];
        free(term);
    }
    return unknown;
}

/* So it is where a scale or a cheap parameter makes up for all that a parameter does. The
 * passengers' slopes then still say which. */
static void drop_mere_noise(covariance_t *c, int unknown) {
    const linear_t *linear = c->linear;
    double response = jacobian_slope(&linear->jacobian, unknown) * linear->steps[unknown];
    if (response < LEAST_RESPONSE * linear->at.noise * linear->at.residuals.size)
        memset(slopes_of(c, unknown), 0, c->scatter.rows.count * sizeof(double));
}

static void gather_slopes(covariance_t *c) {
    const linear_t *linear = c->linear;
    int height = (int)c->height;
    int unknown = 0;
    c->slopes = new_numbers(c, c->height * (size_t)c->count);
    for (; unknown < linear->jacobian.columns; unknown++) {
        if (linear->dead[unknown])
            continue;
        vector_copy(height, jacobian_value_column(&linear->jacobian, unknown),
                    slopes_of(c, unknown));
        drop_mere_noise(c, unknown);
    }

    int fitted = c->project->model.fitted_count;
    if (linear->at.residuals.slopes)
        vector_copy(height * fitted, linear->at.residuals.slopes, slopes_of(c, unknown));
    for (int i = 0; i < fitted; i++)
        slopes_of(c, unknown++)[c->scatter.rows.count + (size_t)i] = 1;
    for (int i = 0; i < c->scatter.rows.scan_count; i++)
        unknown = add_linear_terms(c, &c->scatter.rows.scans[i], unknown);
}

static svd_t decompose(covariance_t *c) {
    size_t rows = c->scatter.rows.count;
    double *weighted = xcalloc(rows * (size_t)c->count, sizeof *weighted);
    c->sizes = new_numbers(c, (size_t)c->count);
    for (int unknown = 0; unknown < c->count; unknown++) {
        double *column = weighted + (size_t)unknown * rows;
        for (size_t row = 0; row < rows; row++)
            column[row] = c->scatter.factors[row] * slopes_of(c, unknown)[row];
        double length = vector_length((int)rows, column);
        c->sizes[unknown] = length > 0 ? 1 / length : INFINITY;
    }
    svd_t svd = svd_decompose((int)rows, c->count, weighted, c->sizes);
    free(weighted);

    double tolerance = fmax(c->linear->tolerance, ROUNDING);
    if (c->project->model.fitted_count)
        tolerance = fmax(tolerance, CHEAP_SLOPE_ERROR);
    while (c->rank < c->count && svd.values[c->rank] > tolerance * svd.values[0])
        c->rank++;
    c->directions =
        arena_own(&c->arena, xmemdup(svd.right, (size_t)(c->count * c->count) * sizeof(double)));
    return svd;
}

/* Each unknown's response to a change in each weighted difference: A^-1 J', unknown by unknown. */
static double *find_responses(covariance_t *c, const svd_t *svd, double *leverages) {
    size_t rows = c->scatter.rows.count;
    size_t n = (size_t)c->count;
    double *responses = xcalloc(rows * n, sizeof *responses);
    double *turned = xcalloc(n, sizeof *turned);
    for (size_t unknown = 0; unknown < n; unknown++) {
        if (isinf(c->sizes[unknown]))
            continue;
        for (int k = 0; k < c->rank; k++)
            turned[k] = c->sizes[unknown] * svd->right[unknown * n + (size_t)k] / svd->values[k];
        for (size_t row = 0; row < rows; row++)
            responses[unknown * rows + row] =
                vector_quick_dot(c->rank, turned, svd->left + row * n);
    }
    for (size_t row = 0; row < rows; row++)
        leverages[row] = vector_dot(c->rank, svd->left + row * n, svd->left + row * n);
    free(turned);
    return responses;
}

static void propagate(covariance_t *c, const double *responses) {
    size_t rows = c->scatter.rows.count;
    size_t n = (size_t)c->count;
    c->inverse = new_numbers(c, n * n);
    c->matrix = new_numbers(c, n * n);
    vector_gram((int)rows, c->count, responses, c->inverse);
    propagation_covariance(&c->scatter, c->count, responses, c->matrix);
}

/* Noise that is estimated from few points widens an interval. */
static double find_student(const scatter_t *s) {
    double freedom = 0;
    for (int i = 0; i < s->rows.scan_count; i++)
        freedom += s->scans[i].freedom;
    if (!isfinite(freedom) || freedom < 0.5)
        return 1;
    return gsl_cdf_tdist_Pinv(gsl_cdf_ugaussian_P(1), freedom);
}

void covariance_init(covariance_t *c, const project_t *project, const linear_t *linear) {
    const residuals_t *r = &linear->at.residuals;
    *c = (covariance_t){.project = project, .linear = linear, .height = r->count};
    scatter_init(&c->scatter, project, r, &c->arena);
    c->count = count_unknowns(c);
    gather_slopes(c);

    double *leverages = new_numbers(c, c->scatter.rows.count);
    svd_t svd = c->count ? decompose(c) : (svd_t){0};
    double *responses = find_responses(c, &svd, leverages);
    scatter_estimate(&c->scatter, project, r, leverages);
    propagate(c, responses);
    c->student = find_student(&c->scatter);
    free(responses);
    svd_free(&svd);
}

void covariance_clear(covariance_t *c) {
    arena_clear(&c->arena);
}

void covariance_row_gradient(const covariance_t *c, size_t row, double *gradient) {
    for (int unknown = 0; unknown < c->count; unknown++)
        gradient[unknown] = slopes_of(c, unknown)[row];
}

bool covariance_parameter_gradient(const covariance_t *c, int parameter, double *gradient) {
    const parameter_t *parameters = c->project->model.parameters;
    if (parameters[parameter].kind == PARAMETER_FITTED) {
        size_t row = c->scatter.rows.count;
        for (int i = 0; i < parameter; i++)
            row += parameters[i].kind == PARAMETER_FITTED;
        covariance_row_gradient(c, row, gradient);
        if (parameters[parameter].log)
            vector_scale(c->count, 1 / c->linear->at.residuals.values[row], gradient);
        return true;
    }

    const space_t *space = &c->linear->space;
    for (int unknown = 0; unknown < c->count; unknown++)
        gradient[unknown] = unknown < space->count && space->varied[unknown] == parameter;
    return vector_length(c->count, gradient) > 0;
}

double covariance_between(const covariance_t *c, const double *matrix, const double *a,
                          const double *b) {
    double sum = 0;
    for (int i = 0; i < c->count; i++)
        if (a[i] != 0)
            sum += a[i] * vector_quick_dot(c->count, matrix + (size_t)i * (size_t)c->count, b);
    return sum;
}

/* The gradient's components along the directions that are not determined, over its length. An
 * unknown without any effect is left out. */
static double *loose_part(const covariance_t *c, const double *gradient) {
    double *part = xcalloc((size_t)c->count, sizeof *part);
    double length = 0;
    for (int i = 0; i < c->count; i++) {
        double scaled = isinf(c->sizes[i]) ? 0 : gradient[i] * c->sizes[i];
        length = hypot(length, scaled);
        for (int k = c->rank; k < c->count; k++)
            part[k] += scaled * c->directions[i * c->count + k];
    }
    if (length > 0)
        vector_scale(c->count, 1 / length, part);
    return part;
}

bool covariance_is_determined(const covariance_t *c, const double *gradient) {
    for (int i = 0; i < c->count; i++)
        if (isinf(c->sizes[i]) && gradient[i] != 0)
            return false;
    double *part = loose_part(c, gradient);
    bool determined = vector_length(c->count, part) < UNDETERMINED_SHARE;
    free(part);
    return determined;
}

bool covariance_are_entangled(const covariance_t *c, const double *a, const double *b) {
    double *of_a = loose_part(c, a);
    double *of_b = loose_part(c, b);
    double overlap = fabs(vector_dot(c->count, of_a, of_b));
    free(of_a);
    free(of_b);
    return overlap > UNDETERMINED_SHARE / 2;
}

double covariance_error(const covariance_t *c, const double *gradient) {
    if (c->rank < c->count && !covariance_is_determined(c, gradient))
        return NAN;
    return sqrt(covariance_between(c, c->matrix, gradient, gradient));
}

double covariance_rise(const covariance_t *c, const double *gradient) {
    return covariance_between(c, c->matrix, gradient, gradient) /
           covariance_between(c, c->inverse, gradient, gradient);
}

double covariance_mean_rise(const covariance_t *c) {
    double sum = 0;
    int terms = 0;
    for (int i = 0; i < c->count; i++) {
        if (c->inverse[i * c->count + i] > 0) {
            sum += c->matrix[i * c->count + i] / c->inverse[i * c->count + i];
            terms++;
        }
    }
    for (size_t row = 0; c->rank == 0 && row < c->scatter.rows.count; row++, terms++)
        sum += c->scatter.variances[row];
    return sum / terms;
}

bool covariance_is_blurred(const covariance_t *c) {
    static const double TOLERABLE = 0.05;
    return !(c->linear->blur < TOLERABLE * covariance_mean_rise(c));
}

double covariance_absorb(const covariance_t *c, const double *change, double *shift) {
    const scatter_t *s = &c->scatter;
    double *pull = xcalloc((size_t)c->count, sizeof *pull);
    for (int unknown = 0; unknown < c->count; unknown++)
        for (size_t row = 0; row < s->rows.count; row++)
            pull[unknown] -= pow(s->factors[row], 2) * slopes_of(c, unknown)[row] * change[row];
    vector_turn(c->count, c->inverse, pull, shift);
    free(pull);

    double squares = 0;
    for (size_t row = 0; row < s->rows.count; row++) {
        double left = change[row];
        for (int unknown = 0; unknown < c->count; unknown++)
            left += slopes_of(c, unknown)[row] * shift[unknown];
        if (s->variances[row] > 0)
            squares += pow(s->factors[row] * left, 2) / s->variances[row];
    }
    return squares;
}
