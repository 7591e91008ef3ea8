#include "search/uncertainty/analysis.h"

#include <gsl/gsl_cdf.h>
#include <math.h>
#include <stdlib.h>

#include "linalg/vector.h"
#include "problem/levels.h"

/* A column is taken to be wrong by up to so many times the error that is expected of it. */
static const double ERROR_MARGIN = 1.4;
/* Along a cheap parameter: the relative rounding of the values, and the error of the difference. */
static const double CHEAP_ROUNDING = 1e-13;
static const double CHEAP_TRUNCATION = 1e-6;

static int source_count(const void *noise, int block) {
    return (int)noise_source_count(noise, block);
}

static void pull_back(const void *noise, int block, const double *of_rows, double *of_sources) {
    noise_pull_back(noise, block, of_rows, of_sources);
}

row_noise_t analysis_correlation(const analysis_t *a) {
    return (row_noise_t){NULL, source_count, pull_back, &a->noise};
}

/* So many rows of a matrix, each times its weight. */
static matrix_t weigh_rows(matrix_t a, int rows, const double *weights) {
    matrix_t weighted = matrix_new(rows, a.columns);
    for (int j = 0; j < a.columns; j++)
        for (int i = 0; i < rows; i++)
            MATRIX_AT(weighted, i, j) = weights[i] * MATRIX_AT(a, i, j);
    return weighted;
}

static covariance_t *factorize(const analysis_t *a) {
    matrix_t jacobian = weigh_rows(a->jacobian, (int)a->blocks.rows, a->noise.weights);
    row_block_t *blocks = xmemdup(a->terms, (size_t)a->blocks.count * sizeof *blocks);
    for (row_block_t *b = blocks; b < blocks + a->blocks.count; b++)
        b->terms = weigh_rows(b->terms, b->count, a->noise.weights + b->first);

    covariance_t *covariance =
        covariance_create(jacobian, a->column_errors, a->blocks.count, blocks);
    for (int i = 0; i < a->blocks.count; i++)
        matrix_free(&blocks[i].terms);
    free(blocks);
    matrix_free(&jacobian);
    return covariance;
}

static matrix_t basis_of(const void *covariance, int block) {
    return covariance_basis(covariance, block);
}

static void gather_jacobian(analysis_t *a) {
    const linearization_t *linear = a->linear;
    const residuals_t *r = &linear->at.residuals;
    int height = (int)(r->count + r->output_count);
    a->jacobian = matrix_new(height, a->unknowns);
    a->column_errors = arena_own(&a->arena, vec_new(a->unknowns));
    a->output_steps = arena_own(&a->arena, vec_new(a->searched));
    for (int j = 0; j < linear->values.columns; j++) {
        if (!linear->columns[j].is_dead)
            vec_copy(height, matrix_column(linear->values, j), matrix_column(a->jacobian, j));
        a->column_errors[j] = ERROR_MARGIN * linear->columns[j].error;
        a->output_steps[j] = linear->columns[j].step;
    }

    for (int k = 0; k < a->unknowns - a->searched; k++) {
        double *column = matrix_column(a->jacobian, a->searched + k);
        if (r->cheap_jacobian && r->cheap_steps[k] != 0) {
            vec_copy(height, r->cheap_jacobian + (size_t)k * (size_t)height, column);
            matrix_t weighted =
                weigh_rows(matrix_view(height, 1, column), (int)r->count, a->noise.weights);
            a->column_errors[a->searched + k] =
                CHEAP_ROUNDING * r->size / fabs(r->cheap_steps[k]) +
                CHEAP_TRUNCATION * vec_norm(weighted.rows, weighted.entries);
            matrix_free(&weighted);
        }
        column[r->count + (size_t)k] = 1;
    }
}

analysis_t *analysis_create(const project_t *project, const linearization_t *linear) {
    const residuals_t *r = &linear->at.residuals;
    analysis_t *a = xcalloc(1, sizeof *a);
    *a = (analysis_t){.project = project, .linear = linear};
    a->searched = space_dimensions(&project->model, SPACE_REAL);
    if (linear->subspace.fields)
        a->searched = linear->subspace.basis.columns;
    a->unknowns = a->searched + project->model.fitted_count;
    if (linear->known) {
        size_t size = (size_t)project->model.parameter_count * sizeof(value_t);
        value_t *values = arena_own(&a->arena, xmemdup(linear->space.start, size));
        outcome_fill_fitted(&linear->at, &project->model, values);
        space_init(&a->whole, &project->model, values, SPACE_WHOLE);
    }
    a->blocks = blocks_of(project, &a->arena);
    a->noise = noise_make(&a->blocks, r, &a->arena);
    a->noise.is_plain = project->model.plain_errors;
    a->terms = arena_calloc(&a->arena, (size_t)a->blocks.count, sizeof *a->terms);
    for (int i = 0; i < a->blocks.count; i++) {
        const block_t *b = &a->blocks.items[i];
        a->terms[i] = (row_block_t){(int)b->first, (int)b->count, block_terms(b, r)};
        arena_own(&a->arena, a->terms[i].terms.entries);
    }
    gather_jacobian(a);
    a->covariance = factorize(a);
    analysis_take_residuals(a, r);
    return a;
}

