/* What noise.h has found out about the noise of each block, and how that ties its rows together. */
#ifndef TASKFARM_PROBLEM_NOISE_STATE_H
#define TASKFARM_PROBLEM_NOISE_STATE_H

#include "problem/block.h"
#include "problem/growth.h"
#include "problem/streaks.h"

typedef struct {
    double points;           /* that were measured, and have a weight */
    double independent;      /* of them */
    double freedom;          /* of the estimate of its level; infinite if the data give that */
    double chi2;             /* over the deviations; NaN without them */
    double chi2_terms;       /* how many that stands for */
    double chi2_independent; /* how many of those it scatters like */
    double forgiven;         /* the part of it that is due to outliers which a loss deals with */
    int outliers;            /* how many those are */
    double chi2_excess;      /* of its variance over twice those, as with few counts */

    /* What the errors allow for. */
    double level; /* the factor on the deviations as given; without any, the deviation itself */
    growth_t growth;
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

/* The rows of a block, each over its deviation, are L times independent sources of unit variance.
 * This gives L' times a vector, which has a number for each source. */
size_t noise_source_count(const noise_t *noise, int block);
void noise_pull_back(const noise_t *noise, int block, const double *of_rows, double *of_sources);
/* The sum of the variances along the columns, with the rows' deviations as 1. */
double noise_variance_along(const noise_t *noise, int block, matrix_t basis);

#endif
