/* Whether linear errors can be trusted, for the price of a model or a few.
 *
 * A probe goes one error along a quantity, with all else following. One is for the parameter whose
 * error is largest beside its span. What the Jacobian did not foresee there is split as in Bates
 * and Watts, "Relative Curvature Measures of Nonlinearity", 1980: a part that shifts the
 * parameters, and a rest. A named output can bend where the curves do not, as a far forecast does,
 * so those with the largest relative errors get probes of their own. */
#include <gsl/gsl_sort.h>
#include <math.h>
#include <stdlib.h>

#include "search/batch.h"
#include "search/errors/covariance.h"
#include "search/errors/methods.h"
#include "search/numeric/vector.h"

/* An error below this share of its span leaves too little room for curvature to be worth a model.
 */
static const double LEAST_SHARE = 0.03;
/* The same for an output and its value. An exponential strays by half of that share. */
static const double LEAST_OUTPUT_SHARE = 0.15;
/* Bounds may shorten the step to this share; less would show only noise. */
static const double SHORTEST = 0.3;

static const double CHANCE = 2; /* in standard deviations */

enum { MAX_PROBES = 4 };

typedef struct {
    double *step;  /* per axis */
    double length; /* of the step, in errors */
    int output;    /* the one that it tests, if any */
} probe_t;

typedef struct {
    batch_t batch;
    covariance_t covariance;
    double *errors;             /* per axis */
    double *gradient;           /* work space */
    probe_t probes[MAX_PROBES]; /* for each point of the batch */
} curvature_t;

/* The share of a step, in one direction, that the bounds allow. */
static double room_for(const curvature_t *c, const double *step, double sign) {
    double room = 1;
    for (int axis = 0; axis < c->batch.dimensions; axis++) {
        line_axis_t line = space_line(&c->batch.context->space, axis);
        double move = sign * step[axis];
        if (move != 0)
            room = fmin(room, ((move > 0 ? line.high : line.low) - line.start) / move);
    }
    return room;
}

/* Along the quantity whose gradient is in the work space. */
static void propose_probe(curvature_t *c, int output) {
    const covariance_t *covariance = &c->covariance;
    int n = c->batch.dimensions;
    double error = covariance_error(covariance, c->gradient);
    double *step = batch_vector(&c->batch);
    for (int axis = 0; axis < n; axis++) {
        const double *row = covariance->matrix + (size_t)axis * (size_t)covariance->count;
        step[axis] = vector_dot(covariance->count, row, c->gradient) / error;
    }

    double sign = room_for(c, step, 1) >= room_for(c, step, -1) ? 1 : -1;
    double length = room_for(c, step, sign);
    if (length < SHORTEST)
        return;
    vector_scale(n, sign * length, step);
    c->probes[c->batch.count] = (probe_t){step, length, output};
    double *point = batch_add(&c->batch);
    for (int axis = 0; axis < n; axis++)
        point[axis] = space_line(&c->batch.context->space, axis).start + step[axis];
}

/* How far the parameters' errors are off, as a share. `unforeseen` has a number for each row. */
static double fit_strays(curvature_t *c, const probe_t *probe, const double *unforeseen,
                         double size) {
    double *shift = xcalloc((size_t)c->covariance.count, sizeof *shift);
    double rest = covariance_absorb(&c->covariance, unforeseen, shift);
    /* The calculator's own noise is in the rest too. A rest of r shortens the interval by r / 2. */
    double noise =
        pow(c->covariance.linear->at.noise * size, 2) / covariance_mean_rise(&c->covariance);
    double strayed = noise < 0.1 ? rest / 2 : 0;
    /* The share of it that lies along one direction shifts a parameter. */
    double by_chance = CHANCE * sqrt(2 * noise / (double)c->covariance.scatter.rows.count);
    for (int axis = 0; axis < c->batch.dimensions; axis++)
        strayed = fmax(strayed, fabs(shift[axis]) / c->errors[axis] - by_chance);
    free(shift);
    return strayed / (probe->length * probe->length);
}

/* What the Jacobian did not foresee at a probe, for the caller to free. */
static double *find_unforeseen(const curvature_t *c, int index) {
    const linear_t *linear = c->covariance.linear;
    int rows = linear->jacobian.rows;
    double *unforeseen =
        xmemdup(c->batch.outcomes[index].residuals.values, (size_t)rows * sizeof(double));
    vector_add(rows, -1, linear->at.residuals.values, unforeseen);
    for (int axis = 0; axis < c->batch.dimensions; axis++)
        vector_add(rows, -c->probes[index].step[axis],
                   jacobian_value_column(&linear->jacobian, axis), unforeseen);
    return unforeseen;
}

