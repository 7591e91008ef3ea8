/* The driver that all modes share: numbering, the order of results, and the change of stages. */
#include "search/search.h"

#include <gsl/gsl_statistics_double.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "search/effort.h"
#include "search/rounding.h"
#include "search/stages.h"
#include "search/uncertainty/report.h"
#include "util/cancel.h"

/* The residuals of the models to be adopted take at most 160 MB. Past that, the worst go. */
enum { MAX_HELD_RESIDUALS = 20000000 };
/* A model that is not awaited is held back for so many rounds, in which it has most likely ended.
 */
enum { MOST_ROUNDS_LATE = 5 };

/* A model that the method has not heard about. */
typedef struct pending {
    TAILQ_ENTRY(pending) link;
    long model, round;
    bool finished; /* the outcome is there */
    bool is_bare;  /* its residuals have been dropped */
    outcome_t outcome;
    value_t values[];
} pending_t;

typedef TAILQ_HEAD(pending_list, pending) pending_list_t;

struct search {
    context_t context;
    stages_t stages;
    void *state; /* of the stage's method */
    bool sweep;
    bool done;

    long asked;
    rounds_t rounds;
    pending_list_t pending; /* in model order */
    pending_list_t held;    /* for each stage to adopt: the warm models, or all up to a restart */
    size_t held_residuals;
};

static size_t values_size(const search_t *s) {
    return (size_t)s->context.project->model.parameter_count * sizeof(value_t);
}

static void free_pending(pending_t *pending) {
    outcome_clear(&pending->outcome);
    free(pending);
}

static void free_list(pending_list_t *list) {
    pending_t *pending = TAILQ_FIRST(list);
    while (pending) {
        pending_t *next = TAILQ_NEXT(pending, link);
        free_pending(pending);
        pending = next;
    }
    TAILQ_INIT(list);
}

static void set_noise(const search_t *s, outcome_t *outcome) {
    rounding_set_noise(s->context.project, &s->context.findings, outcome);
}

static bool is_barred(const search_t *s, const outcome_t *outcome) {
    const method_t *method = s->stages.method;
    if (!(outcome->breach > 0) || method_has(method, METHOD_RANKS))
        return false;
    return !method_has(method, METHOD_FOLLOWS_EDGES) ||
           findings_breaks_stepped(&s->context.findings, s->context.project, outcome);
}

/* Gives a model that breaks a constraint the objective that suits the method. */
static void suit_to(const search_t *s, outcome_t *outcome) {
    if (is_barred(s, outcome))
        outcome->objective = NAN;
    else if (method_has(s->stages.method, METHOD_RANKS))
        outcome->objective = outcome_rank(outcome);
}

static void set_width(search_t *s) {
    const search_setup_t *setup = &s->stages.setup;
    s->context.width = 1;
    for (int i = 0; i < setup->width_count && setup->widths[i].first_model <= s->asked; i++)
        s->context.width = setup->widths[i].models;
}

void search_set_widths(search_t *s, const width_t *widths, int count) {
    s->stages.setup.widths = widths;
    s->stages.setup.width_count = count;
    set_width(s);
}

static int begin_method(search_t *s, err_t *err) {
    const method_t *method = s->stages.method;
    set_noise(s, &s->context.findings.best.outcome);
    s->state = method->create ? method->create(&s->context, err) : &s->context;
    if (!s->state)
        return -1;

    const pending_t *held;
    TAILQ_FOREACH (held, &s->held, link) {
        if (!method->adopt || cancel_requested())
            break;
        if (held->is_bare && !method_has(method, METHOD_USERS_OWN))
            continue;
        outcome_t outcome = outcome_copy(&held->outcome, s->context.project);
        suit_to(s, &outcome);
        method->adopt(s->state, held->model, held->values, &outcome);
        outcome_clear(&outcome);
    }
    return 0;
}

static void end_method(search_t *s) {
    if (s->state && s->stages.method->destroy)
        s->stages.method->destroy(s->state);
    s->state = NULL;
    s->context.fd = -1;
}

/* GSL's Mersenne Twister puts 4357 in the place of the seed 0, so 4357 gets the state that is left
 * over: that of 0, which any multiple of 2^32 gives. */
