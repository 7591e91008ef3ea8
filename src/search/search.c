/* The driver that all modes share: numbering, the order of results, and the polish. */
#include "search/search.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/queue.h>

#include "search/modes.h"

/* A local method's last round is a model or two per axis and a few steps. A failure within that
 * many models of the end counts as beside the result; a longer memory would raise false alarms. */
enum { LAST_ROUND_PER_AXIS = 2, LAST_ROUND_STEPS = 4 };

/* A model that the method has not heard about. */
typedef struct pending {
    TAILQ_ENTRY(pending) link;
    long model;
    bool finished; /* the outcome is there */
    outcome_t outcome;
    value_t values[];
} pending_t;

struct search {
    context_t context;
    const method_t *method;
    void *state;
    bool sweep;
    bool polishing;
    bool done;

    long asked;
    long first_model;              /* of the present method */
    long last_failure;             /* the last model without an objective, or -1 */
    TAILQ_HEAD(, pending) pending; /* in model order */

    value_t *best_values;
    double best_objective;
    long best_model;
};

static size_t values_size(const search_t *s) {
    return (size_t)s->context.project->model.parameter_count * sizeof(value_t);
}

/* The context must have its space and population. */
static int begin_method(search_t *s, const method_t *method, err_t *err) {
    context_t *context = &s->context;
    context->fd = -1;
    if (method_has(method, METHOD_SWEEP))
        err_set(&context->reason, "all models are done");
    else
        err_set(&context->reason, "the search has converged");

    s->method = method;
    s->first_model = s->asked;
    if (method->create)
        s->state = method->create(context, err);
    else
        s->state = context;
    return s->state ? 0 : -1;
}

static void end_method(search_t *s) {
    if (s->state && s->method->destroy)
        s->method->destroy(s->state);
    s->state = NULL;
    s->context.fd = -1;
    space_clear(&s->context.space);
}

search_t *search_create(const project_t *project, long slots, err_t *err) {
    search_t *s = xcalloc(1, sizeof *s);
    s->context = (context_t){
        .project = project,
        .rng = gsl_rng_alloc(gsl_rng_mt19937),
        .population = modes_population(project),
        .slots = slots,
        .reproducible = project->model.reproducible,
    };
    gsl_rng_set(s->context.rng, (unsigned long)project->model.seed);
    space_init(&s->context.space, &project->model, NULL, SPACE_ALL);

    s->sweep = search_is_sweep(project);
    s->last_failure = -1;
    TAILQ_INIT(&s->pending);
    s->best_values = xcalloc((size_t)project->model.parameter_count, sizeof(value_t));
    s->best_objective = INFINITY;

    if (begin_method(s, modes_find(project), err) < 0) {
        search_destroy(s);
        return NULL;
    }
    return s;
}

static void add_pending(search_t *s, const value_t *values) {
    pending_t *pending = xcalloc(1, sizeof *pending + values_size(s));
    pending->model = s->asked;
    memcpy(pending->values, values, values_size(s));
    TAILQ_INSERT_TAIL(&s->pending, pending, link);
}

static pending_t *find_pending(search_t *s, long model) {
    pending_t *pending;
    TAILQ_FOREACH (pending, &s->pending, link)
        if (pending->model == model)
            return pending;
    return NULL;
}

static void free_pending(pending_t *pending) {
    residuals_clear(&pending->outcome.residuals);
    free(pending);
}

void search_destroy(search_t *s) {
    if (!s)
        return;
    end_method(s);

    pending_t *pending = TAILQ_FIRST(&s->pending);
    while (pending) {
        pending_t *next = TAILQ_NEXT(pending, link);
        free_pending(pending);
        pending = next;
    }
    gsl_rng_free(s->context.rng);
    buf_free(&s->context.fit);
    free(s->best_values);
    free(s);
}

/* Of equal models the earlier one wins, so that the order of telling does not matter. */
static bool is_best(const search_t *s, const pending_t *pending) {
    if (pending->outcome.objective == s->best_objective)
        return pending->model < s->best_model;
    return pending->outcome.objective < s->best_objective;
}

