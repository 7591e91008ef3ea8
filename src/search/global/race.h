/* The refinements that run side by side, a lane each, and how far each is worth taking.
 *
 * One leaves the race at the bottom of its minimum, on the way to a known one, or when its pace
 * cannot take it to the lead. Where it ends goes to the findings, and to the hops. */
#ifndef TASKFARM_SEARCH_GLOBAL_RACE_H
#define TASKFARM_SEARCH_GLOBAL_RACE_H

#include "search/global/hops.h"
#include "search/global/survey.h"

enum { MOST_LANES = 32 };

/* How far the best minimum can be believed. */
typedef enum {
    STANDING_NONE, /* there is none */
    STANDING_DOUBTFUL,
    STANDING_LIKELY, /* most of its misfit is noise */
    /* All of it could be; or it is likely, and has been found twice. Data whose deviations are too
     * small, or a model that is slightly wrong, fit no better. */
    STANDING_EXPLAINED,
} standing_t;

typedef struct {
    survey_t *survey; /* gets the steps of its own lineage */
    hops_t *hops;
    refinement_t runners[MOST_LANES];
    int count;
    int lanes, width; /* how many may run, and the points that they share */
    long begun;
    double tolerance; /* the project's, in units of the objective */
    double weighed;   /* the objective at which that was worked out */

    /* Of the best minimum. */
    int lineage;                    /* that has found it */
    int returns;                    /* how often others have come to it too */
    long found_at;                  /* how many had begun when it was last bettered by a margin */
    int fruitless;                  /* of those that have begun since, so many have ended */
    bool is_noise, is_mostly_noise; /* its misfit */
} race_t;

void race_init(race_t *race, survey_t *survey, hops_t *hops);
/* Drops the runners; but one that leads has its place noted as a minimum. */
void race_clear(race_t *race);
/* Divides so many points of each round into lanes. */
void race_set_width(race_t *race, int width);

static inline bool race_has_room(const race_t *race) {
    return race->count < race->lanes;
}
/* How many refinements make a generation: one in each lane, and at least a few. */
int race_generation(const race_t *race);
standing_t race_standing(const race_t *race);

/* It needs a free lane. */
void race_enter(race_t *race, const start_t *start);
/* Frees the lane of the worst runner of a lineage, if that is behind an outcome. */
bool race_overtake(race_t *race, int lineage, const outcome_t *outcome);
/* Whether a runner is at this model. */
bool race_holds(const race_t *race, long model);
/* The lineage of the runner that has proposed a point of the round; or -1. */
int race_lineage_at(const race_t *race, int index);
/* Whether the search should wait for a runner: one that is ahead of the best minimum, or near
 * enough to be its rival, or that has the only lane. */
bool race_is_undecided(const race_t *race);

/* Begins a round with the runners' points. */
void race_propose(race_t *race, batch_t *batch);
/* As the `hear` of a batch, for those points. */
int race_hear(race_t *race, const batch_t *batch, int index);
/* Reads the round once it needs no more of it, and plans the next. */
void race_take(race_t *race, const batch_t *batch);

#endif