static void seed_generator(gsl_rng *rng, unsigned long seed) {
    enum { STANDS_FOR_ZERO = 4357 };
    gsl_rng_set(rng, seed == STANDS_FOR_ZERO ? UINT32_MAX + 1UL : seed);
}

search_t *search_create(const project_t *project, search_setup_t setup, err_t *err) {
    search_t *s = xcalloc(1, sizeof *s);
    s->context = (context_t){
        .project = project,
        .rng = gsl_rng_alloc(gsl_rng_mt19937),
        .first_own = setup.warm.count,
        .reproducible = project->model.reproducible,
    };
    seed_generator(s->context.rng, (unsigned long)project->model.seed);
    s->stages = (stages_t){.context = &s->context, .setup = setup};
    s->sweep = search_is_sweep(project);
    TAILQ_INIT(&s->pending);
    TAILQ_INIT(&s->held);

    set_width(s);
    stages_next(&s->stages, 0);
    if (begin_method(s, err) < 0) {
        search_destroy(s);
        return NULL;
    }
    return s;
}

void search_destroy(search_t *s) {
    if (!s)
        return;
    end_method(s);
    free_list(&s->pending);
    free_list(&s->held);
    buf_free(&s->rounds.records);
    gsl_rng_free(s->context.rng);
    space_clear(&s->context.space);
    findings_clear(&s->context.findings);
    stages_clear(&s->stages);
    free(s);
}

static pending_t *add_pending(search_t *s, long model, const value_t *values) {
    pending_t *pending = xcalloc(1, sizeof *pending + values_size(s));
    pending->model = model;
    pending->round = effort_ask(&s->rounds, context_width(&s->context));
    memcpy(pending->values, values, values_size(s));
    TAILQ_INSERT_TAIL(&s->pending, pending, link);
    return pending;
}

static pending_t *find_pending(search_t *s, long model) {
    pending_t *pending;
    TAILQ_FOREACH (pending, &s->pending, link)
        if (pending->model == model)
            return pending;
    return NULL;
}

/* Of equal models the earlier one wins, so that the order of telling does not matter. */
static bool is_best(const known_model_t *best, const pending_t *pending) {
    if (isnan(pending->outcome.objective))
        return false;
    if (!best->values || outcome_beats(&pending->outcome, &best->outcome))
        return true;
    return !outcome_beats(&best->outcome, &pending->outcome) && pending->model < best->model;
}

static void drop_worse_half(search_t *s) {
    double *ranks = NULL;
    size_t count = 0;
    pending_t *held;
    TAILQ_FOREACH (held, &s->held, link) {
        if (held->outcome.residuals.count && !isnan(held->outcome.objective)) {
            ranks = xgrow(ranks, count, sizeof *ranks);
            ranks[count++] = outcome_rank(&held->outcome);
        }
    }
    double median = gsl_stats_median(ranks, 1, count);
    free(ranks);
    TAILQ_FOREACH (held, &s->held, link) {
        if (held->outcome.residuals.count && !(outcome_rank(&held->outcome) < median)) {
            s->held_residuals -= held->outcome.residuals.count;
            residuals_clear(&held->outcome.residuals);
            held->is_bare = true;
        }
    }
}

static void hold(search_t *s, pending_t *model) {
    TAILQ_INSERT_TAIL(&s->held, model, link);
    s->held_residuals += model->outcome.residuals.count;
    if (s->held_residuals > MAX_HELD_RESIDUALS)
        drop_worse_half(s);
}

/* Takes a finished model off the list, and shows it to the findings and the stages. */
static void note(search_t *s, pending_t *pending) {
    outcome_t *outcome = &pending->outcome;
    if (!isnan(outcome->objective))
        findings_see_outputs(&s->context.findings, &outcome->residuals);
    set_noise(s, outcome);
    effort_hear(&s->rounds, pending->model, pending->round, outcome);
    stages_note(&s->stages, pending->model, pending->values, outcome,
                is_barred(s, outcome) || isnan(outcome->objective));
    TAILQ_REMOVE(&s->pending, pending, link);
}

