/* A model from its beginning until it is recorded: its tree, its failure and its cost.
 *
 * It is freed when the last hold on it is released, so memory follows the work in flight.
 */
#ifndef TASKFARM_STUDY_OPEN_MODEL_H
#define TASKFARM_STUDY_OPEN_MODEL_H

#include "study/replay.h"

/* What the open models of a run share. It borrows what it points to. */
typedef struct {
    totals_t *totals;
    replay_t *replay;
    const cut_t *cuts; /* per scan */
    long count;        /* that are open */
    long cut_short;    /* that the limit on tasks leaves unfinished, be they open or not */
} open_models_t;

typedef struct {
    open_models_t *all;
    tree_t tree;
    long holds;        /* its work, and whoever began it */
    bool failed;       /* none of its work starts any more */
    bool skipped;      /* it failed by breaking a constraint */
    bool cut_short;    /* the limit on tasks has kept one of its tasks out */
    char *error;       /* if it has failed */
    task_id_t culprit; /* the node that the error comes from */
    long microseconds; /* whole, so that the order of adding does not matter */
} open_model_t;

/* The caller holds the new model, which has only its root and may have failed already. */
open_model_t *open_model_begin(open_models_t *all, long id, const value_t *values);
void open_model_hold(open_model_t *model);
/* The last release records the model. One that is neither complete nor failed is left to the next
 * run. */
void open_model_release(open_model_t *model);

/* Takes over a task's result, counts its time, and folds it as far up the tree as it goes. */
void open_model_deliver(open_model_t *model, node_t *leaf, result_t *result);
/* Counts the time of work that delivers nothing. */
void open_model_add_time(open_model_t *model, double seconds);
/* Of several failures the first in the tree is the model's, whichever came first in time. */
void open_model_fail(open_model_t *model, task_id_t culprit, const char *error);
void open_model_cut_short(open_model_t *model);

#endif
