/* How a scan's calculated curve is shaped, and compared with its measurement. The arithmetic is in
 * fit/ and problem/. */
#ifndef TASKFARM_PROJECT_COMPARISON_H
#define TASKFARM_PROJECT_COMPARISON_H

#include <stddef.h>

#include "data/bounds.h"
#include "lang/expr.h"

/* What is done along one axis. A formula that is left out is NULL. */
typedef struct {
    double period; /* 0 if there is none */
    const expr_t *shift;
    const expr_t *gaussian, *lorentzian; /* full widths at half maximum */
    /* The calculated range that the shift needs, anywhere within the parameters' bounds. */
    double needs_from, needs_to;
} axis_shaping_t;

/* From the folded curve to a value at each of the scan's positions. Zeroed, it changes nothing. */
typedef struct {
    bool resamples; /* the curve is broadened or shifted, or is not at the scan's positions */
    bool own_grid;  /* it is at the rows that the calculator printed */
    axis_shaping_t axes[MAX_AXES];
    const expr_t *calculated;
} shaping_t;

/* How the background of a modulation is found. */
typedef enum {
    MODULATION_NONE,
    MODULATION_MEAN,
    MODULATION_LOESS,
} modulation_method_t;

typedef struct {
    modulation_method_t method;
    int axis;     /* along which the background is smooth */
    bool of_data; /* it is taken of the measurement too */
    double span;  /* the share of a line's points in each local fit of loess */
} modulation_t;

typedef enum { SCALE_ONE, SCALE_POSITIVE, SCALE_SIGNED } scale_kind_t;
typedef enum { LOSS_SQUARES, LOSS_HUBER, LOSS_CAUCHY } loss_kind_t;

/* Each has a name and a case in problem/rfactor.c. */
typedef enum {
    RFACTOR_SQUARES,
    RFACTOR_RELATIVE,
    RFACTOR_NORMALIZED,
    RFACTOR_ABSOLUTE,
    RFACTOR_PENDRY,
} rfactor_kind_t;

/* Deviations that depend on the model; see problem/law.h. Zeroed, they do not. */
typedef struct {
    const expr_t *formula;
    const double **columns; /* per name in it: at the points; NULL for a value of the model */
    vars_t start;           /* those values at the start */
    bool follows_curve;     /* `i` in it is the expected value */
    bool is_fitted;         /* it names a parameter that varies */
    bool is_counts;         /* it is sqrt(i) */
    double *at_zero;        /* per point: its value where 0 is expected; NULL unless it follows */
    bool *is_full;          /* per point likewise: it falls to 0 at the measured value, above 0 */
    double lowest, typical, range; /* of the measured values; the first is at most 0 */
    double least;                  /* of those above 0 */
} noise_law_t;

/* Of data without deviations, whose noise is fitted; see problem/levels.h. */
typedef struct {
    int group; /* equal for scans that share a level; 0 if the misfit has none */
    double freedom;
    double floor, guess; /* of the sum of squares */
} noise_level_t;

/* The values that a calculated curve is compared with. */
typedef struct {
    size_t count;
    const double *measured, *weight;
    const double *sigma; /* their standard deviations, or NULL */
    const size_t *order; /* in which to sum, so that the order of a file's rows changes no bit */
    loss_kind_t loss;
    noise_law_t law; /* with one, `sigma` and `weight` are those of a first guess */
    noise_level_t level;
    const double *root; /* of their covariance, in that order; or NULL */
} measurement_t;

/* The Fourier transform of a scan's curve, as a matrix with a column for each position. */
typedef struct {
    const double *matrix; /* NULL if the scan has no `fourier` */
    size_t rows;
    double first_distance, distance_step; /* of each pair of rows */
    double independent;                   /* how many of the rows' values are */
} fourier_t;

typedef struct {
    double vi;
    double range; /* of the energies */
} pendry_t;

#endif
