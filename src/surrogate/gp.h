/* Regression by a Gaussian process, of several outputs that share a kernel and a variance. Every
 * surrogate is one of these with a kernel from kernels.h.
 *
 * The formulas are those of Rasmussen and Williams, "Gaussian Processes for Machine Learning",
 * 2006, with the variance solved for. The kernel's settings climb the likelihood by the sign of its
 * gradient alone, as in Rprop, and by a step or two per fit, since each fit has few new points. */
#ifndef TASKFARM_SURROGATE_GP_H
#define TASKFARM_SURROGATE_GP_H

#include "linalg/matrix.h"

typedef struct gp gp_t;

/* A positive number that a kernel depends on. */
typedef struct {
    double value;
    double step, last_gradient; /* in its logarithm */
} gp_setting_t;

typedef struct {
    /* Makes the first settings, which gp_clear frees. */
    gp_setting_t *(*begin)(int dimensions);
    /* Gives the kernel's value for x and each of the first `count` points. */
    void (*row)(const gp_t *gp, const double *x, int count, double *row);
    /* What is added for a point with itself, given its kernel value and its noise. */
    double (*nugget)(const gp_t *gp, double own, double noise);
    /* Takes a step, given the gradient of the log-likelihood by each entry of `covariance`. */
    void (*tune)(gp_t *gp, matrix_t gradient);
    /* Makes `prepared`, whenever the points or the settings have changed; or NULL. */
    matrix_t (*prepare)(const gp_t *gp);
} kernel_t;

/* Set the first three, and zero the rest. */
struct gp {
    const kernel_t *kernel;
    int dimensions;
    const bool *nominal;    /* per axis: its values have no order; or NULL */
    gp_setting_t *settings; /* they last from fit to fit */

    /* From the last fit; there are no points if it has failed. */
    matrix_t points;
    double *squares, *noises; /* per point: of its distance from the origin; and as given */
    int tuned_outputs;
    matrix_t prepared;   /* the kernel's own */
    matrix_t covariance; /* K */
    matrix_t whitener;   /* the inverse of its Cholesky factor */
    matrix_t inverse;    /* of K */
    matrix_t weights;    /* K^-1 y, for each output */
    double fitness;      /* the sum of y' K^-1 y over the tuned outputs */
    double *work;
};

/* Borrows its arrays. Each has a row for each point. */
typedef struct {
    matrix_t points;
    matrix_t values;      /* a column for each output; their prior mean is 0 */
    const double *noises; /* variances, but for a common factor; NULL for ones */
    int tuned_outputs;    /* the first so many have a common size, and tune the kernel */
} gp_data_t;

/* Returns false if the points are degenerate. */
bool gp_fit(gp_t *gp, const gp_data_t *data, int tuning_steps);
/* Takes one more step from the last fit, which costs no factorisation. A new fit must follow. */
void gp_tune(gp_t *gp);
/* Forgets the settings too. It may then be fitted anew. */
void gp_clear(gp_t *gp);

/* The kernel's values for x and the points, valid until the next call. */
double *gp_row(const gp_t *gp, const double *x);
/* Gives each output's mean. */
void gp_predict(const gp_t *gp, const double *x, double *values);
/* The prior variance that the points account for, where the kernel has this row. */
double gp_explained(const gp_t *gp, const double *row);
/* A point's value less what all other points predict for it. */
double gp_left_out_error(const gp_t *gp, int output, int point);

/* For kernels. The limits are logarithms. */
typedef struct {
    double least_step, most_step, least, most;
} gp_limits_t;

void gp_climb(gp_setting_t *setting, double gradient, gp_limits_t limits);

#endif
