/* Mode global, for a fit. Where there are no residuals, global/assisted.c stands in.
 *
 * Descents race side by side (global/race.h). They start from the good models of a survey
 * (survey.h, episodes.h), and from hops and leaps off the minima that are known (hops.h, leaps.h).
 * The slots that they leave go to the survey and to trying hops. This file shares out the lanes and
 * the slots, and says when the search has looked enough. */
#include <stdlib.h>

#include "search/global/assisted.h"
#include "search/global/episodes.h"
#include "search/global/leaps.h"
#include "search/global/misfit.h"
#include "util/cancel.h"

/* Models without progress before the search ends, with the data explained and without; and the
 * share by which the objective must fall to count as progress. */
static const count_t CONTENT_PATIENCE = {20, 15};
static const count_t PATIENCE = {100, 100};
static const double PROGRESS = 0.1;
/* So many generations of descents must bring nothing too: with the data explained, with a likely
 * answer, and else. */
enum { CONTENT_GENERATIONS = 1, LIKELY_GENERATIONS = 3, GENERATIONS = 6 };
enum { ROUNDS_PER_GENERATION = 10 };
/* With no more of a budget than this, the best model is refined at once. */
static const count_t LAST_CHANCE = {4, 3};

/* So many hops are refined for each start from the survey, with emulators and without. */
enum { HOPS_PER_START = 1, PLAIN_HOPS_PER_START = 6 };
/* Guesses get half of the slots. More than these would say the same, and the slots would wait for
 * them. */
enum { MOST_GUESSES = 20 };
enum { MAX_BLIND_DESIGNS = 20 };

typedef struct {
    batch_t batch;
    field_t field;
    survey_t survey;
    episodes_t episodes;
    hops_t hops;
    leaps_t leaps;
    race_t race;
    int width;
    /* A round has the race's points, then the hops, and for the survey guesses and a design. */
    int first_hop, first_guess, first_of_design;
    long spent;
    record_t record;
    long starts, hops_refined; /* the former from the survey */
    bool was_warm;
    bool is_warm; /* and has yet to refine the best of those models */
} global_t;

/* Ending. */

/* Where most models fail, descents may be too few to go by. */
static bool is_out_of_patience(const global_t *g) {
    long since = g->record.since;
    bool has_raced = g->race.fruitless >= GENERATIONS * g->race.lanes ||
                     since >= (long)GENERATIONS * ROUNDS_PER_GENERATION * g->width;
    return has_raced && since >= count_for(PATIENCE, &g->field) && since >= g->spent / 2;
}

static bool has_looked_enough(const global_t *g) {
    const model_spec_t *model = &g->batch.context->project->model;
    standing_t standing = race_standing(&g->race);
    int generations = g->race.fruitless / race_generation(&g->race);
    if (standing == STANDING_NONE)
        return false;
    if (is_out_of_patience(g))
        return true;
    if (standing != STANDING_EXPLAINED) {
        bool is_probable = standing == STANDING_LIKELY || g->race.returns > 1;
        return !g->survey.is_emulated && is_probable && generations >= LIKELY_GENERATIONS;
    }

    /* A budget pays for a longer look for rivals, and a posterior needs that. */
    bool is_thorough = model->budget || model->uncertainty == UNCERTAINTY_POSTERIOR;
    if (!g->survey.is_emulated)
        return generations >= (is_thorough ? LIKELY_GENERATIONS : CONTENT_GENERATIONS);
    const member_t *best = survey_best(&g->survey, EFFORT_THOROUGH);
    bool is_refined = best && best->effort != EFFORT_NONE;
    return is_refined && (g->was_warm || episodes_have_looked_out(&g->episodes, is_thorough)) &&
           g->record.since >= count_for(CONTENT_PATIENCE, &g->field);
}

static void explain_empty_round(global_t *g) {
    context_t *context = g->batch.context;
    if (g->field.good.len == 0) {
        context->gave_up = true;
        err_set(&context->reason,
                "no model was found that keeps to the constraints and has an objective; give start "
                "values that do, or narrow the bounds");
    } else if ((double)g->field.tried_count >= g->field.size) {
        err_set(&context->reason, "all models are done");
    }
}

/* Starting refinements. */

static void enter(global_t *g, start_t start) {
    race_enter(&g->race, &start);
    matrix_free(&start.jacobian);
}

static void enter_from_survey(global_t *g, start_t start) {
    g->starts++;
    g->episodes.starts++;
    g->is_warm = false;
    enter(g, start);
}

/* Whether no known minimum is better. */
static bool leads(const global_t *g, const member_t *member) {
    const findings_t *findings = &g->batch.context->findings;
    return findings->minimum_count == 0 ||
           !outcome_beats(&findings->minima[0].outcome, &member->outcome);
}

