/* Gives the studies of formats 1 and 2 the fingerprints, keys and lists of reads of format 3.
 *
 * Those formats hashed the programs and files that a command was guessed to use into both. Each
 * study's project is loaded from its snapshot, and its keys are computed anew from the stored
 * parameters; what was hashed becomes the list of what all its results have read.
 */
#ifndef TASKFARM_STUDY_UPGRADE_H
#define TASKFARM_STUDY_UPGRADE_H

#include "project/project.h"
#include "store/store.h"

/* How much of it the caller needs. Only a run changes anything in the output directory: a reader's
 * store is a copy of its own. */
typedef enum { UPGRADE_STUDIES, UPGRADE_KEYS, UPGRADE_PRODUCTS } upgrade_depth_t;

/* The project is the present one. Returns how many studies there were to upgrade, or -1. */
int upgrade_studies(store_t *store, const project_t *project, const char *out_dir,
                    upgrade_depth_t depth, err_t *err);

/* Those releases drew a sample evenly, whatever its priors. Such a study goes on as it began, since
 * its statistics must be of one distribution. This sets `draws_evenly` for the project of a study.
 */
int upgrade_recall_draws(store_t *store, long study, const project_t *project, err_t *err);
#define UPGRADE_EVEN_DRAWS                                                                         \
    "this sample was begun by an earlier release, and so is drawn evenly within the bounds; to "   \
    "draw from the priors, give --fresh"

#endif
