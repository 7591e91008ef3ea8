/* What swarm and genetic share: members that each remember their best point and try a new one as
 * soon as they have heard about their last, without generations to wait for. When they have come
 * together, twice as many start again. */
#ifndef TASKFARM_SEARCH_POPULATION_H
#define TASKFARM_SEARCH_POPULATION_H

#include "search/method.h"
#include "search/restarts.h"

typedef struct population population_t;

typedef struct {
    double *best, objective; /* infinite until a model of this member has succeeded */
    double *latest, *velocity;
    int flying; /* models that have not been told */
} member_t;

struct population {
    context_t *context;
    int n, size;
    member_t *members, *leader;
    /* Writes a member's next point in the unit cube to its `latest`. */
    void (*move)(population_t *population, member_t *member);
    /* The shape that the members' best points have had, and its principal axes by column. */
    double *shape, *axes, *work;
    double *change, *factors; /* for population_scale */
    struct trial *trials;
    size_t trial_count;
    restarts_t restarts;
    long asked, told, improved; /* models so far in this run, and when the leader last gained */
    double mark;                /* the leader's objective then */
    int turn;
    bool converged;
    arena_t arena;
};

population_t *population_create(context_t *context, void (*move)(population_t *, member_t *));
/* These fit method_t. */
ask_t population_ask(void *state, long index, value_t *values, err_t *err);
void population_tell(void *state, long index, const value_t *values, outcome_t *outcome);
void population_destroy(void *state);

member_t *population_pick(population_t *population);
/* The best of `rounds` members picked at random. */
member_t *population_tournament(population_t *population, int rounds);
/* Multiplies each component of `change` by its factor: along the principal axes if `turned`, which
 * suits coupled parameters, else along the parameters. */
void population_scale(population_t *population, bool turned);
bool population_is_choice(const population_t *population, int axis);

#endif
