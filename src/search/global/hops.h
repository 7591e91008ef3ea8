/* Starts for new descents, found from where others have got to, as in basin hopping (Wales and
 * Doye, 1997).
 *
 * A descent costs a Jacobian a step, and most hops lead nowhere. So many are drawn and run once,
 * and only the most promising is refined. Its objective would be a poor guide, since a hop upsets
 * much that the first steps put right. It is judged instead by what the Jacobian of its base cannot
 * do: how well the rest of the change in the curves matches the rest of the misfit. */
#ifndef TASKFARM_SEARCH_GLOBAL_HOPS_H
#define TASKFARM_SEARCH_GLOBAL_HOPS_H

#include "search/global/refinement.h"

enum { MOST_BASES = 6, KEPT_HOPS = 8 };

typedef struct {
    long model;
    double *x;
    outcome_t outcome;
    double promise;
} hop_t;

/* Where a refinement is, or has ended. */
typedef struct {
    long number; /* the refinement's */
    int lineage;
    double *x;
    outcome_t outcome;
    double excess; /* the part of its objective that is no noise */
    matrix_t jacobian;
    /* The eigenvectors and eigenvalues of J'J / excess, and the norms of J's columns; empty until
     * they are needed. */
    matrix_t axes;
    double *strengths, *slopes;
    int drawn, refined;
    hop_t hops[KEPT_HOPS + 1]; /* the most promising first */
    int hop_count;
} base_t;

typedef struct {
    field_t *field;
    base_t bases[MOST_BASES + 1]; /* the most deserving first */
    int base_count;
    int first, count; /* of its points in the round, which are all from the first base */
    hop_t chosen;
} hops_t;

void hops_clear(hops_t *hops);
/* Makes a refinement's place a base; and takes that back. Not while a round is under way. */
void hops_note(hops_t *hops, const refinement_t *r);
void hops_forget(hops_t *hops, const refinement_t *r);

/* Adds up to so many to a round. It must have a base. */
void hops_propose(hops_t *hops, batch_t *batch, int count);
void hops_take(hops_t *hops, const batch_t *batch);
/* Fills in the place and the lineage of the next start, which last until the next call. False if
 * too few have been run to choose from. It must have a base. */
bool hops_choose(hops_t *hops, start_t *start);

#endif
