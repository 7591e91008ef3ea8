/* The covariance matrix adaptation evolution strategy, with the active update.
 *
 * The formulas and their symbols are from Hansen, "The CMA Evolution Strategy: A Tutorial", 2016.
 * It departs in that the samples are orthogonal in groups, c_sigma is a little larger, the step
 * size is capped, and each axis can have a least deviation.
 */
#ifndef TASKFARM_SEARCH_STRATEGY_H
#define TASKFARM_SEARCH_STRATEGY_H

#include <gsl/gsl_rng.h>

#include "linalg/matrix.h"
#include "util/mem.h"

typedef struct {
    int dimensions;
    int lambda; /* samples in a generation */
    int room;   /* for so many */
    int generation;
    double *min_deviation; /* for each axis; 0 unless the caller sets it */

    /* The distribution. */
    double *mean;
    double sigma; /* the step size */
    matrix_t covariance;
    matrix_t axes;   /* its eigenvectors, as columns */
    double *lengths; /* the roots of its eigenvalues */

    /* The mean's recent moves, from which the step size and the covariance learn. */
    double *sigma_path, *covariance_path;

    /* These follow from the dimensions and lambda. */
    double *weights;         /* by rank; negative for the worse half */
    double mu_eff;           /* the number of samples that the positive weights amount to */
    double c_sigma, d_sigma; /* the rate of the step size's path, and its damping */
    double c_c;              /* the rate of the covariance's path */
    double c_1, c_mu;        /* the rates at which it learns from that path and from the samples */

    /* A row for each sample: Hansen's z, and his y, which has the shape of the covariance. */
    double *normal, *shaped;
    double *work; /* two vectors */
} strategy_t;

/* Hansen's default. */
int strategy_usual_lambda(int dimensions);
/* The arena owns the arrays. */
void strategy_init(strategy_t *strategy, int dimensions, arena_t *arena);
/* Begins a run with a round distribution. The caller sets the mean. */
void strategy_begin(strategy_t *strategy, int lambda, double sigma, arena_t *arena);
/* Changes lambda, between generations; or lowers it before strategy_learn, to leave samples out. */
void strategy_resize(strategy_t *strategy, int lambda, arena_t *arena);
/* To one of the same dimensions. That is enough for it to whiten points. */
void strategy_copy_distribution(const strategy_t *from, strategy_t *to);
/* Draws a generation's sample. They must be drawn in order. */
void strategy_sample(strategy_t *strategy, gsl_rng *rng, int index, double *point);
/* Puts a point in place of a sample that has been drawn, no farther out than a sample can be. */
void strategy_replace(strategy_t *strategy, int index, const double *point);
/* A point's offset from the mean, in coordinates in which the distribution is round with size 1. */
void strategy_whiten(const strategy_t *strategy, const double *point, double *offset);
/* The other way. */
void strategy_unwhiten(const strategy_t *strategy, const double *offset, double *point);
/* Ends a generation. `ranking` has the indices of its samples, best first. */
void strategy_learn(strategy_t *strategy, const size_t *ranking);
/* The largest standard deviation of a coordinate. */
double strategy_widest_deviation(const strategy_t *strategy);

#endif
