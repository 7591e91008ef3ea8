/* Private to search: what a mode implements. */
#ifndef TASKFARM_SEARCH_METHOD_H
#define TASKFARM_SEARCH_METHOD_H

#include <gsl/gsl_rng.h>
#include <string.h>

#include "search/search.h"
#include "search/space.h"

/* Owned by the driver, and shared with the method for as long as that lives. */
typedef struct {
    const project_t *project;
    space_t space;
    gsl_rng *rng;
    long population; /* the user's, or the mode's default */
    long slots;
    bool reproducible;
    /* The method's to fill in. */
    err_t reason;
    bool gave_up;
    buf_t fit;
    int fd;
} context_t;

enum {
    METHOD_SWEEP = 1,
    METHOD_BOUNDS = 2,   /* needs them */
    METHOD_INTEGERS = 4, /* can vary them */
    METHOD_CHOICES = 8,
    METHOD_RESIDUALS = 16,
    METHOD_STEADY = 32,
    METHOD_LOCAL = 64,
};

/* Objectives are told so that lower is better. `ask` must change nothing when it says to wait. */
typedef struct {
    const char *name;
    unsigned traits;
    int (*check)(const project_t *project, err_t *err); /* may be NULL */
    long (*population)(const project_t *project, int dimensions);
    void *(*create)(context_t *context, err_t *err); /* NULL: the state is the context */
    ask_t (*ask)(void *state, long index, value_t *values, err_t *err);
    void (*tell)(void *state, long index, const value_t *values, outcome_t *outcome);
    void (*destroy)(void *state);
} method_t;

extern const method_t single_method, grid_method, table_method, sample_method, swarm_method,
    genetic_method, cmaes_method, local_method, least_squares_method, external_method;

bool grid_may_repeat(const project_t *project);

#endif
