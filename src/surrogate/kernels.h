/* The kinds of surrogate. To add one, write a kernel_t here. */
#ifndef TASKFARM_SURROGATE_KERNELS_H
#define TASKFARM_SURROGATE_KERNELS_H

#include "surrogate/gp.h"

/* For the neighbourhood of a minimum: a sum of polynomial terms, a radial one and noise, each
 * weighed by the likelihood. Where the values are a quadratic, it finds that from few points and to
 * many digits. Where they are not, the radial term bends it, or the noise lets it pass through the
 * ripples.
 *
 * The points should be spread evenly about the origin, by about 1 in all. They may have a second
 * set of coordinates after the first, along axes that may act separately. */
extern const kernel_t polynomial_kernel;

/* For the whole unit cube: the product over the axes of 1 - share + share / (1 + (d / length)^2).
 * So a parameter that moves only a part of the values leaves the rest of them known. */
extern const kernel_t product_kernel;
/* The same with noise, whose size the likelihood finds. The functions below serve both. */
extern const kernel_t noisy_product_kernel;

double product_kernel_length(const gp_t *gp, int axis);
double product_kernel_between(const gp_t *gp, const double *a, const double *b);
/* Turns the kernel's row at x into its derivative along an axis. */
void product_kernel_derive(const gp_t *gp, const double *x, int axis, double *row);

/* The noisy product kernel, for outputs whose size changes by decades: along each axis, what
 * varies is the sum of two parts with amplitudes exp(growth * x). So it carries the powers of a
 * log-normal parameter on beyond the points, in sums and products of any sign, and its doubt grows
 * where the values do. */
extern const kernel_t growing_kernel;

int growing_kernel_settings(int dimensions);
/* The noise's share of each point's variance. */
double growing_kernel_noise(const gp_t *gp);
/* Gives one axis's factor for this coordinate and each point. */
void growing_kernel_factors(const gp_t *gp, int axis, double x, double *factors);

#endif
