/* Gives kept files their further names, as hard links: in the study of a task that reuses their
 * calculation, and in the directories of views.h. It runs where the disk may be waited for. */
#ifndef TASKFARM_CALC_LINKER_H
#define TASKFARM_CALC_LINKER_H

#include "calc/dirs.h"
#include "store/store.h"

/* A task or a step that has ended. The linker takes it over. */
typedef struct {
    task_id_t id;
    bool failed;
    origin_t origin; /* of a task that was reused */
    char *kept;      /* otherwise, what its worker has kept, as result_t has it; or NULL */
    strings_t to;    /* per rule of `keep`: its directory, or "" */
} link_order_t;

typedef struct linker linker_t;

/* Borrows the directories, and puts the study's links in place. */
linker_t *linker_create(const study_dirs_t *dirs);
void linker_destroy(linker_t *linker);
void linker_run(linker_t *linker, link_order_t *order);
/* A path that several files have been given, of which the last has it now; or NULL. */
const char *linker_clash(const linker_t *linker);
/* A path at which a file of the user's has kept a link from being made; or NULL. */
const char *linker_obstacle(const linker_t *linker);
/* Makes the links of views.h again, after kept files have come or gone. */
void linker_renew(linker_t *linker);

/* Removes the kept files of the models for which `is_gone` holds. */
void linker_forget(const study_dirs_t *dirs, bool (*is_gone)(const void *context, long model),
                   const void *context);

#endif
