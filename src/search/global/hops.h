/* Places beside the known minima that no descent can reach, and that look bad until one has begun
 * there: another integer or choice, or two parameters the other way round. */
#ifndef TASKFARM_SEARCH_GLOBAL_HOPS_H
#define TASKFARM_SEARCH_GLOBAL_HOPS_H

#include "search/global/survey.h"

typedef struct {
    survey_t *survey;
    dict_t combinations;                /* of integers and choices that have been hopped to */
    int swaps;                          /* of the best minimum */
    double swapped_objective, *lengths; /* from when that was found */
} hops_t;

void hops_init(hops_t *hops, survey_t *survey);
void hops_clear(hops_t *hops);
/* Each adds at most one point, and returns whether it did. */
bool hops_propose_neighbour(hops_t *hops, batch_t *batch);
bool hops_propose_swap(hops_t *hops, batch_t *batch);

#endif