/* Hands a finished model to the method, and forgets it. */
static void deliver(search_t *s, pending_t *pending) {
    if (is_best(s, pending)) {
        s->best_objective = pending->outcome.objective;
        s->best_model = pending->model;
        memcpy(s->best_values, pending->values, values_size(s));
    }
    if (isnan(pending->outcome.objective) && pending->model > s->last_failure)
        s->last_failure = pending->model;

    if (s->method->tell)
        s->method->tell(s->state, pending->model - s->first_model, pending->values,
                        &pending->outcome);
    TAILQ_REMOVE(&s->pending, pending, link);
    free_pending(pending);
}

void search_tell(search_t *s, long model, outcome_t *outcome) {
    pending_t *pending = find_pending(s, model);
    if (!pending) {
        residuals_clear(&outcome->residuals);
        return;
    }

    pending->finished = true;
    pending->outcome = *outcome;
    outcome->residuals = (residuals_t){0};
    if (s->context.project->model.maximize)
        pending->outcome.objective = -outcome->objective;

    bool order_matters = s->context.reproducible && s->method->tell;
    if (!order_matters)
        deliver(s, pending);
}

/* Delivers the oldest model, if it has finished. Returns whether it did. */
static bool deliver_oldest(search_t *s) {
    /* While an external program is thinking, telling it more would depend on timing. */
    if (s->context.fd >= 0)
        return false;

    pending_t *oldest = TAILQ_FIRST(&s->pending);
    /* NOLINTNEXTLINE(clang-analyzer-unix.Malloc): it misses that TAILQ_REMOVE moves the head. */
    if (!oldest || !oldest->finished)
        return false;
    deliver(s, oldest);
    return true;
}

static bool should_polish(const search_t *s) {
    bool still_to_do = s->context.project->model.polish && !s->polishing;
    return still_to_do && isfinite(s->best_objective);
}

static int begin_polish(search_t *s, err_t *err) {
    context_t *context = &s->context;
    const method_t *polisher = modes_polisher(context->project);

    end_method(s);
    s->polishing = true;
    space_init(&context->space, &context->project->model, s->best_values, SPACE_REAL);
    context->population = polisher->population(context->project, context->space.count);
    return begin_method(s, polisher, err);
}

/* A local method knows where the bounds are, but cannot follow the edge of a constraint. */
static bool may_be_trapped(const search_t *s) {
    if (!method_has(s->method, METHOD_LOCAL) || s->context.gave_up)
        return false;
    long last_round = (long)LAST_ROUND_PER_AXIS * s->context.space.count + LAST_ROUND_STEPS;
    return s->last_failure >= s->first_model && s->asked - s->last_failure <= last_round;
}

static void end_search(search_t *s) {
    s->done = true;
    if (!may_be_trapped(s))
        return;

    buf_cut(&s->context.fit, 0);
    err_set(&s->context.reason,
            "the search has ended beside models that fail or break a constraint, and better ones "
            "may lie along that edge; write it as 'min' or 'max', or use cmaes");
}

ask_t search_ask(search_t *s, value_t *values, err_t *err) {
    while (!s->done) {
        ask_t answer = s->method->ask(s->state, s->asked - s->first_model, values, err);
        if (answer == ASK_ERROR)
            return ASK_ERROR;
        if (answer == ASK_MODEL) {
            if (!s->sweep)
                add_pending(s, values);
            s->asked++;
            return ASK_MODEL;
        }

        /* The method has nothing to propose, which one more result may change. */
        if (deliver_oldest(s))
            continue;
        if (answer == ASK_WAIT || !TAILQ_EMPTY(&s->pending))
            return ASK_WAIT;

        if (!should_polish(s))
            end_search(s);
        else if (begin_polish(s, err) < 0)
            return ASK_ERROR;
    }
    return ASK_DONE;
}

int search_fd(const search_t *s) {
    return s->context.fd;
}

const char *search_reason(const search_t *s) {
    return s->context.reason.text;
}

/* A polish that gives up leaves the result of the search before it standing. */
bool search_succeeded(const search_t *s) {
    return !s->context.gave_up || s->polishing;
}

const char *search_fit(const search_t *s) {
    return buf_text(&s->context.fit);
}
