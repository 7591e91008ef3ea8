/* Where a global search may look: the unit cube, less what has been tried, what the constraints on
 * parameters rule out, and the surroundings of failures. */
#ifndef TASKFARM_SEARCH_GLOBAL_FIELD_H
#define TASKFARM_SEARCH_GLOBAL_FIELD_H

#include "search/batch.h"
#include "search/constraints.h"
#include "util/dict.h"

typedef struct {
    context_t *context;
    int dimensions;
    double *low, *high; /* the part of the cube that is searched at present */
    dict_t tried;
    long tried_count;
    double size;        /* how many models there are; infinite with a real parameter */
    buf_t good, failed; /* points with an objective, and without */
    value_t *values;
    constraints_t constraints; /* in the cube */
} field_t;

void field_init(field_t *field, context_t *context);
void field_clear(field_t *field);
/* Brings a point into the present part, and onto integers and choices. */
void field_snap(const field_t *field, double *x);
bool field_is_tried(const field_t *field, const double *x);
/* Whether it keeps to the constraints on parameters. */
bool field_allows(field_t *field, const double *x);
/* Brings a point into the whole cube as in a mirror, and then along its real axes to where it keeps
 * to those constraints. Returns whether it has found such a place. */
bool field_move_inside(field_t *field, double *x);
/* Exchanges the values on two axes, if they may play like parts, as the places of two peaks do:
 * their ranges are much the same, and each has room for the other's value. Returns whether it did.
 */
bool field_swap(field_t *field, double *x, int a, int b);
/* The axes as a descent from x takes them, for the caller to free. NULL gives lengths of 1. */
variable_t *field_variables(const field_t *field, const double *x, const double *lengths);
/* Whether the nearest model is one that has failed. */
bool field_is_barren(const field_t *field, const double *x);
void field_mark_tried(field_t *field, const double *x);
void field_note(field_t *field, const double *x, bool succeeded);
/* Adds a point to the batch, unless it has been tried. Returns whether it did. */
bool field_propose(field_t *field, batch_t *batch, const double *x);
/* Proposes a Latin hypercube. It has fewer points only if few are left. */
void field_propose_design(field_t *field, batch_t *batch, int count);
/* Proposes the start values, if the user has given any. */
void field_propose_start(field_t *field, batch_t *batch);

#endif
