/* Private to identity: finds the file that a word of a command runs, as the shell would. */
#ifndef TASKFARM_IDENTITY_FINDER_H
#define TASKFARM_IDENTITY_FINDER_H

#include "load/command.h"

typedef struct {
    const project_t *project;
    const char *search_path; /* a list of directories, as in PATH */
    file_use_t use;          /* of the files that it finds */
} finder_t;

/* Searches the PATH that the program's `env` sets, or else ours. It is NULL for a search's. */
finder_t finder_for(project_t *project, const program_t *program);
/* Returns whether the file is there. A WORD_SCRIPT need not be executable, and is not looked for on
 * the PATH. The hash is zero if the file is missing, or executable but not readable. */
bool finder_hash(const finder_t *finder, const char *word, word_role_t role, hash_t *hash);
/* Whether the shell runs this command by itself, or it is taskfarm. Neither counts as a program. */
bool finder_is_built_in(const char *word);

#endif
