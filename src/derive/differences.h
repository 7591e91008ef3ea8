/* Jacobians by finite differences, with steps that suit the function's noise.
 *
 * A column of norm S, whose slopes change wholly over a distance L (its span), is off by about
 *
 *   forward:  sqrt(2) N / h  +  S h / 4L          central:  N / (sqrt(2) h)  +  S h^2 / 6L^2
 *
 * for a step h and noise of norm N. Each step is the one that makes this least, as in Gill, Murray,
 * Saunders and Wright, "Computing Forward-Difference Intervals for Numerical Optimization", 1983.
 * S and L are known only afterwards, so a column is taken again if its step turns out to be far
 * from the best. The next Jacobian then starts from what this one has shown.
 *
 * For differences within a subspace, make its coordinates the variables. */
#ifndef TASKFARM_DERIVE_DIFFERENCES_H
#define TASKFARM_DERIVE_DIFFERENCES_H

#include "derive/sample.h"
#include "linalg/matrix.h"

/* Norms are over the residuals. */
typedef struct {
    double step;  /* the distance between the outermost points; 0 if there were none */
    double slope; /* S */
    double span;  /* L */
    double error; /* the norm that its error is expected to have */
    bool is_dead; /* no step has brought a response */

    double reach;     /* the distance that would change the residuals by their variation; or 0 */
    double bend_span; /* the span as a second difference has shown it; or 0 */
    /* What a central difference has shown: how far it is straight at least, and r'r'' along it. */
    double straight, curvature;
    /* While it is being taken. */
    double next, shortest;
    double slight_bend; /* of the last try, if that was small beside its slope; else 0 */
    int tries, points;
    bool is_due, is_confined;
} difference_t;

/* Set the members before the first gap, and zero the rest. */
typedef struct {
    int count;
    const variable_t *variables;                    /* borrowed */
    bool (*allows)(void *context, const double *x); /* beyond the bounds; may be NULL */
    void *context;
    /* Rounds count for more than points: the probes for noise go with the first differences, and a
     * column is taken again only if it is far off. */
    bool is_hasty;
    /* Above 0 it is impatient, and a round has room for so many of its points. What the columns
     * leave of that goes to spare points for them, of which any one will do. */
    int room;

    matrix_t jacobian; /* of all of a sample's rows */
    difference_t *columns;
    bool is_central;
    /* The relative noise that has been measured or declared, beyond what samples state. While it is
     * 0, the first Jacobian begins with probes for it. */
    double noise;
    double finest_stated; /* by the samples of the last round; 0 before the first */
    double first_size;    /* of the curves */

    bool has_probed;
    sample_t probe; /* the first, while a second is under way */
    /* A suspicion of noise: the noise before it, or -1 once one has been refuted here; and the most
     * that a column has changed since, times its earlier step. */
    bool is_suspicious;
    double noise_before, drift;
} differences_t;

void differences_clear(differences_t *d);

/* Plans a Jacobian at a point, which need not have been evaluated yet. */
void differences_begin(differences_t *d, const sample_t *at, bool central);
/* Another object that plans the next Jacobian at x, from what this one knows at a point nearby. */
differences_t differences_fork(const differences_t *d, const sample_t *near, const double *x);
/* Steps are halved until they fit within the bounds and what is allowed. This says whether for some
 * variable not even so much of its planned step does. */
#define DIFFERENCES_CONFINED 0.25
bool differences_are_cornered(const differences_t *d, const double *x);
/* Adds the points that are missing to a round. With none, the Jacobian is complete. */
void differences_ask(differences_t *d, const double *x, round_t *round);
/* Of those points, which begin at `first`: the index of one that is still needed, or -1. */
int differences_awaits(const differences_t *d, const round_t *round, int first);
/* Reads them, in their order. A column that is late stays due, and as it was. */
void differences_take(differences_t *d, const sample_t *at, const sample_t *samples, int count);
/* For a step from the Jacobian's point that has gone wrong. Returns whether that suggests more
 * noise than is known. The next Jacobian, at the same point, is then sized for that, and tests it.
 */
bool differences_suspect_noise(differences_t *d, const sample_t *at, const sample_t *reached);
/* Takes a guess, which is off by a share of each column, in place of differences. */
void differences_assume(differences_t *d, const sample_t *at, matrix_t guess, double share);

/* The unit in which a variable's steps are best measured at x. */
double differences_scale(const differences_t *d, int variable, const double *x);
/* The norm of the noise in the residuals. */
double differences_noise(const differences_t *d, const sample_t *at);
/* How many times the weakest combination of live columns is their error. Below about 1 the
 * residuals do not determine every variable. */
double differences_resolution(const differences_t *d, int residual_count);

/* Whether central differences have shown some column to be so straight that a much longer step
 * would make it better. The next Jacobian takes that. */
bool differences_can_improve(const differences_t *d, const sample_t *at);

/* The Jacobian of a function that is cheap and exact, by forward differences. A column is 0 where
 * the function is not finite on either side. */
matrix_t differences_of(void (*function)(void *context, const double *x, double *rows),
                        void *context, int rows, int count, const variable_t *variables,
                        const double *x);

#endif
