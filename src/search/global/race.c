#include "search/global/race.h"

#include "search/effort.h"
#include "search/global/misfit.h"

/* A runner ends when a step promises less than the project's tolerance, or than this share of its
 * objective: in a minimum that may be the best, being within CONTENDER of it, and in any other. */
static const double FINE_GAIN = 0.002;
static const double COARSE_GAIN = 0.04;
static const double CONTENDER = 1.5;
/* Its pace must be so high; higher if it keeps all hops waiting for the only lane; and less if it
 * may be the answer. Beyond that, it must be enough to take it to the lead within HORIZON
 * Jacobians. */
static const double LEAST_PACE = 0.04;
static const double LONE_PACE = 0.1;
static const double FINE_PACE = 0.008;
static const double HORIZON = 8;
enum { MOST_ROUNDS = 80, MOST_ROUNDS_PER_AXIS = 4 };
/* A lane holds a Jacobian and so many trial steps. */
enum { TRIALS = 2 };
enum { LEAST_GENERATION = 4 };
/* The share by which a minimum must be lower than the best to count as progress. */
static const double MARGIN = 0.01;

static context_t *context_of(const race_t *race) {
    return race->survey->field->context;
}

/* NULL if there is none. */
static const outcome_t *best_minimum(const race_t *race) {
    const findings_t *findings = &context_of(race)->findings;
    return findings->minimum_count > 0 ? &findings->minima[0].outcome : NULL;
}

/* The best of that and of where the runners are. */
static const outcome_t *leader(const race_t *race) {
    const outcome_t *best = best_minimum(race);
    for (const refinement_t *r = race->runners; r < race->runners + race->count; r++)
        if (r->at.values && (!best || outcome_beats(&r->at.outcome, best)))
            best = &r->at.outcome;
    return best;
}

static bool contends(const outcome_t *outcome, const outcome_t *best) {
    return !best || best->breach > 0 || outcome->objective < CONTENDER * best->objective;
}

static int lane_size(const race_t *race) {
    return space_dimensions(&context_of(race)->project->model, SPACE_REAL) + TRIALS;
}

void race_init(race_t *race, survey_t *survey, hops_t *hops) {
    *race = (race_t){.survey = survey, .hops = hops, .lanes = 1, .width = 1, .weighed = INFINITY};
}

void race_set_width(race_t *race, int width) {
    race->width = width;
    race->lanes = (int)fmax(1, fmin(width / (double)lane_size(race), MOST_LANES));
}

int race_generation(const race_t *race) {
    return race->lanes > LEAST_GENERATION ? race->lanes : LEAST_GENERATION;
}

standing_t race_standing(const race_t *race) {
    if (!best_minimum(race))
        return STANDING_NONE;
    if (race->is_noise || (race->is_mostly_noise && race->returns > 0))
        return STANDING_EXPLAINED;
    return race->is_mostly_noise ? STANDING_LIKELY : STANDING_DOUBTFUL;
}

/* Sizes the next round of a runner, which will go on from this outcome or one no better. */
static void plan(race_t *race, refinement_t *r, const outcome_t *from) {
    double tolerance = 0;
    if (from) {
        if (misfit_is_near_noise(from))
            r->effort = EFFORT_THOROUGH;
        bool is_fine = r->effort == EFFORT_THOROUGH && contends(from, best_minimum(race));
        tolerance = (is_fine ? FINE_GAIN : COARSE_GAIN) * from->objective;
        /* Without deviations it goes with the misfit, and it is dear to work out. */
        if (from->objective < race->weighed / 2) {
            race->weighed = from->objective;
            race->tolerance = effort_tolerance(context_of(race)->project, from);
        }
    }
    int width = race->width / race->lanes;
    refinement_plan(r, fmax(tolerance, race->tolerance), width);
}

/* Leaving. */

static void withdraw(race_t *race, refinement_t *r) {
    refinement_clear(r);
    memmove(r, r + 1, (size_t)(race->runners + --race->count - r) * sizeof *r);
}

static int find_known_minimum(const race_t *race, const refinement_t *r, bool at_end) {
    const findings_t *findings = &context_of(race)->findings;
    for (int i = 0; i < findings->minimum_count; i++) {
        const known_model_t *minimum = &findings->minima[i];
        if ((at_end || outcome_beats(&minimum->outcome, &r->at.outcome)) &&
            refinement_leads_to(r, minimum, at_end))
            return i;
    }
    return -1;
}

/* `same` is the known minimum that a runner has come to, or -1. */
static void note_arrival(race_t *race, const refinement_t *r, int same) {
    race->fruitless += r->number >= race->found_at;
    race->returns += same == 0 && r->lineage != race->lineage;
}

