/* Fills a Jacobian by finite differences whose steps suit the calculator's precision.
 *
 * A step is the usual compromise between rounding and curvature: the square root of the noise for
 * a forward difference, and the cube root for a central one. It departs in being a share of the
 * distance that changes the curve by its own size, where that is less than the parameter's value. A
 * step is tried again if its model fails, its response drowns in the noise, or it has gone over a
 * narrow feature.
 *
 * Noise is relative to the size of the calculated curves.
 */
#ifndef TASKFARM_SEARCH_NUMERIC_DIFFERENCES_H
#define TASKFARM_SEARCH_NUMERIC_DIFFERENCES_H

#include "search/batch.h"
#include "search/numeric/jacobian.h"

/* The relative step for a calculator that is exact to the last bit. */
#define DIFFERENCES_FINEST 0x1p-24
/* Of the coordinate. A shorter step would be lost in the rounding of the parameter itself. */
#define DIFFERENCES_MIN_STEP 1e-12

typedef struct {
    double step;     /* the next one to try, signed */
    double forward;  /* a one-sided step at x that its mirror image may complete; or 0 */
    double reach;    /* the distance that changes the curve by its size, times the root of the
                        contrast; 0 if unknown */
    double longest;  /* of its steps, once one has gone over a feature; else 0 */
    double shortest; /* of them, once one has drowned in the noise; else 0 */
    int tries;       /* for the present Jacobian */
    bool shortened;
    bool done;
} difference_t;

typedef struct {
    jacobian_t *jacobian;
    batch_t *batch;
    const double *x, *scale; /* the caller's point on the line, and its typical sizes */
    bool central;            /* the caller's to set */

    /* For each axis. */
    difference_t *columns;
    double *taken; /* the length of the step that was used */
    bool *dead;    /* no step brought a response */

    int *point_axis; /* for each of the batch's points */
    double drift; /* the most that the last columns were off, times their steps, if x is the same */
    double contrast;  /* the curves' variation over their size */
    double sized_for; /* the noise that was known when the Jacobian began */
    double stretch;   /* of the probe along the weakest direction, over the difference steps */
} differences_t;

/* Borrows all its arguments. The batch owns the arrays. */
void differences_init(differences_t *d, jacobian_t *jacobian, batch_t *batch, const double *x,
                      const double *scale);
/* For after a jump to where the curve may respond quite differently. */
void differences_forget_reach(differences_t *d);

/* Starts a Jacobian. `reusable` says that the last one is from differences at this very point. */
void differences_begin(differences_t *d, double noise, bool reusable);
/* Adds a point, or two, for each column that is missing. Returns whether there was one. */
bool differences_propose(differences_t *d);
/* Takes a model that is there already for a column, if it is at the step that the column wants. */
void differences_offer(differences_t *d, int axis, double value, const outcome_t *there,
                       const outcome_t *at_x);
/* Reads those points. A column that failed, or drowned in the noise, stays missing. */
void differences_take(differences_t *d, const outcome_t *at_x);

/* Columns that are each well above the noise can still cancel to below it. Adds a pair of points,
 * far apart, for each direction in which they do, and returns whether there was one. */
bool differences_probe(differences_t *d, const outcome_t *at_x);
void differences_take_probes(differences_t *d);

/* The noise that explains what the Jacobian got wrong about a step, or 0 if curvature can. */
double differences_noise(const differences_t *d, const double *step, const outcome_t *before,
                         const outcome_t *after);
/* The relative error of the columns. */
double differences_error(const differences_t *d, double noise, double size);

#endif
