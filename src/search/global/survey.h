/* The models that a global fit learns from at present, and its guesses at where the data's own is.
 *
 * Each view of the curves has an emulator. A guess is where their surprises add up to least, as a
 * small evolutionary search finds it. At first only the coarse views know anything and lead the
 * way; the fine ones take over as models gather near the answer.
 *
 * Emulators of many parameters learn too slowly. There the members are only a design, and the one
 * guess is where their linear trend points. */
#ifndef TASKFARM_SEARCH_GLOBAL_SURVEY_H
#define TASKFARM_SEARCH_GLOBAL_SURVEY_H

#include "linalg/matrix.h"
#include "search/global/refinement.h"
#include "search/global/views.h"
#include "surrogate/emulator.h"

typedef struct {
    long model;
    double *x;
    outcome_t outcome;
    double *differences; /* see views_describe */
    effort_t effort;
    bool is_of_design; /* no guess has led to it */
    bool is_inherited; /* from before a reset; it only teaches */
} member_t;

typedef struct {
    field_t *field;
    bool is_emulated;
    bool *is_nominal; /* per axis */
    views_t *views;   /* NULL until a model has succeeded */
    emulator_t emulators[VIEW_COUNT];
    member_t *members;
    int count, capacity;
    int resets;
    int lineage;    /* of the next start */
    bool has_aimed; /* along the trend */
    int unfitted;   /* members that the emulators have yet to learn */
    double *leads;  /* the best candidates of the last guess */
    int lead_count;
    double *lengths, *aim; /* for a start */
    arena_t arena;
} survey_t;

void survey_init(survey_t *survey, field_t *field);
void survey_clear(survey_t *survey);
/* Forgets all that was learnt, and the members; those of designs may stay. */
void survey_reset(survey_t *survey, bool keeps_designs);
/* Copies a model that has succeeded. Of two that are very near each other, or of the nearest two
 * once it is full, only the better stays. */
void survey_add(survey_t *survey, long model, const double *x, const outcome_t *outcome,
                effort_t effort, bool is_of_design);
/* Whether the steps of a refinement are to be added. */
bool survey_learns_from(const survey_t *survey, int lineage);
/* NULL if that model is none. */
member_t *survey_member(const survey_t *survey, long model);
/* The best member that has had no more than this effort; NULL if there is none. */
member_t *survey_best(const survey_t *survey, effort_t most);

/* Proposes up to so many guesses of the emulators. */
void survey_guess(survey_t *survey, batch_t *batch, int count);

/* The distance along an axis over which the curves change wholly. */
double survey_length(const survey_t *survey, int axis);

/* These make starts, which last until the survey is next called. The caller frees their Jacobians.
 */
start_t survey_start_at(survey_t *survey, member_t *member, effort_t effort);
/* Where the trend points. It gives that once, and only without emulators. */
bool survey_start_by_trend(survey_t *survey, effort_t effort, start_t *start);
/* One that has yet to get its place. */
start_t survey_start(survey_t *survey, effort_t effort);

#endif
