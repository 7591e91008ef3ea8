/* What a mode implements.
 *
 * To add a mode, define a method_t in a file in modes/, list the file in files.mk, and give the
 * method a row in modes.c. Nothing else knows a mode by name: where modes differ, add a trait or a
 * hook. batch.h serves methods that work in rounds, and population.h those that never wait.
 */
#ifndef TASKFARM_SEARCH_METHOD_H
#define TASKFARM_SEARCH_METHOD_H

#include <gsl/gsl_rng.h>

#include "search/findings.h"
#include "search/search.h"

/* Owned by the driver, and shared with the method for as long as that lives. */
typedef struct {
    const project_t *project;
    space_t space;
    gsl_rng *rng;
    long population;       /* as the method began; see context_population */
    long least_population; /* the user's, or the mode's default */
    long width;            /* how many models the slots hold at present */
    bool reproducible;
    long first_model; /* the number of the method's first */
    long first_own;   /* that of the first model that is no warm one */
    long allowance;   /* how many models it may spend; LONG_MAX without a budget */
    findings_t findings;

    /* The method fills in the rest. */
    err_t reason; /* why the search has ended, if the default will not do */
    bool gave_up;
    int fd; /* see search_fd */
    /* With ASK_WAIT: the index of the model that it needs next, if that is not the oldest that it
     * has yet to hear of. A reproducible search then does not wait for older ones. */
    long awaited;
    /* With ASK_DONE: it has no use for the models that are still open. */
    bool forgoes_open;
} context_t;

/* How many models a method that can do with one at a time should propose at once. */
static inline int context_width(const context_t *context) {
    enum { WIDEST = 100000 };
    long given = context->project->model.population;
    long width = given ? given : context->width;
    return width < WIDEST ? (int)width : WIDEST;
}

/* The user's, or the mode's default, or the present width if that is more. To replay alike, a
 * method reads it only when it is about to propose. */
static inline int context_population(const context_t *context) {
    int width = context_width(context);
    return context->least_population > width ? (int)context->least_population : width;
}

/* It fits method_t, as the population of such a method. */
static inline long method_one_at_a_time(const project_t *project, int dimensions) {
    (void)project;
    (void)dimensions;
    return 1;
}

enum {
    /* It proposes the same models whatever their results. */
    METHOD_SWEEP = 1 << 0,
    /* The project spells out its models, so nothing has to vary and `population` has no effect. */
    METHOD_LISTED = 1 << 1,
    METHOD_NEEDS_BOUNDS = 1 << 2,
    METHOD_NEEDS_RESIDUALS = 1 << 3,
    /* It cannot run without one of its own keys. */
    METHOD_NEEDS_KEY = 1 << 4,
    METHOD_VARIES_INTEGERS = 1 << 5,
    METHOD_VARIES_CHOICES = 1 << 6,
    /* It descends from one point: it can polish, and the edge of a constraint can trap it. */
    METHOD_LOCAL = 1 << 8,
    /* It starts again elsewhere while a budget remains. */
    METHOD_RESTARTS = 1 << 9,
    /* A fit ends with a polish, asked for or not. */
    METHOD_POLISHED = 1 << 10,
    /* It goes by the order of the objectives alone, and gets outcome_rank for them. */
    METHOD_RANKS = 1 << 11,
    /* It gets infeasible models as they are. To a method that does neither, they have failed. */
    METHOD_FOLLOWS_EDGES = 1 << 12,
    /* It sets the cheap parameters itself. */
    METHOD_HOLDS_CHEAP = 1 << 13,
    /* The user chooses the models, so none is added for errors that were not asked for. */
    METHOD_USERS_OWN = 1 << 14,
    /* Its `tell` learns from the values that it is given, which may be others than it proposed. */
    METHOD_TAKES_SUBSTITUTES = 1 << 15,
    /* It draws its models from the priors, or else evenly within the bounds. */
    METHOD_DRAWS = 1 << 16,
    /* Its models are there for their Sobol indices. */
    METHOD_FINDS_INDICES = 1 << 17,
    /* It is a search that takes several objectives. */
    METHOD_FINDS_FRONTS = 1 << 18,
};

/* Only `name`, `population` and `ask` are required. */
typedef struct method {
    const char *name;
    unsigned traits;
    /* The keys of `model` that no other mode takes, ending with NULL. */
    const char *const *own_keys;

    /* Refuses a project for reasons that the traits do not cover. */
    int (*check)(const project_t *project, err_t *err);
    /* The default population. For a sweep it is the number of models, or 0 if there is no end. */
    long (*population)(const project_t *project, int dimensions);
    /* How many models usually run at once. Without it, the population does. */
    long (*width)(const project_t *project, int dimensions);
    /* Whether two models can be equal. Without it, they can. */
    bool (*may_repeat)(const project_t *project);

    /* Another method that is to stand in for this one; or NULL. */
    const struct method *(*choose)(const project_t *project);

    /* Returns the state for the calls below. Without it, the state is the context. */
    void *(*create)(context_t *context, err_t *err);
    /* `index` counts this method's models from 0. Saying ASK_WAIT must not change what it proposes
     * later, because a replay does not repeat those calls. */
    ask_t (*ask)(void *state, long index, value_t *values, err_t *err);
    /* A lower objective is better, whatever the goal. It may take over the outcome's arrays. */
    void (*tell)(void *state, long index, const value_t *values, outcome_t *outcome);
    /* Between `create` and the first `ask`, it hears so of the models that it is to go on from, in
     * the order of their numbers: the warm ones, and all of a study that no longer replays. Any
     * method or stage may have proposed them, and some may have failed. It should propose none of
     * them again, and count those from `first_own` on as effort spent. Without this hook, a method
     * starts at their best. */
    void (*adopt)(void *state, long model, const value_t *values, outcome_t *outcome);
    void (*destroy)(void *state);
} method_t;

static inline bool method_has(const method_t *method, unsigned trait) {
    return (method->traits & trait) != 0;
}

#endif