static void test_parameters(void *state) {
    curvature_t *c = state;
    context_t *context = c->batch.context;
    if (c->batch.count == 0) {
        int widest = -1;
        double largest = LEAST_SHARE;
        for (int axis = 0; axis < c->batch.dimensions; axis++) {
            double share = c->errors[axis] / c->covariance.linear->spans[axis];
            if (share > largest) {
                largest = share;
                widest = axis;
            }
        }
        if (widest >= 0) {
            covariance_parameter_gradient(&c->covariance, context->space.varied[widest],
                                          c->gradient);
            propose_probe(c, -1);
        }
    } else if (batch_succeeded(&c->batch, 0)) {
        double *unforeseen = find_unforeseen(c, 0);
        context->findings.curvature =
            fit_strays(c, &c->probes[0], unforeseen, c->batch.outcomes[0].residuals.size);
        free(unforeseen);
    }
}

/* The outputs are the last passengers. */
static size_t row_of_output(const curvature_t *c, int output) {
    return c->covariance.height - (size_t)(c->batch.context->findings.outputs.count - output);
}

/* Leaves its gradient in the work space. */
static double output_error(curvature_t *c, int output) {
    covariance_row_gradient(&c->covariance, row_of_output(c, output), c->gradient);
    return covariance_error(&c->covariance, c->gradient);
}

static void propose_for_outputs(curvature_t *c) {
    size_t count = (size_t)c->batch.context->findings.outputs.count;
    double *shares = arena_calloc(&c->batch.arena, count, sizeof *shares);
    size_t *ascending = arena_calloc(&c->batch.arena, count, sizeof *ascending);
    for (int i = 0; i < (int)count; i++) {
        double value = c->covariance.linear->at.residuals.values[row_of_output(c, i)];
        shares[i] = fmax(0, output_error(c, i) / fabs(value));
    }
    gsl_sort_index(ascending, shares, 1, count);
    long most = (long)fmin(MAX_PROBES, (double)c->batch.context->allowance);
    for (size_t k = count; k > 0 && c->batch.count < most; k--) {
        int output = (int)ascending[k - 1];
        if (shares[output] > LEAST_OUTPUT_SHARE && output_error(c, output) > 0)
            propose_probe(c, output);
    }
}

static void judge_output(curvature_t *c, int index) {
    findings_t *findings = &c->batch.context->findings;
    const probe_t *probe = &c->probes[index];
    double *unforeseen = find_unforeseen(c, index);
    double rounding =
        2 * findings_output_rounding(findings, &findings->best.outcome.residuals, probe->output);
    double own = (fabs(unforeseen[row_of_output(c, probe->output)]) - rounding) /
                 output_error(c, probe->output) / (probe->length * probe->length);
    double of_fit = fit_strays(c, probe, unforeseen, c->batch.outcomes[index].residuals.size);
    if (fmax(own, of_fit) > NOTABLE_CURVATURE)
        strings_add_once(&findings->bent_outputs, findings->outputs.items[probe->output]);
    free(unforeseen);
}

static void test_outputs(void *state) {
    curvature_t *c = state;
    if (c->batch.count == 0) {
        propose_for_outputs(c);
        return;
    }
    for (int k = 0; k < c->batch.count; k++)
        if (batch_succeeded(&c->batch, k))
            judge_output(c, k);
}

static curvature_t *create(context_t *context, void (*advance)(void *)) {
    curvature_t *c = xcalloc(1, sizeof *c);
    c->batch = batch_make(context, space_from_line, advance);
    covariance_init(&c->covariance, context->project, &context->findings.linear);
    c->errors = batch_vector(&c->batch);
    c->gradient = arena_calloc(&c->batch.arena, (size_t)c->covariance.count, sizeof(double));
    for (int axis = 0; axis < context->space.count; axis++) {
        covariance_parameter_gradient(&c->covariance, context->space.varied[axis], c->gradient);
        c->errors[axis] = covariance_error(&c->covariance, c->gradient);
    }
    return c;
}

static void *curvature_create(context_t *context, err_t *err) {
    (void)err;
    return create(context, test_parameters);
}

static void *outputs_create(context_t *context, err_t *err) {
    (void)err;
    return create(context, test_outputs);
}

static void curvature_destroy(void *state) {
    curvature_t *c = state;
    covariance_clear(&c->covariance);
    batch_destroy(state);
}

const method_t curvature_method = {
    .name = "curvature",
    .traits = METHOD_FOLLOWS_EDGES,
    .create = curvature_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = curvature_destroy,
};

const method_t output_curvature_method = {
    .name = "curvature of outputs",
    .traits = METHOD_FOLLOWS_EDGES,
    .create = outputs_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .destroy = curvature_destroy,
};