/* Guesses are cheaper than steps, so on one slot they go on while they gain. */
static effort_t effort_due(const global_t *g, const member_t *best) {
    long left = g->batch.context->allowance - g->spent;
    bool is_late = left <= count_for(LAST_CHANCE, &g->field) * g->width;
    if (leads(g, best) && (is_late || episodes_is_spent(&g->episodes) || g->is_warm))
        return EFFORT_THOROUGH;
    if (misfit_is_near_noise(&best->outcome))
        return EFFORT_THOROUGH;
    return episodes_has_stalled(&g->episodes) || g->width > 1 ? EFFORT_ROUGH : EFFORT_NONE;
}

/* The best of the emulators' models does not wait for a lane that a worse one has. */
static void consider_best_guess(global_t *g) {
    member_t *best = survey_best(&g->survey, EFFORT_THOROUGH);
    effort_t effort = best ? effort_due(g, best) : EFFORT_NONE;
    if (!best || best->effort >= effort || race_holds(&g->race, best->model))
        return;
    if (race_has_room(&g->race) || race_overtake(&g->race, g->survey.lineage, &best->outcome))
        enter_from_survey(g, survey_start_at(&g->survey, best, effort));
}

/* Hops aim at what is left of the misfit. Once that is mostly noise, emulators have the better
 * chance of finding a rival, and get the slots. */
static bool hops_serve(const global_t *g) {
    standing_t standing = race_standing(&g->race);
    bool looks_out = g->survey.is_emulated && standing >= STANDING_LIKELY &&
                     (g->episodes.is_lookout || g->episodes.lookouts == 0);
    return g->hops.base_count > 0 && isinf(g->field.size) && !looks_out;
}

static bool is_hops_turn(const global_t *g) {
    int per_start = g->survey.is_emulated ? HOPS_PER_START : PLAIN_HOPS_PER_START;
    return hops_serve(g) && g->hops_refined < per_start * g->starts;
}

/* With many parameters a descent is dear, so hops stand in for leaps until the answer seems near.
 */
static bool is_leaps_turn(global_t *g) {
    standing_t standing = race_standing(&g->race);
    if (g->survey.is_emulated)
        return leaps_remain(&g->leaps, standing != STANDING_EXPLAINED);
    return (standing >= STANDING_LIKELY || has_looked_enough(g)) && leaps_remain(&g->leaps, false);
}

/* The user's start values, if they have yet to get their descent. */
static member_t *given_start(const global_t *g) {
    const context_t *context = g->batch.context;
    if (g->was_warm || !space_has_start(&context->space))
        return NULL;
    member_t *member = survey_member(&g->survey, context->first_model);
    return member && member->effort == EFFORT_NONE && !member->is_inherited ? member : NULL;
}

/* Returns false if the lane has to wait for more models. */
static bool fill_lane(global_t *g) {
    effort_t effort = g->survey.is_emulated ? EFFORT_ROUGH : EFFORT_THOROUGH;
    start_t start = survey_start(&g->survey, effort);
    if (is_leaps_turn(g)) {
        start.x = leaps_take(&g->leaps);
        start.lineage = g->race.lineage;
        enter(g, start);
        return true;
    }
    if (is_hops_turn(g)) {
        if (!hops_choose(&g->hops, &start))
            return false;
        g->hops_refined++;
        enter(g, start);
        return true;
    }
    member_t *member = survey_best(&g->survey, EFFORT_NONE);
    bool is_for_best_guess = g->survey.is_emulated && g->race.lanes == 1;
    if (!member || g->episodes.design_due > 0 || is_for_best_guess)
        return false;
    member_t *given = given_start(g);
    if (given)
        start = survey_start_at(&g->survey, given, effort);
    else if (g->is_warm || !survey_start_by_trend(&g->survey, effort, &start))
        start = survey_start_at(&g->survey, member, effort);
    enter_from_survey(g, start);
    return true;
}

/* Rounds. */

static void take_round(global_t *g) {
    batch_t *b = &g->batch;
    for (int k = 0; k < b->count; k++) {
        bool is_surveyed = k >= g->first_guess;
        g->spent++;
        g->record.since++;
        record_note(&g->record, &b->outcomes[k], PROGRESS);
        if (is_surveyed || race_lineage_at(&g->race, k) == g->survey.lineage)
            episodes_note(&g->episodes, &b->outcomes[k], is_surveyed);
        if (is_surveyed && batch_is_told(b, k))
            field_note(&g->field, batch_point(b, k), batch_succeeded(b, k));
        if (is_surveyed && batch_succeeded(b, k))
            survey_add(&g->survey, batch_model(b, k), batch_point(b, k), &b->outcomes[k],
                       EFFORT_NONE, k >= g->first_of_design);
    }
    g->episodes.rounds++;
    hops_take(&g->hops, b);
    race_take(&g->race, b);
    batch_clear(b);
}

/* The slots that would idle. */
static int room(const global_t *g) {
    int count = g->batch.count;
    return count == 0 ? g->width : (g->width - count % g->width) % g->width;
}

/* Alone, a design comes whole, and fills its last round. */
static void propose_design(global_t *g) {
    batch_t *b = &g->batch;
    bool is_alone = b->count == 0;
    if (g->spent == 0)
        field_propose_start(&g->field, b);
    int count = room(g);
    if (is_alone) {
        int rounds = (b->count + g->episodes.design_due + g->width - 1) / g->width;
        count = rounds * g->width - b->count;
    }
    episodes_propose_design(&g->episodes, b, count);
}

