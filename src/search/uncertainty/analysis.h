/* A project's fit at its minimum, in the terms of infer/: the one model of the data and their noise
 * from which the errors are taken. A posterior takes only the noise, since it has its own
 * Jacobians.
 *
 * The unknowns are the searched parameters on the line, with the cheap ones following them as they
 * do in the search; and then each cheap one alone. Scales and backgrounds follow both. With fields,
 * the directions of a subspace take the place of the searched parameters. */
#ifndef TASKFARM_SEARCH_UNCERTAINTY_ANALYSIS_H
#define TASKFARM_SEARCH_UNCERTAINTY_ANALYSIS_H

#include "infer/covariance.h"
#include "infer/verdict.h"
#include "problem/noise.h"
#include "search/linearization.h"

enum { MAX_SUSPECTS = 4 };

/* Owns all that it points to, but the first two. */
typedef struct {
    const project_t *project;
    const linearization_t *linear;
    space_t whole; /* of all real parameters; it starts at the linearization's point, if that is
                      known */
    blocks_t blocks;
    noise_t noise;
    covariance_t *covariance;

    int searched, unknowns;
    matrix_t jacobian;     /* of the residuals' `values`, outputs included */
    double *column_errors; /* per unknown, in the units of `fit` */
    double *output_steps;  /* per searched one: of the differences for the named outputs */
    row_block_t *terms;    /* per block, unweighted */

    /* What the later stages have met with. */
    long failures;
    neighbour_t neighbour;           /* the best one */
    value_t *suspects[MAX_SUSPECTS]; /* points that may lie in other minima */
    int suspect_count;
    arena_t arena;
} analysis_t;

/* The linearization need have no Jacobian, which then counts as zeros. */
analysis_t *analysis_create(const project_t *project, const linearization_t *linear);
void analysis_destroy(analysis_t *analysis);
/* Estimates the noise anew, from a model near the linearization's. That needs no factorisation. */
void analysis_take_residuals(analysis_t *analysis, const residuals_t *residuals);

/* These give a number for each unknown: for one of the `values`, and for a real parameter's
 * coordinate on the line. */
void analysis_row_gradient(const analysis_t *analysis, size_t row, double *gradient);
void analysis_parameter_gradient(const analysis_t *analysis, int parameter, double *gradient);
/* A column of those for each axis of a space. */
matrix_t analysis_gradients(const analysis_t *analysis, const space_t *space);
double analysis_error(const analysis_t *analysis, const double *gradient);

/* What a quantity's error needs for levels of noise that are only estimated: a factor, since they
 * are the weights too; and then the errors in half of its interval. */
typedef struct {
    double factor, student;
} allowance_t;
allowance_t analysis_allowance(const analysis_t *analysis, gradient_t gradient);

/* Gives the shift of the unknowns that makes up for a change in each row's value. Returns the
 * chi-square of what is left. */
double analysis_absorb(const analysis_t *analysis, const double *change, double *shift);
/* How much higher chi-square is for a model than at the linearization's point. */
double analysis_rise(const analysis_t *analysis, const outcome_t *outcome);
/* How much of that a step along the Jacobian promises to gain; `shift` gets the step. */
double analysis_promise(const analysis_t *analysis, const outcome_t *outcome, double *shift);
/* Adds a copy of the values to the suspects, if there is room. */
void analysis_suspect(analysis_t *analysis, const value_t *values);

/* Lets the periodic parameters run on past their seam, as they do on the line, so that a formula of
 * them does not jump there. Returns whether there are any. */
bool analysis_unwrap(const space_t *space, const double *line, value_t *values);

/* The calculator's noise, over the change of the curves by one error. */
double analysis_calculator_noise(const analysis_t *analysis);
/* Whether that moves the objective too much for a profile to follow its rise. */
bool analysis_is_blurred(const analysis_t *analysis);
/* Whether the rounding of a named output has spoilt the differences that its error rests on. */
bool analysis_lacks_digits(const analysis_t *analysis, int output, double rounding);

/* What turns `fit` into residuals that count by their noise, whatever their weights; for the caller
 * to free. */
double *analysis_inverse_noises(const analysis_t *analysis);
/* The correlation of those. */
row_noise_t analysis_correlation(const analysis_t *analysis);

#endif
