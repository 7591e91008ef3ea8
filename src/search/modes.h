/* The table of modes. */
#ifndef TASKFARM_SEARCH_MODES_H
#define TASKFARM_SEARCH_MODES_H

#include "search/method.h"

/* Ends with NULL. */
extern const method_t *const modes_all[];

/* The method of the project's mode, or NULL if there is no such mode. */
const method_t *modes_named(const project_t *project);
/* That method, or the one that stands in for it, as where all that it would vary is cheap. */
const method_t *modes_find(const project_t *project);
/* The local method that suits the project best. */
const method_t *modes_polisher(const project_t *project);
/* The population of the project's mode: the user's where that applies, else the default. */
long modes_population(const project_t *project);

#endif
