/* Places beside the best minimum that no descent can reach, and that look bad until one has begun
 * there: another integer or choice, or two parameters the other way round. Unlike hops they are
 * few, and each gets its descent. They begin anew with a better minimum. */
#ifndef TASKFARM_SEARCH_GLOBAL_LEAPS_H
#define TASKFARM_SEARCH_GLOBAL_LEAPS_H

#include "search/global/survey.h"

typedef struct {
    survey_t *survey;
    double *next;
    bool has_next;

    /* Of the best minimum, and since it was found. */
    double objective;
    double *lengths;     /* the survey's */
    dict_t combinations; /* of integers and choices that have had their turn */
    int swaps;
} leaps_t;

void leaps_init(leaps_t *leaps, survey_t *survey);
void leaps_clear(leaps_t *leaps);
/* Whether there is another, with or without the swaps. */
bool leaps_remain(leaps_t *leaps, bool swaps);
/* Gives that point, which lasts until the next call. */
const double *leaps_take(leaps_t *leaps);

#endif