static void note_minimum(race_t *race, const refinement_t *r) {
    context_t *context = context_of(race);
    const outcome_t *end = &r->at.outcome;
    int same = findings_minimum_near(&context->findings, &context->space, r->at.values);
    if (same < 0)
        same = find_known_minimum(race, r, true);
    note_arrival(race, r, same);

    const outcome_t *best = best_minimum(race);
    if (!best || outcome_beats(end, best)) {
        race->is_noise = misfit_is_noise(context->project, end);
        race->is_mostly_noise = misfit_is_mostly_noise(end);
        double margin = fmax(MARGIN * end->objective, race->tolerance);
        if (!best || best->breach > 0 || end->objective + margin < best->objective) {
            race->found_at = race->begun;
            race->fruitless = 0;
        }
        if (same != 0) {
            race->lineage = r->lineage;
            race->returns = 0;
        }
    }
    findings_add_minimum(&context->findings, context->project, &r->at, same);
    member_t *member = survey_member(race->survey, r->at.model);
    if (member)
        member->effort = r->effort;
}

static bool lags(const race_t *race, const refinement_t *r) {
    const outcome_t *own = &r->at.outcome, *lead = leader(race);
    double floor = misfit_floor(lead);
    double behind = log((own->objective - floor) / (lead->objective - floor));
    double needed = r->effort == EFFORT_THOROUGH && contends(own, lead) ? FINE_PACE : LEAST_PACE;
    if (race->lanes == 1 && !misfit_is_near_noise(own))
        needed = LONE_PACE;
    return lead->breach == 0 && refinement_pace(r, floor) < needed + behind / HORIZON;
}

/* Returns whether a runner goes on. If not, all that it has shown has been noted. */
static bool judge(race_t *race, refinement_t *r) {
    if (!r->at.values) {
        race->fruitless += r->count == 0;
        return r->count > 0;
    }
    int known = find_known_minimum(race, r, false);
    if (known >= 0) {
        note_arrival(race, r, known);
        hops_forget(race->hops, r);
        return false;
    }
    bool is_late = r->rounds > MOST_ROUNDS + MOST_ROUNDS_PER_AXIS * r->field->dimensions;
    bool ends = r->count == 0 || is_late || lags(race, r);
    if (ends || r->jacobians > 1)
        hops_note(race->hops, r);
    if (ends)
        note_minimum(race, r);
    return !ends;
}

void race_clear(race_t *race) {
    for (const refinement_t *r = race->runners; r < race->runners + race->count; r++)
        if (&r->at.outcome == leader(race))
            note_minimum(race, r);
    while (race->count > 0)
        withdraw(race, race->runners);
}

/* Running. */

void race_enter(race_t *race, const start_t *start) {
    refinement_t *r = &race->runners[race->count++];
    *r = refinement_make(race->survey->field, start, race->width / race->lanes);
    r->number = race->begun++;
    plan(race, r, start->outcome);
    if (!judge(race, r))
        withdraw(race, r);
}

bool race_overtake(race_t *race, int lineage, const outcome_t *outcome) {
    refinement_t *worst = NULL;
    for (refinement_t *r = race->runners; r < race->runners + race->count; r++)
        if (r->lineage == lineage && r->at.values &&
            outcome_beats(worst ? &worst->at.outcome : outcome, &r->at.outcome))
            worst = r;
    if (worst)
        withdraw(race, worst);
    return worst != NULL;
}

bool race_holds(const race_t *race, long model) {
    for (const refinement_t *r = race->runners; r < race->runners + race->count; r++)
        if (r->at.values && r->at.model == model)
            return true;
    return false;
}

int race_lineage_at(const race_t *race, int index) {
    for (const refinement_t *r = race->runners; r < race->runners + race->count; r++)
        if (refinement_has_point(r, index))
            return r->lineage;
    return -1;
}

bool race_is_undecided(const race_t *race) {
    for (const refinement_t *r = race->runners; r < race->runners + race->count; r++)
        if (race->lanes == 1 || (r->at.values && contends(&r->at.outcome, best_minimum(race))))
            return true;
    return false;
}

void race_propose(race_t *race, batch_t *batch) {
    for (int i = 0; i < race->count; i++)
        refinement_propose(&race->runners[i], batch);
}

int race_hear(race_t *race, const batch_t *batch, int index) {
    int awaited = -1;
    for (int i = race->count - 1; i >= 0; i--) {
        int own = refinement_hear(&race->runners[i], batch, index);
        if (own >= 0)
            awaited = own;
    }
    return awaited;
}

void race_take(race_t *race, const batch_t *batch) {
    for (refinement_t *r = race->runners; r < race->runners + race->count; r++) {
        int steps = descent_state(r->descent).steps;
        plan(race, r, refinement_best(r, batch));
        refinement_follow(r, batch);
        for (int k = r->first; k < r->first + steps; k++)
            if (batch_succeeded(batch, k) && survey_learns_from(race->survey, r->lineage))
                survey_add(race->survey, batch_model(batch, k), batch_point(batch, k),
                           &batch->outcomes[k], r->effort, false);
    }
    for (int i = 0; i < race->count;) {
        if (judge(race, &race->runners[i]))
            i++;
        else
            withdraw(race, &race->runners[i]);
    }
}
