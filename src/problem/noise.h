/* The noise model: how a measured value scatters about the calculated one, and how large and how
 * correlated that is, to judge by the data's deviations or else by a fit's residuals.
 *
 * The misfit sees a point through noise_point, or through law.h if its deviation depends on the
 * model. What is learnt from residuals goes into noise_estimate, and how it ties rows together into
 * noise_pull_back. */
#ifndef TASKFARM_PROBLEM_NOISE_H
#define TASKFARM_PROBLEM_NOISE_H

#include "infer/chi2.h"
#include "problem/block.h"
#include "problem/streaks.h"

typedef struct {
    double residual;         /* in the data's units; its square, weighted, is the point's misfit */
    double deviation;        /* s; 1 if the data have none */
    double share, curvature; /* see loss_t */
} noise_point_t;

noise_point_t noise_point(const measurement_t *data, size_t point, double calculated);

typedef struct {
    double points;      /* that were measured, and have a weight */
    double independent; /* of them */
    double freedom;     /* of the estimate of its level; infinite if the data give that */
    double chi2;        /* over the deviations; NaN without them */
    double chi2_terms;  /* how many that stands for */
    double forgiven;    /* the part of it that is due to outliers which a loss deals with */
    double chi2_excess; /* of its variance over twice those, as with few counts */

    /* What the errors allow for. */
    double level;    /* the factor on the deviations as given; without any, the deviation itself */
    double growth;   /* the power of the curve that the noise goes with, besides a floor */
    double memory;   /* the correlation of neighbours */
    double credence; /* from 0 to 1: how far the errors allow for that */
    bool is_scaled;  /* chi-square is too high for chance */
    double widening; /* of the errors, by those three */
    bool is_traced;  /* to the points of the scan */

    /* Tests of the residuals. */
    streaks_t streaks;
    struct {
        double level; /* their variance, over the one that they should have */
        double if_white,
            if_correlated; /* the mean variance along the basis; the first over `level` */
    } seen;
    bool is_white;       /* so the errors take it to be, without having looked */
    bool has_pattern;    /* that is too smooth for noise */
    double correlation;  /* of neighbouring ones */
    size_t spike_row;    /* in the middle of the few neighbours that stand out most */
    double spike;        /* their sum over its deviation */
    double spike_chance; /* that white normal noise has one so high; 1 if that is no test */
} block_noise_t;

/* Borrows the blocks. The arena owns the arrays. */
typedef struct {
    const blocks_t *blocks;
    bool is_plain; /* the noise is taken to be as it is described */
    block_noise_t *of_blocks;
    /* Per row. */
    double *weights;    /* the misfit curves as the squares of these times the differences would */
    double *deviations; /* of those products, were the rows independent; NaN from too few points */
    double *scores;     /* the differences over the noise */
    double *leverages;  /* the shares in the fit's degrees of freedom */
    double *sizes;      /* relative, if the noise grows */
    double *spectrum;   /* the deviations of the cosines, if it has a memory */
    double **of_points; /* per block: their deviations, if it is traced */

    double student; /* the errors in half of a 68 % interval; over 1 if the level is estimated */
    double nll;     /* -ln L of the data, with all constants; NaN if some block has no likelihood */
} noise_t;

/* Sets `weights`, and makes room for the rest. */
noise_t noise_make(const blocks_t *blocks, const residuals_t *residuals, arena_t *arena);
/* A block's rows of the orthonormal directions that the fit has taken out of the residuals; for the
 * caller to free. */
typedef matrix_t basis_fn(const void *context, int block);
/* Sets the rest, and may do so again. Without a basis nothing was fitted, and the noise is plain.
 */
void noise_estimate(noise_t *noise, const residuals_t *residuals, basis_fn *basis,
                    const void *context);

/* A block's own, without the outliers that a loss deals with. */
chi2_t noise_chi2(const noise_t *noise, int block);

/* The rows of a block, each over its deviation, are L times independent sources of unit variance.
 * This gives L' times a vector, which has a number for each source. */
size_t noise_source_count(const noise_t *noise, int block);
void noise_pull_back(const noise_t *noise, int block, const double *of_rows, double *of_sources);
/* The sum of the variances along the columns, with the rows' deviations as 1. */
double noise_variance_along(const noise_t *noise, int block, matrix_t basis);

/* By how much the misfit rises as -2 ln L does by 1, with the noise as large as the residuals. */
double noise_unit(const project_t *project, const residuals_t *residuals, double misfit);
/* Whether the residuals could be the data's noise and nothing else. */
bool noise_explains(const project_t *project, const residuals_t *residuals);

#endif
