/* The linear errors of a fit, and of anything that follows from its parameters.
 *
 * With J the Jacobian of the weighted differences, A = J'J and V the covariance of those, the
 * covariance of the unknowns is A^-1 J'VJ A^-1, whatever the weights. Directions in which the
 * columns of J are dependent to within their own error are left out of A^-1; a quantity that
 * changes along one of them is undetermined, and all others keep their errors.
 *
 * The unknowns are the searched parameters, with the cheap ones following them as they do in the
 * search; then each cheap one alone, with the scales following; and then each scale and each term
 * of a background alone. The passenger rows say how those that follow do so. */
#ifndef TASKFARM_SEARCH_ERRORS_COVARIANCE_H
#define TASKFARM_SEARCH_ERRORS_COVARIANCE_H

#include "search/errors/scatter.h"
#include "search/findings.h"

typedef struct {
    const project_t *project;
    const linear_t *linear;
    scatter_t scatter;
    int count, rank;    /* of the unknowns, and of those directions that are determined */
    size_t height;      /* the rows and the passengers */
    double *slopes;     /* of their values: `height` numbers for each unknown */
    double *inverse;    /* of A */
    double *matrix;     /* the covariance of the unknowns */
    double *sizes;      /* per unknown: the change that counts as 1 in `directions` */
    double *directions; /* the singular ones, as columns; the determined come first */
    double student;     /* the errors in a 68 % interval's half */
    arena_t arena;
} covariance_t;

/* The linearisation must last as long. It may not be copied. */
void covariance_init(covariance_t *c, const project_t *project, const linear_t *linear);
void covariance_clear(covariance_t *c);

/* A gradient has a number for each unknown. This is that of a row's value, or a passenger's. */
void covariance_row_gradient(const covariance_t *c, size_t row, double *gradient);
/* That of a parameter's coordinate on the line. Returns false, and zeros, if it is not varied. */
bool covariance_parameter_gradient(const covariance_t *c, int parameter, double *gradient);
/* The covariance of two quantities; or with `inverse`, what A^-1 alone would make of it. */
double covariance_between(const covariance_t *c, const double *matrix, const double *a,
                          const double *b);
bool covariance_is_determined(const covariance_t *c, const double *gradient);
/* Whether two undetermined quantities can make up for each other. */
bool covariance_are_entangled(const covariance_t *c, const double *a, const double *b);
/* NaN if it is undetermined, or if the noise is not known. */
double covariance_error(const covariance_t *c, const double *gradient);
/* By how much the objective rises over a quantity's error, when all else follows. */
double covariance_rise(const covariance_t *c, const double *gradient);
/* The mean of that over all directions. */
double covariance_mean_rise(const covariance_t *c);
/* Whether the calculator's noise or digits hide a rise of that size, so that it cannot be followed.
 */
bool covariance_is_blurred(const covariance_t *c);
/* The change of the unknowns that best makes up for a change in each row's value. Returns the sum
 * of the squares that is left, in units of the noise. */
double covariance_absorb(const covariance_t *c, const double *change, double *shift);

#endif