/* Hands a finished model to the method, and forgets it. */
static void deliver(search_t *s, pending_t *pending) {
    const method_t *method = s->stages.method;
    note(s, pending);
    if (s->stages.stage == STAGE_WARM) {
        hold(s, pending);
        return;
    }
    suit_to(s, &pending->outcome);
    bool is_of_this_stage = s->state && pending->model >= s->context.first_model;
    if (method->tell && is_of_this_stage)
        method->tell(s->state, pending->model - s->context.first_model, pending->values,
                     &pending->outcome);
    free_pending(pending);
}

static void finish(search_t *s, pending_t *pending, outcome_t *outcome) {
    const project_t *project = s->context.project;
    pending->finished = true;
    pending->outcome = outcome_take(outcome);
    pending->outcome.noise = fmax(outcome->noise, project->model.noise);
    if (project->model.maximize)
        pending->outcome.objective = -outcome->objective;

    known_model_t *best = &s->context.findings.best;
    if (is_best(best, pending))
        known_model_set(best, project, pending->model, pending->values, &pending->outcome);
}

void search_tell(search_t *s, long model, outcome_t *outcome) {
    pending_t *pending = find_pending(s, model);
    if (!pending) {
        outcome_clear(outcome);
        return;
    }
    finish(s, pending, outcome);
    bool order_matters = s->context.reproducible && s->stages.method->tell;
    if (!order_matters && s->stages.stage != STAGE_WARM)
        deliver(s, pending);
}

bool search_substitute(search_t *s, long model, const value_t *values) {
    pending_t *pending = find_pending(s, model);
    if (!pending || !method_has(s->stages.method, METHOD_SWEEP | METHOD_TAKES_SUBSTITUTES))
        return false;
    memcpy(pending->values, values, values_size(s));
    return true;
}

bool search_is_foregone(const search_t *s, long model, bool has_matched) {
    const method_t *method = s->stages.method;
    if (s->context.first_own > 0 || s->context.first_model > 0)
        return false;
    if (method_has(method, METHOD_SWEEP))
        return true;
    if (method_has(method, METHOD_USERS_OWN))
        return has_matched;
    if (model == 0) /* the start */
        return method_has(method, METHOD_LOCAL | METHOD_RANKS) ||
               space_has_start(&s->context.space);
    return has_matched && method_has(method, METHOD_RANKS) && model < s->context.population;
}

void search_abandon(search_t *s) {
    end_method(s);
    free_list(&s->pending);
    free_list(&s->held);
    s->held_residuals = 0;
    buf_free(&s->rounds.records);
    s->rounds = (rounds_t){0};
}

void search_adopt(search_t *s, long model, const value_t *values, outcome_t *outcome) {
    pending_t *adopted = add_pending(s, model, values);
    finish(s, adopted, outcome);
    note(s, adopted);
    s->rounds.heard = -1; /* their own rounds are not known, so they are counted as full ones */
    hold(s, adopted);
}

int search_restart(search_t *s, long first_model, err_t *err) {
    /* With the old seed, the method would draw the points that it has had. The large odd number
     * keeps this seed from being another that a user is likely to give. */
    enum { SEED_STRIDE = 1000003 };
    unsigned long seed = (unsigned long)s->context.project->model.seed;
    seed_generator(s->context.rng, seed + SEED_STRIDE * (unsigned long)first_model);
    s->rounds.heard = s->rounds.rounds;
    s->asked = first_model;
    set_width(s);
    s->done = !stages_restart(&s->stages, s->asked);
    return s->done ? 0 : begin_method(s, err);
}

/* Delivers the model that the method awaits, or else the oldest, if that has finished. Returns
 * whether it did. */
static bool deliver_next(search_t *s) {
    /* While an external program is thinking, telling it more would depend on timing. */
    if (s->context.fd >= 0)
        return false;

    pending_t *next = TAILQ_FIRST(&s->pending);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that TAILQ_REMOVE moves the head. */
    if (next && s->context.awaited >= 0 && s->rounds.rounds - next->round < MOST_ROUNDS_LATE)
        next = find_pending(s, s->context.first_model + s->context.awaited);
    if (!next || !next->finished)
        return false;
    deliver(s, next);
    return true;
}

