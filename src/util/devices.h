/* GPUs, as the variables of NVIDIA's, AMD's and Intel's libraries name them. */
#ifndef TASKFARM_UTIL_DEVICES_H
#define TASKFARM_UTIL_DEVICES_H

#include "util/buf.h"
#include "util/err.h"

#include <stdbool.h>

/* The list of devices that this process has inherited, or NULL. */
const char *devices_inherited(void);
/* Whether devices_variables sets a variable of this name. */
bool devices_is_variable(const char *name);
/* How many a list between commas has. */
int devices_count(const char *list);

/* Appends the NAME=value entries that show a program just these devices. `ids` is a list between
 * commas, of indices into the inherited list if there is one. */
int devices_variables(const char *ids, strings_t *variables, err_t *err);

#endif