void analysis_destroy(analysis_t *a) {
    if (!a)
        return;
    covariance_destroy(a->covariance);
    matrix_free(&a->jacobian);
    space_clear(&a->whole);
    arena_clear(&a->arena);
    free(a);
}

void analysis_take_residuals(analysis_t *a, const residuals_t *residuals) {
    noise_estimate(&a->noise, residuals, basis_of, a->covariance);
    row_noise_t noise = analysis_correlation(a);
    noise.deviations = a->noise.deviations;
    covariance_set_noise(a->covariance, &noise);
}

void analysis_row_gradient(const analysis_t *a, size_t row, double *gradient) {
    for (int j = 0; j < a->unknowns; j++)
        gradient[j] = MATRIX_AT(a->jacobian, row, j);
}

void analysis_parameter_gradient(const analysis_t *a, int parameter, double *gradient) {
    const parameter_t *parameters = a->project->model.parameters;
    matrix_t basis = a->linear->subspace.basis;
    if (parameters[parameter].kind != PARAMETER_FITTED && basis.entries) {
        int axis = 0;
        while (a->linear->space.varied[axis] != parameter)
            axis++;
        for (int j = 0; j < a->unknowns; j++)
            gradient[j] = j < basis.columns ? MATRIX_AT(basis, axis, j) : 0;
        return;
    }
    if (parameters[parameter].kind != PARAMETER_FITTED) {
        for (int j = 0; j < a->unknowns; j++)
            gradient[j] = j < a->linear->space.count && a->linear->space.varied[j] == parameter;
        return;
    }
    size_t row = a->blocks.rows;
    for (int i = 0; i < parameter; i++)
        row += parameters[i].kind == PARAMETER_FITTED;
    analysis_row_gradient(a, row, gradient);
    if (parameters[parameter].log)
        vec_scale(a->unknowns, 1 / a->linear->at.residuals.values[row], gradient);
}

matrix_t analysis_gradients(const analysis_t *a, const space_t *space) {
    matrix_t gradients = matrix_new(a->unknowns, space->count);
    for (int axis = 0; axis < space->count; axis++)
        analysis_parameter_gradient(a, space->varied[axis], matrix_column(gradients, axis));
    return gradients;
}

double analysis_error(const analysis_t *a, const double *gradient) {
    return covariance_error(a->covariance, (gradient_t){.by_parameters = gradient});
}

static double student_of(double freedom) {
    return isfinite(freedom) && freedom > 0 ? gsl_cdf_tdist_Pinv(gsl_cdf_ugaussian_P(1), freedom)
                                            : 1;
}

/* The share of a scan's fitted variance that its noise makes. Its floor may hold the curve too. */
static double level_response(const analysis_t *a, const block_t *b) {
    const block_noise_t *n = &a->noise.of_blocks[b - a->blocks.items];
    double squares = n->level * n->level * n->freedom;
    double floor = b->data.level.floor;
    if (levels_is_shared(b->scan))
        return 0;
    return (squares + fmin(floor, n->level * n->level)) / (squares + floor);
}

/* Both go by each scan's share in the variance: the degrees of freedom are Satterthwaite's, and the
 * factor is that of Meier, "Variance of a weighted mean", Biometrics 9, 1953, with
 * the 2 that the mean of an inverse chi-square takes from its degrees of freedom. */
