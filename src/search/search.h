/* Searches propose models and hear how good they were.
 *
 * What a search proposes depends only on the project and on the order of the calls made here, so a
 * study resumes by replaying them. A reproducible search goes further: it holds results back until
 * it needs them, and chooses in which order to take them, so the order of the calls does not
 * matter.
 *
 * If the replay gives other models, the search takes in those of the study instead.
 *
 * This is the only header for other folders. To add a mode, see method.h.
 */
#ifndef TASKFARM_SEARCH_SEARCH_H
#define TASKFARM_SEARCH_SEARCH_H

#include "project/project.h"
#include "search/artefacts.h"
#include "search/outcome.h"

typedef struct search search_t;

typedef enum { ASK_MODEL, ASK_WAIT, ASK_DONE, ASK_ERROR } ask_t;

/* The models that a warm search begins with: a value per parameter for each, one after another. */
typedef struct {
    const value_t *values;
    long count;
    long free_count; /* the first so many cost no run */
} warm_models_t;

/* From a model on, so many can run at once. */
typedef struct {
    long first_model, models;
} width_t;

/* Zeroed, it suits a new study on one slot. */
typedef struct {
    const width_t *widths; /* borrowed; in ascending order of their first models */
    int width_count;
    warm_models_t warm; /* borrowed */
} search_setup_t;

/* Settles which parameters are fitted to each model, and checks that the project's mode exists and
 * can take the other parameters and its keys. The functions below need a project that has passed.
 */
int search_check(project_t *project, err_t *err);

/* A sweep proposes the same models whatever their results. */
bool search_is_sweep(const project_t *project);
/* Whether it is a sweep whose models are drawn as marginal.h says. */
bool search_draws(const project_t *project);
/* Whether a sample's first model is the start values. */
bool search_begins_undrawn(const project_t *project);
bool search_finds_indices(const project_t *project);
/* Whether the objective is the misfit, and is to be small. */
bool search_minimizes_misfit(const project_t *project);
/* Whether it is a sum of squares as well. */
bool search_has_residuals(const project_t *project);
/* Whether two models can be equal. */
bool search_may_repeat(const project_t *project);
/* How many models a sweep has; 0 if that is not known. */
long search_total(const project_t *project);
/* How many models it runs at once even where that saves no time. */
long search_width(const project_t *project);
/* The population that it begins with, if the slots hold so many models. */
long search_population(const project_t *project, long width);

search_t *search_create(const project_t *project, search_setup_t setup, err_t *err);
void search_destroy(search_t *search);
/* Replaces those of the setup. They may differ only for models that have not been asked for. */
void search_set_widths(search_t *search, const width_t *widths, int count);
/* Fills in a value per parameter. Models are numbered from 0 in the order of asking. Unless it is a
 * sweep, a search that says ASK_DONE has no use for those that are still open. */
ask_t search_ask(search_t *search, value_t *values, err_t *err);
/* Whether a model that has been asked for keeps its cheap parameters as they are. */
bool search_holds_cheap(const search_t *search, long model);
/* The named outputs that outcomes have. The caller fills it in before the first. */
strings_t *search_outputs(search_t *search);
/* Takes over the outcome's arrays. */
void search_tell(search_t *search, long model, outcome_t *outcome);
/* After ASK_WAIT: a descriptor whose readiness may end the wait, or -1. */
int search_fd(const search_t *search);

/* Puts other values in the place of a model that has not been told, if the method can learn from a
 * point that it has not proposed. Their texts must outlive the search, here and below. */
bool search_substitute(search_t *search, long model, const value_t *values);
/* Otherwise: drop the open models and the present method; hand over all of the study's models in
 * order, each as for search_tell; and begin the stage anew from them, with that model's number. */
void search_abandon(search_t *search);
void search_adopt(search_t *search, long model, const value_t *values, outcome_t *outcome);
int search_restart(search_t *search, long first_model, err_t *err);

/* Whether a model that is open is the one that every release proposes under this number, since no
 * arithmetic on results goes into it. `has_matched` says that a later model than the first has come
 * out as it was stored, and none otherwise. */
bool search_is_foregone(const search_t *search, long model, bool has_matched);

/* After ASK_DONE: why the search has ended, and whether it counts that as success. */
const char *search_reason(const search_t *search);
bool search_succeeded(const search_t *search);
/* Whether a polish has yet to begin, or to end. */
bool search_owes_polish(const search_t *search);

/* What the search has found out, at its end or at a limit. Each part may be empty. */
void search_report(search_t *search, artefacts_t *artefacts);

#endif
