/* The course of a search: which method comes next, where it starts, and what it may spend.
 *
 *   warm models -> the mode (again, if it restarts) -> polish -> Jacobian -> probes
 *     -> rivals in the cheap parameters -> intervals -> rivals that a profile has passed -> repeats
 *
 * Each but the mode may be left out, and a search without residuals has only the repeats after its
 * polish. If a stage after the Jacobian comes upon a better model, the polish follows again. A
 * budget is shared out beforehand, so that the later stages have enough. */
#ifndef TASKFARM_SEARCH_STAGES_H
#define TASKFARM_SEARCH_STAGES_H

#include "search/method.h"

typedef enum {
    STAGE_NONE,
    STAGE_WARM,
    STAGE_MODE,
    STAGE_POLISH,
    STAGE_JACOBIAN,
    STAGE_PROBES,
    STAGE_RIVALS,
    STAGE_INTERVALS,
    STAGE_PASSED,
    STAGE_REPEATS
} stage_t;

/* Set `context` and `setup`, and zero the rest. */
typedef struct {
    context_t *context;
    search_setup_t setup;
    stage_t stage;
    const method_t *method;
    long end; /* the number of the first model that the stage may not have */

    /* How the search for the minimum has ended. The stages after it change nothing in that. */
    err_t reason;
    bool gave_up;

    bool polished;
    int returns;            /* from the errors to the polish */
    long failures[2];       /* the last two models without an objective, plus 1; newest first */
    known_model_t run_best; /* of the present stage */
    bool is_exact;          /* the repeats have found no noise */
    bool has_yielded;       /* the search has left them the last models before the limit */
} stages_t;

void stages_clear(stages_t *stages);
/* Notes a model as its method is about to hear of it, and a failure if it is one to that method. */
void stages_note(stages_t *stages, long model, const value_t *values, const outcome_t *outcome,
                 bool failed);
/* Closes the present stage, after `asked` models in all. `cut` says that its method would go on. */
void stages_close(stages_t *stages, long asked, bool cut);
/* Sets up the context for the next stage. Returns false if there is none. */
bool stages_next(stages_t *stages, long asked);
/* The same after the present method was dropped, and all `asked` models have been noted: begins its
 * stage anew, or goes back to the polish if the best model has moved. */
bool stages_restart(stages_t *stages, long asked);
bool stages_owe_polish(const stages_t *stages);

#endif
