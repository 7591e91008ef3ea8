/* The models that a study has yet to calculate: its search, brought up to date with the store. */
#ifndef TASKFARM_STUDY_REPLAY_H
#define TASKFARM_STUDY_REPLAY_H

#include "study/totals.h"
#include "search/search.h"

typedef struct source source_t;

/* Asked while a replay waits for an external search; it fills in `why` if the wait must end. */
typedef struct {
    bool (*is_over)(void *context, err_t *why);
    void *context;
} patience_t;

/* Replays the stored models. Returns NULL with *diverged set if the search no longer proposes them. */
source_t *source_open(ledger_t *ledger, patience_t patience, bool *diverged, err_t *err);
void source_close(source_t *source);
search_t *source_search(source_t *source);

/* The number of the model that source_next would give. */
long source_peek(const source_t *source);
/* The values last until the next call. */
ask_t source_next(source_t *source, long *model, const value_t **values, err_t *err);
/* Tells the search about a finished model, and fills in the record's `sequence` and `asked`. */
void source_tell(source_t *source, const tree_t *tree, model_record_t *record);
/* Whether an earlier run finished the model. */
bool source_was_finished(const source_t *source, long model);
/* What an earlier run stored for a node of an unfinished model, for the caller to take; or NULL. If
 * the id stood for another calculation then, as when a list has changed, that result is forgotten. */
result_t *source_earlier_result(source_t *source, const tree_t *tree, const node_t *node);
/* Forgets the earlier results that a complete model had no node for. */
void source_forget_unclaimed(source_t *source, long model);

#endif
