/* Fits the cheap parameters to one model's results, within their bounds.
 *
 * It descends from their start values, and from the best few points of a Sobol sequence, since a
 * shift may have many minima. What it finds depends on that model's results alone. */
#ifndef TASKFARM_SEARCH_CHEAP_H
#define TASKFARM_SEARCH_CHEAP_H

#include <stdatomic.h>

#include "tree/score.h"

typedef enum {
    CHEAP_FITTED,
    CHEAP_EXCLUDED, /* no values meet the constraints */
    CHEAP_FAILED,
    CHEAP_ABANDONED,
} cheap_status_t;

/* Leaves a complete tree with the best values, and scores it. */
cheap_status_t cheap_fit(tree_t *tree, const atomic_bool *abandoned, score_t *score, err_t *err);

#endif
