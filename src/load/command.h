/* Which words of a command may name programs and files, for the loader and for identity.
 *
 * It is a guess from the text alone, made so that an edited file leaves no stale result. What it
 * finds goes into stored hashes, so a better guess would have users calculate everything again.
 */
#ifndef TASKFARM_LOAD_COMMAND_H
#define TASKFARM_LOAD_COMMAND_H

#include "project/project.h"

/* Stand-ins for template values in the words of a program. Each is one character. */
#define ANY_VALUE "\001"
#define PROJECT_DIR "\002"

typedef enum {
    WORD_FIRST,   /* of a list: the program, which is found from the project's directory */
    WORD_PROGRAM, /* in the place of a program's name */
    WORD_WRAPPED, /* after a program such as `timeout`, so perhaps a program too */
    WORD_SCRIPT,  /* what an interpreter runs */
    WORD_WRITTEN, /* the target of a redirection, of `tee` or of `--output` */
    WORD_ARGUMENT,
} word_role_t;

/* Whether a word in this role may be a program or a script. */
static inline bool command_may_run(word_role_t role) {
    return role != WORD_WRITTEN && role != WORD_ARGUMENT;
}

typedef void word_fn(void *context, const char *word, word_role_t role);
/* Visits the words of a text for the shell. A quoted word that could be a command for another shell
 * is visited whole, and then word by word. */
void command_each_word(const char *text, word_fn *visit, void *context);
/* Visits the words of a program's command, with the stand-ins for its values. */
void command_each_word_of(const program_t *program, word_fn *visit, void *context);
/* Appends a template's text with the stand-ins. */
void command_outline(const template_t *template, buf_t *out);

/* The rest of a path that starts with the project's directory, in any spelling; or NULL. */
const char *command_below_project(const project_t *project, const char *word);
/* That rest, or else the whole word. */
const char *command_without_project(const project_t *project, const char *word);
/* A name without any leading "./". */
const char *command_without_dot(const char *name);

/* Whether `inputs` has the name. */
bool command_has_input(const program_t *program, const char *name);
/* Whether `writes` has the name. */
bool command_declares_write(const program_t *program, const char *name);
/* Whether it has, or the command plainly writes that file of the project's directory. An output
 * that counted as an input would make every run a new study. */
bool command_writes(const project_t *project, const program_t *program, const char *name);

#endif
