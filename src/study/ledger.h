/* Stores what a run's calculations have read, as lists of identity/reads.h.
 *
 * A list's id is a hash of its study, its program and its text, so that each is stored once however
 * many tasks have it. A long one is stored in pieces, which lists that differ a little share.
 */
#ifndef TASKFARM_STUDY_LEDGER_H
#define TASKFARM_STUDY_LEDGER_H

#include "identity/contents.h"
#include "study/clashes.h"
#include "study/totals.h"

/* For which other tasks with the same key a result holds, from the most to the fewest. */
typedef enum { HOLDS_FOR_ALL, HOLDS_FOR_MODEL, HOLDS_FOR_TASK } holds_for_t;

typedef struct {
    long id;
    holds_for_t holds_for;
    bool is_doubtful; /* it may have read a file that was being changed; see `change` */
} ledger_entry_t;

typedef struct {
    totals_t *totals;
    double began;                    /* since the epoch */
    struct ledger_program *programs; /* by their index */
    dict_t stored;                   /* ids */
    dict_t entries;                  /* by the hash of what a worker has sent */
    dict_t files, written;
    clashes_t clashes;
    contents_cache_t cache;
    bool has_warned;
    bool may_be_mixed; /* if a file has changed by the end, some result may be of its new state */
    err_t change;      /* empty, or why the run must end */
} ledger_t;

void ledger_init(ledger_t *ledger, totals_t *totals);
void ledger_clear(ledger_t *ledger);

/* Enters the `reads` of a result, which are NULL if its attempt was not watched. `of_steps` is the
 * id of the last step whose products it got, or 0. */
ledger_entry_t ledger_enter(ledger_t *ledger, const program_t *program, const result_t *result,
                            long of_steps);
/* The list of a result that the study has reused, and so now depends on. */
void ledger_adopt(ledger_t *ledger, long id);
/* Stores a list as it is, for a program of this label. Returns its id. */
long ledger_put(store_t *store, long study, const char *program, const char *text);

/* After the store has been stopped: looks whether what was read is still the same. Fails if results
 * may be of different versions of a file; if they are all of the old one, it only warns. */
int ledger_verify(ledger_t *ledger, err_t *err);

#endif
