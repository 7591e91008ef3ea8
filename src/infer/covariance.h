/* How the estimate of a fit scatters with the noise of its data. Every kind of error starts here:
 * the linear ones, the rise that a profile seeks, and the calibration of the posterior.
 *
 * With J the Jacobian of the weighted differences, A = J'J and V the covariance of those, the
 * covariance of the unknowns is A^-1 J'VJ A^-1, whatever the weights. Directions in which the
 * columns of J are dependent to within their own errors are left out of A^-1; a quantity that
 * changes along one of them is undetermined, and all others keep their errors.
 *
 * A block of rows may have terms, such as a scale: unknowns that touch no other rows. They are
 * projected out of J block by block, so the work grows only in proportion to the blocks. */
#ifndef TASKFARM_INFER_COVARIANCE_H
#define TASKFARM_INFER_COVARIANCE_H

#include "linalg/matrix.h"

typedef struct {
    int first, count; /* of its rows */
    matrix_t terms;   /* the Jacobian by those; it may have no columns */
} row_block_t;

/* V, as D L L' D with a diagonal D. Different blocks are independent. */
typedef struct {
    const double *deviations; /* D, per row; NULL for ones */
    /* How many columns a block's L has; and L' times a vector. NULL if L is the identity. */
    int (*source_count)(const void *context, int block);
    void (*pull_back)(const void *context, int block, const double *of_rows, double *of_sources);
    const void *context;
} row_noise_t;

/* Of a quantity. It may depend on the terms of one block. */
typedef struct {
    const double *by_parameters;
    const double *by_terms; /* or NULL */
    int block;
} gradient_t;

typedef struct covariance covariance_t;

/* Factorises J, which needs no V. `errors` has the length by which each column may be wrong, or is
 * NULL. The blocks cover the rows in order. It keeps none of its arguments. */
covariance_t *covariance_create(matrix_t jacobian, const double *errors, int block_count,
                                const row_block_t *blocks);
void covariance_destroy(covariance_t *c);

/* How many unknowns there are, terms included; and how many combinations of them are determined. */
int covariance_unknowns(const covariance_t *c);
int covariance_rank(const covariance_t *c);
/* Whether several parameters that each have an effect can make up for each other. */
bool covariance_has_valley(const covariance_t *c);
/* A block's rows of the orthonormal directions in which the fit can move the rows; the squares of a
 * row add up to its leverage. The caller frees it. */
matrix_t covariance_basis(const covariance_t *c, int block);
bool covariance_determines(const covariance_t *c, gradient_t gradient);
/* The columns are the gradients of undetermined quantities. Gives each the first of those that it
 * can make up for, through any chain. */
void covariance_group(const covariance_t *c, matrix_t gradients, int *groups);
/* Gives the shift of the parameters that best makes up for a change of the weighted differences,
 * and replaces that change by what is left of it. */
void covariance_absorb(const covariance_t *c, double *change, double *shift);

/* Gives how far a quantity of the parameters moves with each weighted difference. */
void covariance_influence(const covariance_t *c, const double *gradient, double *of_rows);

/* Takes V, which the calls below need. It may be called again. */
void covariance_set_noise(covariance_t *c, const row_noise_t *noise);

/* Of the determined part of a quantity; NaN if V is not known. */
double covariance_deviation(const covariance_t *c, gradient_t gradient);
/* That, or NaN if the quantity is undetermined. */
double covariance_error(const covariance_t *c, gradient_t gradient);
/* F with F F' the covariance of the parameters, so its columns are independent moves by one error.
 * With `as_weighted`, V is taken to be the identity. It is a view. */
matrix_t covariance_root(const covariance_t *c, bool as_weighted);
/* The move of the parameters that raises a quantity by its error, all else following. */
void covariance_follow(const covariance_t *c, const double *gradient, bool as_weighted,
                       double *move);
/* By how much the sum of squares rises over a quantity's error, all else following; and the mean of
 * that over the directions, or over the rows if no parameter is determined. */
double covariance_rise(const covariance_t *c, const double *gradient);
double covariance_mean_rise(const covariance_t *c);

/* The matrices S and U for which the residuals r + S U' r have squares that rise by 1 over an
 * error in any direction. For correlated rows this is the adjustment of Chandler and Bate,
 * "Inference for clustered data using the independence loglikelihood", 2007. The caller frees both.
 */
void covariance_calibration(const covariance_t *c, matrix_t *s, matrix_t *u);

#endif
