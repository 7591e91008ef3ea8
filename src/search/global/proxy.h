/* A stand-in for the objective and the constraints, near an evolution strategy's distribution: a
 * surface through the nearest models, in coordinates in which that distribution is round. */
#ifndef TASKFARM_SEARCH_GLOBAL_PROXY_H
#define TASKFARM_SEARCH_GLOBAL_PROXY_H

#include "search/outcome.h"
#include "search/strategy.h"
#include "surrogate/kernels.h"

/* Owns its arrays. */
typedef struct {
    long model;
    double *x;
    outcome_t outcome; /* without residuals */
} seen_t;

typedef struct {
    strategy_t frame; /* the distribution at the last fit */
    int constraints;
    seen_t *seen; /* the models with an objective, oldest first */
    int seen_count;

    /* From the last fit. */
    gp_t surface;
    bool fitted;
    double reach;       /* of the models, in deviations */
    double least, unit; /* the surface is of the objective less the one, over the other */
    double trust;       /* Kendall's tau for the latest models, each foretold without itself */
    double *work;
} proxy_t;

void proxy_init(proxy_t *proxy, int dimensions, int constraints, arena_t *arena);
void proxy_clear(proxy_t *proxy);
void proxy_add(proxy_t *proxy, long model, const double *x, const outcome_t *outcome);
/* Around the distribution as it is now. Wider rounds pay for a surface through more models. */
void proxy_fit(proxy_t *proxy, const strategy_t *strategy, int width);
/* Sets the objective and the breach. */
outcome_t proxy_predict(const proxy_t *proxy, const double *x);
/* Moves x downhill, within the bounds and the constraints, and not far beyond the models. */
void proxy_descend(const proxy_t *proxy, const double *low, const double *high, double *x);

#endif