allowance_t analysis_allowance(const analysis_t *a, gradient_t gradient) {
    static const double PLENTY = 200;
    const block_noise_t *noises = a->noise.of_blocks;
    if (gradient.by_terms && a->blocks.count > 1)
        return (allowance_t){1, student_of(noises[gradient.block].freedom)};
    double fewest = INFINITY;
    for (int i = 0; i < a->blocks.scan_count; i++)
        fewest = fmin(fewest, noises[i].freedom);
    bool has_spread =
        a->blocks.count > a->blocks.scan_count && a->blocks.items[a->blocks.scan_count].is_spread;
    if (a->blocks.count == 1 || fewest > PLENTY || has_spread || a->linear->subspace.fields)
        return (allowance_t){1, a->noise.student};

    double *rows = vec_new((int)a->blocks.rows);
    covariance_influence(a->covariance, gradient.by_parameters, rows);
    for (size_t row = 0; row < a->blocks.rows; row++)
        rows[row] *= a->noise.deviations[row];
    double variance = vec_dot((int)a->blocks.rows, rows, rows);
    double inverse_freedom = 0, excess = 0;
    for (int i = 0; variance > 0 && i < a->blocks.scan_count; i++) {
        const block_t *b = &a->blocks.items[i];
        double share = vec_dot((int)b->count, rows + b->first, rows + b->first) / variance;
        inverse_freedom += share * share / noises[i].freedom;
        if (b->data.level.group && !a->noise.is_plain)
            excess += 4 * share * (1 - share) / fmax(noises[i].freedom - 2, 1) *
                      pow(level_response(a, b), 2);
    }
    free(rows);
    return (allowance_t){sqrt(1 + excess), student_of(1 / inverse_freedom)};
}

double analysis_absorb(const analysis_t *a, const double *change, double *shift) {
    int rows = (int)a->blocks.rows;
    matrix_t left = weigh_rows(matrix_view(rows, 1, change), rows, a->noise.weights);
    covariance_absorb(a->covariance, left.entries, shift);
    double chi2 = 0;
    for (int row = 0; row < rows; row++)
        if (a->noise.deviations[row] > 0)
            chi2 += pow(left.entries[row] / a->noise.deviations[row], 2);
    matrix_free(&left);
    return chi2;
}

double analysis_rise(const analysis_t *a, const outcome_t *outcome) {
    return (outcome->objective - a->linear->at.objective) / covariance_mean_rise(a->covariance);
}

double analysis_promise(const analysis_t *a, const outcome_t *outcome, double *shift) {
    int rows = (int)a->blocks.rows;
    double *left = vec_clone(rows, outcome->residuals.fit);
    covariance_absorb(a->covariance, left, shift);
    double gain = outcome->objective - vec_dot(rows, left, left);
    free(left);
    return gain / covariance_mean_rise(a->covariance);
}

void analysis_suspect(analysis_t *a, const value_t *values) {
    size_t size = (size_t)a->project->model.parameter_count * sizeof *values;
    if (a->suspect_count < MAX_SUSPECTS)
        a->suspects[a->suspect_count++] = arena_own(&a->arena, xmemdup(values, size));
}

bool analysis_unwrap(const space_t *space, const double *line, value_t *values) {
    bool has_any = false;
    for (int axis = 0; axis < space->count; axis++) {
        if (space_parameter(space, axis)->periodic) {
            values[space->varied[axis]].number = line[axis];
            has_any = true;
        }
    }
    return has_any;
}

double analysis_calculator_noise(const analysis_t *a) {
    const outcome_t *at = &a->linear->at;
    return at->noise * at->residuals.size / sqrt(covariance_mean_rise(a->covariance));
}

bool analysis_is_blurred(const analysis_t *a) {
    static const double TOLERABLE = 0.05;
    return !(a->linear->blur < TOLERABLE * covariance_mean_rise(a->covariance));
}

bool analysis_lacks_digits(const analysis_t *a, int output, double rounding) {
    /* The share of the error that may come from rounding; and an error that is within so many times
     * the rounding of the value itself is as good as it gets. */
    static const double TOLERATED = 0.1;
    static const double OVER_ROUNDING = 3;
    matrix_t root = covariance_root(a->covariance, false);
    double squares = 0;
    for (int k = 0; rounding > 0 && k < root.columns; k++)
        for (int j = 0; j < a->searched; j++)
            if (a->output_steps[j] > 0)
                squares += pow(rounding / a->output_steps[j] * MATRIX_AT(root, j, k), 2);

    double *gradient = vec_new(a->unknowns);
    analysis_row_gradient(a, residuals_named_row(&a->linear->at.residuals, a->project, output),
                          gradient);
    double error = analysis_error(a, gradient);
    free(gradient);
    return sqrt(squares) > TOLERATED * error && sqrt(squares) > OVER_ROUNDING * rounding;
}

/* A posterior in the parameters of the noise needs no allowance for their being estimated. */
double *analysis_inverse_noises(const analysis_t *a) {
    double *inverse = vec_new((int)a->blocks.rows);
    for (int i = 0; i < a->blocks.count; i++) {
        const block_t *b = &a->blocks.items[i];
        double factor = b->data.law.is_fitted ? 1 / a->noise.of_blocks[i].level : a->noise.student;
        for (size_t row = b->first; row < b->first + b->count; row++)
            inverse[row] =
                a->noise.deviations[row] > 0 ? 1 / (factor * a->noise.deviations[row]) : 0;
    }
    return inverse;
}