/* What a free lane is waiting for comes first. */
static void fill_round(global_t *g) {
    batch_t *b = &g->batch;
    bool waits_for_hops = race_has_room(&g->race) && is_hops_turn(g);
    bool waits_for_survey = race_has_room(&g->race) && !is_hops_turn(g);
    int for_survey = waits_for_survey ? room(g) : 0;
    if (g->survey.is_emulated)
        for_survey = (int)fmin(waits_for_hops ? room(g) / 2 : room(g), MOST_GUESSES);
    if (hops_serve(g) && room(g) > for_survey)
        hops_propose(&g->hops, b, room(g) - for_survey);

    g->first_guess = g->first_of_design = b->count;
    if (room(g) == 0)
        return;
    if (g->episodes.design_due == 0) {
        bool is_over = episodes_is_over(&g->episodes);
        if (!is_over)
            survey_guess(&g->survey, b, (int)fmin(room(g), MOST_GUESSES));
        if (is_over || b->count == 0)
            episodes_begin(&g->episodes);
    }
    g->first_of_design = b->count;
    propose_design(g);
}

static void advance(void *state) {
    global_t *g = state;
    batch_t *b = &g->batch;
    g->width = context_width(b->context);
    int for_guesses = g->survey.is_emulated ? (int)fmin(g->width / 2.0, MOST_GUESSES) : 0;
    race_set_width(&g->race, g->width - for_guesses);
    take_round(g);
    if (g->field.good.len == 0 && g->episodes.count >= MAX_BLIND_DESIGNS) {
        b->context->gave_up = true;
        err_set(&b->context->reason, "none of %ld models had an objective", g->spent);
        return;
    }

    if (g->survey.is_emulated)
        consider_best_guess(g);
    bool is_ending = has_looked_enough(g) && !leaps_remain(&g->leaps, false);
    if (is_ending && !race_is_undecided(&g->race))
        return;
    while (!is_ending && race_has_room(&g->race) && !cancel_requested() && fill_lane(g))
        continue;
    race_propose(&g->race, b);
    g->first_hop = g->first_guess = b->count;
    if (!is_ending)
        fill_round(g);
    if (b->count == 0)
        explain_empty_round(g);
}

static int hear(void *state, int index) {
    global_t *g = state;
    int awaited = race_hear(&g->race, &g->batch, index);
    return awaited >= 0 ? awaited : batch_awaits_most(&g->batch, g->first_hop);
}

static void global_adopt(void *state, long model, const value_t *values, outcome_t *outcome) {
    global_t *g = state;
    double *x = batch_vector(&g->batch);
    space_to_unit(&g->batch.context->space, values, x);
    field_mark_tried(&g->field, x);
    field_note(&g->field, x, !isnan(outcome->objective));
    if (isnan(outcome->objective))
        return;
    survey_add(&g->survey, model, x, outcome, EFFORT_NONE, false);
    record_note(&g->episodes.record, outcome, 0);
    g->is_warm = g->was_warm = true;
    const record_t *best = &g->episodes.record;
    g->record = (record_t){best->objective, best->breach, g->record.since + 1};
}

static void *global_create(context_t *context, err_t *err) {
    (void)err;
    global_t *g = xcalloc(1, sizeof *g);
    g->batch = batch_make(context, space_from_unit, advance);
    g->batch.hear = hear;
    g->record = (record_t){INFINITY, INFINITY, 0};
    field_init(&g->field, context);
    survey_init(&g->survey, &g->field);
    g->hops.field = &g->field;
    leaps_init(&g->leaps, &g->survey);
    race_init(&g->race, &g->survey, &g->hops);
    episodes_init(&g->episodes, &g->survey, &g->race);
    return g;
}

static void global_destroy(void *state) {
    global_t *g = state;
    /* A budget may have come before the descent of the best model, whose minimum must be first. */
    race_clear(&g->race);
    member_t *best = survey_best(&g->survey, EFFORT_THOROUGH);
    if (best && leads(g, best)) {
        enter(g, survey_start_at(&g->survey, best, EFFORT_ROUGH));
        race_clear(&g->race);
    }
    leaps_clear(&g->leaps);
    hops_clear(&g->hops);
    survey_clear(&g->survey);
    field_clear(&g->field);
    batch_destroy(state);
}

static const method_t *global_choose(const project_t *project) {
    return search_has_residuals(project) ? NULL : &assisted_global_method;
}

const method_t global_method = {
    .name = "global",
    .traits = METHOD_NEEDS_BOUNDS | METHOD_VARIES_INTEGERS | METHOD_VARIES_CHOICES |
              METHOD_POLISHED | METHOD_FOLLOWS_EDGES,
    .population = method_one_at_a_time,
    .choose = global_choose,
    .create = global_create,
    .ask = batch_ask,
    .tell = batch_tell,
    .adopt = global_adopt,
    .destroy = global_destroy,
};
