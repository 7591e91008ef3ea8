/* A descent along the real axes, from one model towards the bottom of its minimum. It knows the
 * model that it is at, and how fast it has been gaining. */
#ifndef TASKFARM_SEARCH_GLOBAL_REFINEMENT_H
#define TASKFARM_SEARCH_GLOBAL_REFINEMENT_H

#include "search/global/field.h"

/* How far a model has been refined, or is to be. */
typedef enum {
    EFFORT_NONE,
    EFFORT_ROUGH, /* to within some per cent, unless it comes near the noise */
    EFFORT_THOROUGH,
} effort_t;

/* Where one is to begin. All is borrowed. */
typedef struct {
    const double *x;
    long model;
    const outcome_t *outcome; /* NULL if x has yet to be run */
    effort_t effort;
    /* Starts with the same number owe something to each other, as a hop does to its minimum. */
    int lineage;
    const double *lengths; /* per axis: the distance over which the curves change wholly */
    matrix_t jacobian;     /* a guess, as in descent_problem_t; may be empty */
} start_t;

enum { REFINEMENT_MEMORY = 3 };

typedef struct {
    field_t *field;
    descent_t *descent;
    long number;
    int lineage;
    effort_t effort;
    known_model_t at; /* empty until the start has succeeded */
    int first, count; /* of its points in the round; with none it has ended */
    int rounds, jacobians;
    double earlier[REFINEMENT_MEMORY]; /* its objective at the last Jacobians, the latest first */
} refinement_t;

refinement_t refinement_make(field_t *field, const start_t *start, int width);
void refinement_clear(refinement_t *r);

/* Works out its next round, which has no points if a step would gain less than the tolerance. */
void refinement_plan(refinement_t *r, double tolerance, int width);
void refinement_propose(refinement_t *r, batch_t *batch);
static inline bool refinement_has_point(const refinement_t *r, int index) {
    return index >= r->first && index < r->first + r->count;
}
/* Hears of any point of the round. Returns the index of one that it still needs, or -1. */
int refinement_hear(refinement_t *r, const batch_t *batch, int index);
/* The best outcome of its place and its points; NULL if all have failed. */
const outcome_t *refinement_best(const refinement_t *r, const batch_t *batch);
/* After the plan that follows: notes where that has moved it. */
void refinement_follow(refinement_t *r, const batch_t *batch);

/* By how much the logarithm of its objective above a floor has lately fallen with each Jacobian.
 * It is infinite while that is not known. */
double refinement_pace(const refinement_t *r, double floor);
/* Whether the straight way to a known minimum holds no surprise. At its end less will do. */
bool refinement_leads_to(const refinement_t *r, const known_model_t *minimum, bool at_end);

#endif
