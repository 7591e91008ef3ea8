#include "search/global/episodes.h"

#include <stdlib.h>

#include "linalg/vector.h"

/* The first models: for emulators; for those of a lookout, which keeps the earlier designs; and for
 * a linear trend. */
static const count_t DESIGN = {2, 1.5};
static const count_t LOOKOUT_DESIGN = {1.3, 0.75};
static const count_t PLAIN_DESIGN = {8, 1.5};
/* Guesses without progress before a descent, before an episode ends, and before a lookout does. */
static const count_t STALL = {10, 2.5};
static const count_t PATIENCE = {12, 5};
static const count_t LOOKOUT_PATIENCE = {11, 4.5};
/* The share by which the objective must fall to count as progress. */
static const double PROGRESS = 0.15;
/* With many parameters, a model near the middle of the bounds is nearer to most answers. So without
 * emulators the first design keeps this share of each range clear at either end. */
static const double RIM = 0.15;
/* Guesses learn from each other only between rounds, so an episode has some of those. Without
 * emulators it supplies so many generations of starts. */
enum { LEAST_ROUNDS = 3, PLAIN_GENERATIONS = 2, USUAL_LOOKOUTS = 4 };

void record_note(record_t *record, const outcome_t *outcome, double share) {
    bool gains = outcome->breach < (1 - share) * record->breach ||
                 (outcome->breach == 0 && outcome->objective < (1 - share) * record->objective);
    if (gains && !isnan(outcome->objective))
        *record = (record_t){outcome->objective, outcome->breach, 0};
}

void episodes_init(episodes_t *e, survey_t *survey, const race_t *race) {
    *e = (episodes_t){survey, race, .record = {INFINITY, INFINITY, 0}};
}

/* Confines the field to one side of the answer, along each axis in turn and the wider sides first.
 * The first looks leave out much of the way, or they would slide back down the answer's slopes. */
static void look_aside(episodes_t *e) {
    static const double CLEARANCES[] = {0.35, 0.1};
    field_t *field = e->survey->field;
    int n = field->dimensions;
    double *answer = vec_new(n);
    space_to_unit(&field->context->space, field->context->findings.minima[0].values, answer);
    int axis = e->lookouts % n;
    double clearance = CLEARANCES[e->lookouts / (2 * n) % COUNT_OF(CLEARANCES)];
    if ((answer[axis] < 0.5) == (e->lookouts / n % 2 == 0))
        field->low[axis] = answer[axis] + clearance * (1 - answer[axis]);
    else
        field->high[axis] = (1 - clearance) * answer[axis];
    e->lookouts++;
    free(answer);
}

void episodes_begin(episodes_t *e) {
    field_t *field = e->survey->field;
    bool is_emulated = e->survey->is_emulated;
    for (int axis = 0; axis < field->dimensions; axis++) {
        bool has_rim = !is_emulated && e->count == 0 && space_is_real(&field->context->space, axis);
        field->low[axis] = has_rim ? RIM : 0;
        field->high[axis] = 1 - field->low[axis];
    }
    standing_t standing = race_standing(e->race);
    e->is_lookout = is_emulated && (standing == STANDING_EXPLAINED ||
                                    (standing == STANDING_LIKELY && e->lookouts < USUAL_LOOKOUTS));
    if (e->race->begun > 0)
        survey_reset(e->survey, e->is_lookout);

    count_t design = is_emulated ? DESIGN : PLAIN_DESIGN;
    if (e->is_lookout) {
        look_aside(e);
        design = LOOKOUT_DESIGN;
    }
    e->count++;
    e->rounds = e->starts = 0;
    e->design_due = (int)count_for(design, field);
    e->record = (record_t){INFINITY, INFINITY, -e->design_due};
}

void episodes_note(episodes_t *e, const outcome_t *outcome, bool is_surveyed) {
    e->record.since += is_surveyed;
    record_note(&e->record, outcome, PROGRESS);
}

void episodes_propose_design(episodes_t *e, batch_t *batch, int count) {
    field_propose_design(e->survey->field, batch, count);
    e->design_due = count < e->design_due ? e->design_due - count : 0;
}

bool episodes_has_stalled(const episodes_t *e) {
    return e->record.since >= count_for(STALL, e->survey->field);
}

bool episodes_is_spent(const episodes_t *e) {
    const field_t *field = e->survey->field;
    if (!e->survey->is_emulated)
        return e->starts >= PLAIN_GENERATIONS * race_generation(e->race) ||
               !survey_best(e->survey, EFFORT_NONE);
    /* With lanes to spare, descents follow up a lookout's leads while the next one is under way. */
    if (e->is_lookout && e->race->lanes > 1)
        return e->rounds >= LEAST_ROUNDS;
    long per_round = context_width(field->context) - e->race->width;
    return e->record.since >= count_for(e->is_lookout ? LOOKOUT_PATIENCE : PATIENCE, field) &&
           e->record.since >= LEAST_ROUNDS * per_round;
}

bool episodes_is_over(const episodes_t *e) {
    const race_t *race = e->race;
    bool waits_for_lane = race->count > 0 && race->lanes == 1;
    if (e->design_due > 0 || waits_for_lane)
        return false;
    const member_t *best = survey_best(e->survey, EFFORT_THOROUGH);
    if (!best)
        return true;
    bool has_answer = e->survey->is_emulated && best->effort == EFFORT_THOROUGH &&
                      race_standing(race) >= STANDING_LIKELY &&
                      (!e->is_lookout || race->count == 0);
    return has_answer || (episodes_is_spent(e) && best->effort != EFFORT_NONE);
}

bool episodes_have_looked_out(const episodes_t *e, bool is_thorough) {
    int n = e->survey->field->dimensions;
    return e->lookouts >= (is_thorough ? 2 * n : fmin(n, USUAL_LOOKOUTS));
}
