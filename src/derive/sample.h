/* A function of bounded variables, as far as it is known: by its values at some points. */
#ifndef TASKFARM_DERIVE_SAMPLE_H
#define TASKFARM_DERIVE_SAMPLE_H

#include <math.h>
#include <stdbool.h>

typedef struct {
    double low, high; /* may be infinite; equal ones hold the variable */
    double size;      /* a typical distance; above 0 */
    /* Distances go with the variable's magnitude, and `size` serves only near zero. Otherwise, as
     * for a logarithm, they are the same everywhere. */
    bool is_relative;
    double largest_size; /* if `size` is a mere guess, how large it may turn out; else 0 */
    bool is_searched;    /* many starts are spread between its bounds */
    double step;         /* of its differences; 0 leaves that to them */
} variable_t;

/* Owns its arrays. Zeroed, there is none. */
typedef struct {
    double *x;
    long id;         /* the caller's name for it */
    bool is_pending; /* it is still being evaluated, and has no rows */
    double objective;
    /* All that the function returns, the residuals first. NULL if it has failed. */
    double *rows;
    int row_count, residual_count;
    /* Residuals are calculated values less data. These are the norms of the calculated values, and
     * of their departures from their mean. Noise goes with the first, curvature with the second. */
    double size, variation;
    double noise; /* what is known of it, as from printed digits; relative to `size` */
    /* Per residual, or NULL: a weight in it that depends on the point, and is to be held in
     * differences, as in iteratively reweighted least squares. */
    double *gains;
} sample_t;

/* Replaces `to` by a copy. */
void sample_copy(int variables, const sample_t *from, sample_t *to);
void sample_clear(sample_t *sample);

/* Points that are evaluated side by side. Set `variables`, and zero the rest. */
typedef struct {
    int variables;
    sample_t *samples;
    int count;
} round_t;

/* Adds a copy of x, and returns that copy. */
double *round_add(round_t *round, const double *x);
void round_clear(round_t *round);
/* The index of the first from `first` up to `end` that is pending, or -1. */
int round_first_pending(const round_t *round, int first, int end);

#endif
