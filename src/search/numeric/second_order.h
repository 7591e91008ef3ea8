/* The part of the Hessian that Gauss-Newton leaves out: the residuals times their own curvature.
 *
 * It matters where residuals stay large, as with a model that cannot quite describe its data; steps
 * without it overshoot, and convergence is slow. It is learnt at no cost from successive Jacobians,
 * and used only while it foretells gains better, as in Dennis, Gay and Welsch, "An Adaptive
 * Nonlinear Least-Squares Algorithm", 1981. */
#ifndef TASKFARM_SEARCH_NUMERIC_SECOND_ORDER_H
#define TASKFARM_SEARCH_NUMERIC_SECOND_ORDER_H

#include "search/numeric/jacobian.h"

typedef struct {
    double *matrix; /* half of that part, on the line */
    bool in_use;

    /* At the last Jacobian from differences. */
    bool has_last;
    jacobian_t last;
    double *last_x, *last_gradient;
} second_order_t;

/* The arena owns the arrays. */
void second_order_init(second_order_t *s, int rows, int columns, arena_t *arena);
/* For after a jump. */
void second_order_forget(second_order_t *s);
/* Takes a Jacobian from differences at x. */
void second_order_learn(second_order_t *s, const jacobian_t *j, const double *x,
                        const double *residuals);
/* Decides on `in_use`, from what a step from that x has gained. */
void second_order_judge(second_order_t *s, const double *step, double gain);
/* Like jacobian_step, from that x. */
double second_order_step(const second_order_t *s, const double *scale, double radius,
                         const double *low, const double *high, double *step);

#endif
