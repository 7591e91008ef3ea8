/* When the survey begins anew, and where.
 *
 * An episode begins with a design. With emulators it then guesses until that brings no more. They
 * can talk themselves into a wrong minimum, so the next episode forgets the models of the last.
 * Once there is a likely answer, episodes are lookouts: they keep to one side of it, where they may
 * find a rival, or else come back to it and so confirm it.
 *
 * Without emulators, an episode lasts while its design has good models to start from. */
#ifndef TASKFARM_SEARCH_GLOBAL_EPISODES_H
#define TASKFARM_SEARCH_GLOBAL_EPISODES_H

#include "search/global/race.h"

/* A number of models, for n axes. */
typedef struct {
    double fixed, per_axis;
} count_t;

static inline long count_for(count_t count, const field_t *field) {
    return lround(count.fixed + count.per_axis * field->dimensions);
}

/* The best outcome so far, but for small gains. */
typedef struct {
    double objective, breach;
    long since; /* how many models have been spent in vain */
} record_t;

/* Takes an outcome if it is lower by this share. */
void record_note(record_t *record, const outcome_t *outcome, double share);

typedef struct {
    survey_t *survey;
    const race_t *race;
    int count, lookouts; /* that have begun */

    /* Of the present one. */
    record_t record; /* counts only the survey's own models */
    int design_due;  /* the models that its design still lacks */
    int rounds;
    int starts; /* of refinements */
    bool is_lookout;
} episodes_t;

void episodes_init(episodes_t *e, survey_t *survey, const race_t *race);
void episodes_begin(episodes_t *e);
/* Hears of a model of the survey, or of one of a refinement that comes from this episode. */
void episodes_note(episodes_t *e, const outcome_t *outcome, bool is_surveyed);
/* Adds so many models of a design to a round. */
void episodes_propose_design(episodes_t *e, batch_t *batch, int count);

/* Whether its guesses have stopped gaining: for a while, and for good. */
bool episodes_has_stalled(const episodes_t *e);
bool episodes_is_spent(const episodes_t *e);
/* Whether the next should begin. */
bool episodes_is_over(const episodes_t *e);
/* Whether there have been as many lookouts as the project calls for. */
bool episodes_have_looked_out(const episodes_t *e, bool is_thorough);

#endif
