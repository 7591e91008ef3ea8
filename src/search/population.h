/* What swarm and genetic share: members that each remember their best point and try a new one as
 * soon as they have heard about their last, without generations to wait for. When they have come
 * together, the run ends and twice as many start again. All points are in the unit cube. */
#ifndef TASKFARM_SEARCH_POPULATION_H
#define TASKFARM_SEARCH_POPULATION_H

#include "search/method.h"
#include "search/restarts.h"

typedef struct population population_t;

typedef struct {
    double *best;
    double objective; /* at `best`; infinite until a model of this member has succeeded */
    double *latest;
    double *velocity;
    int running; /* models that have not been told */
} member_t;

/* Writes a member's next point to its `latest`. */
typedef void population_move_t(population_t *population, member_t *member);

struct population {
    context_t *context;
    int dimensions;
    member_t *members;
    int size;
    member_t *leader;
    double *change, *factors; /* a move fills these in for population_scale */

    /* The rest is private to population.c. */
    population_move_t *move;
    double *shape;     /* the covariance that the members' best points have had */
    double *principal; /* its eigenvectors, as columns */
    double *work;      /* two vectors */
    struct trial *trials;
    size_t trial_count;
    int population;        /* the context's, when the size was last set */
    int scattered;         /* how many members the run has begun with */
    long asked, told;      /* models so far in this run */
    long told_at_gain;     /* when the leader last gained */
    double gain_objective; /* the leader's objective then */
    int turn;              /* the member that is next in line */
    restarts_t restarts;
    bool done;
    arena_t arena;
};

population_t *population_create(context_t *context, population_move_t *move);
/* These fit method_t. */
ask_t population_ask(void *state, long index, value_t *values, err_t *err);
void population_tell(void *state, long index, const value_t *values, outcome_t *outcome);
void population_destroy(void *state);

/* A random number from 0 up to 1. */
double population_random(population_t *population);
member_t *population_pick(population_t *population);
/* The best of `rounds` members picked at random. */
member_t *population_tournament(population_t *population, int rounds);
bool population_is_choice(const population_t *population, int axis);

typedef enum {
    ALONG_PARAMETERS,
    ALONG_PRINCIPAL_AXES, /* suits coupled parameters */
} population_frame_t;

/* Multiplies each component of `change`, in that frame, by its factor. */
void population_scale(population_t *population, population_frame_t frame);

#endif
