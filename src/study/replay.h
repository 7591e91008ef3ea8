/* The models that a study has yet to calculate: its search, brought up to date with the store.
 *
 * No state of a search is stored. A new one is asked and told as the old one was, and must propose
 * the same models. A sweep is told nothing, and passes over the models that are finished.
 */
#ifndef TASKFARM_STUDY_REPLAY_H
#define TASKFARM_STUDY_REPLAY_H

#include "search/search.h"
#include "study/earlier.h"
#include "study/totals.h"

typedef struct replay replay_t;

/* Asked while a replay waits for an external search; it fills in `why` if the wait must end. */
typedef struct {
    bool (*is_over)(void *context, err_t *why);
    void *context;
} patience_t;

/* Replays the stored models. If the search no longer proposes them, it sets *diverged and returns
 * NULL without an error. */
replay_t *replay_open(totals_t *totals, patience_t patience, bool *diverged, err_t *err);
void replay_close(replay_t *replay);
search_t *replay_search(replay_t *replay);
/* The stored results of the models that are not finished. */
earlier_t *replay_earlier(replay_t *replay);

/* The number of the model that replay_next would give. */
long replay_peek(const replay_t *replay);
/* The values last until the next call. */
ask_t replay_next(replay_t *replay, long *model, const value_t **values, err_t *err);
/* Tells the search about a finished model, and fills in the record's `sequence` and `asked`. */
void replay_tell(replay_t *replay, const tree_t *tree, model_record_t *record);
/* Whether an earlier run finished the model. */
bool replay_was_finished(const replay_t *replay, long model);

#endif