static ask_t ask_method(search_t *s, value_t *values, err_t *err) {
    if (s->stages.stage != STAGE_WARM)
        return s->stages.method->ask(s->state, s->asked - s->context.first_model, values, err);
    size_t count = (size_t)s->context.project->model.parameter_count;
    memcpy(values, s->stages.setup.warm.values + (size_t)s->asked * count, values_size(s));
    return ASK_MODEL;
}

/* A method that has spent its allowance draws what conclusions it can from its last round. Returns
 * whether it would go on. */
static bool would_go_on(search_t *s, value_t *values) {
    const method_t *method = s->stages.method;
    if (s->stages.stage == STAGE_WARM)
        return false;
    if (!method_has(method, METHOD_LOCAL) && s->stages.stage < STAGE_JACOBIAN)
        return !s->sweep;
    err_t ignored;
    return ask_method(s, values, &ignored) != ASK_DONE;
}

/* Where a stage begins depends on the best model, which any that is open may become. So only a
 * search that need not be reproducible leaves some open. */
static bool holds_up_next_stage(const search_t *s) {
    const pending_t *last = TAILQ_LAST(&s->pending, pending_list);
    bool is_forgone = s->context.forgoes_open && !s->context.reproducible;
    return last && last->model >= s->context.first_model && !is_forgone;
}

ask_t search_ask(search_t *s, value_t *values, err_t *err) {
    while (!s->done) {
        if (cancel_requested())
            return ASK_WAIT;
        s->context.awaited = -1;
        s->context.forgoes_open = false;
        bool spent = s->asked >= s->stages.end;
        ask_t answer = spent ? ASK_DONE : ask_method(s, values, err);
        if (answer == ASK_ERROR)
            return ASK_ERROR;
        if (answer == ASK_MODEL) {
            if (!s->sweep)
                add_pending(s, s->asked, values);
            s->asked++;
            set_width(s);
            return ASK_MODEL;
        }

        /* The method has nothing to propose, which one more result may change. */
        if (deliver_next(s))
            continue;
        if (answer == ASK_WAIT || holds_up_next_stage(s))
            return ASK_WAIT;

        stages_close(&s->stages, s->asked, spent && would_go_on(s, values));
        end_method(s);
        s->done = !stages_next(&s->stages, s->asked);
        if (!s->done && begin_method(s, err) < 0)
            return ASK_ERROR;
    }
    return ASK_DONE;
}

/* Models of an earlier stage can be open only if that stage did not hold cheap parameters. */
bool search_holds_cheap(const search_t *s, long model) {
    return model >= s->context.first_model && method_has(s->stages.method, METHOD_HOLDS_CHEAP);
}

strings_t *search_outputs(search_t *s) {
    return &s->context.findings.outputs;
}

int search_fd(const search_t *s) {
    return s->context.fd;
}

const char *search_reason(const search_t *s) {
    /* A finished sweep that is resumed is not stepped through, so its stage never ends. */
    if (!*s->stages.reason.text)
        return s->context.reason.text;
    return s->stages.reason.text;
}

bool search_succeeded(const search_t *s) {
    return !s->stages.gave_up;
}

bool search_owes_polish(const search_t *s) {
    return stages_owe_polish(&s->stages);
}

void search_report(search_t *s, artefacts_t *artefacts) {
    const project_t *project = s->context.project;
    const known_model_t *best = &s->context.findings.best;
    if (s->sweep || !best->values || project_has_front(project))
        return;
    /* A limit may have ended the search with their last model. */
    while (s->stages.stage == STAGE_REPEATS && deliver_next(s))
        continue;
    report_findings(project, &s->context.findings, s->done, artefacts);
    const pending_t *held_back;
    long finished = s->asked;
    TAILQ_FOREACH (held_back, &s->pending, link) {
        if (held_back->finished)
            effort_hear(&s->rounds, held_back->model, held_back->round, &held_back->outcome);
        else
            finished--;
    }
    if (search_has_residuals(project))
        effort_report(&s->rounds, project, &best->outcome, finished, &artefacts->fit);
}
